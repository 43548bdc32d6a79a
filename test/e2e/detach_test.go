package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestAQuayRepositoryIsDeletedByItsOwnPolicy(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayTeams: [{name: devs}]`)
	var all []api.Resource
	for name, policy := range map[string]string{
		"empty": "", "held": "", "held-too": "deletionPolicy: DeleteIfEmpty", "doomed": "deletionPolicy: Delete", "orphan": "deletionPolicy: Orphan",
	} {
		all = append(all, specify(s, s.quayRepository(name), s.ref()+`perms: [{name: devs, type: team}], `+policy))
	}
	s.awaitAll(all, api.ReasonConverged)
	for _, name := range []string{"held", "held-too", "doomed"} {
		s.byHand(s.quay.PushTag(t.Context(), s.name, name, "v1"))
	}

	for _, repository := range all {
		s.delete(repository)
	}
	for _, repository := range all {
		s.awaitGone(repository)
	}
	assert.ElementsMatch(t, []string{"held", "held-too", "orphan"}, slices.Collect(maps.Keys(s.repositories())))
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("orphan"))
	await(s, s.org(), api.ReasonConverged)

	assert.Empty(t, s.teamGrants("held"))

	await(s, specify(s, s.quayRepository("held"), s.ref()+`perms: [{name: devs, type: team}]`), api.ReasonConverged)
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("held"))
	s.delete(await(s, specify(s, s.quayRepository("held-too"), s.ref()+`deletionPolicy: Delete`), api.ReasonConverged))
	s.awaitGone(s.quayRepository("held-too"))
	s.resync(api.ReasonConverged)
	assert.ElementsMatch(t, []string{"held", "orphan"}, slices.Collect(maps.Keys(s.repositories())))
	assert.True(t, s.repositories()["held"].HasTags)
	s.requireIdle()
}

func TestNoOrderOfDeletionLeavesAFinalizer(t *testing.T) {
	removeAll := func(s *space, parts []api.Resource) {
		for _, part := range parts {
			s.delete(part)
		}
		for _, part := range parts {
			s.awaitGone(part)
		}
	}
	for name, tc := range map[string]struct {
		fields    string
		fromGuest bool
		// orphans is set if the robot stays, in a namespace that stays.
		orphans bool
		// deletes must end with the attachments gone.
		deletes func(s, in *space, parts []api.Resource)
	}{
		"attachments first": {deletes: func(s, _ *space, parts []api.Resource) {
			removeAll(s, parts)
			s.assertKept("ci")
			assert.Empty(s, s.repositories())
			assert.NotContains(s, s.teams(), "devs")
			s.awaitLinks("default")
			s.remove(s.org())
			assert.False(s, s.existsInQuay())
		}},
		"the organization first": {deletes: func(s, _ *space, parts []api.Resource) {
			s.remove(s.org())
			assert.False(s, s.existsInQuay())
			s.awaitAll(parts, api.ReasonOrganizationMissing)
			s.awaitLinks("default")
			removeAll(s, parts)
		}},
		"all at once, orphaning": {fields: "deletionPolicy: Orphan", orphans: true, deletes: func(s, _ *space, parts []api.Resource) {
			s.requireNoWrite(func() {
				s.delete(s.org())
				removeAll(s, parts)
				s.awaitGone(s.org())
			})
		}},
		"attachments of a suspended organization": {orphans: true, deletes: func(s, _ *space, parts []api.Resource) {
			s.requireNoWrite(func() {
				s.declare(`suspend: true`)
				removeAll(s, parts)
				s.converge(``)
			})
		}},
		"the namespace": {deletes: func(s, _ *space, _ []api.Resource) {
			s.remove(s.ownNamespace())
			assert.False(s, s.existsInQuay())
		}},
		"the namespace, orphaning": {fields: "deletionPolicy: Orphan", deletes: func(s, _ *space, _ []api.Resource) {
			s.remove(s.ownNamespace())
			assert.Contains(s, s.robots(), "ci")
			assert.Contains(s, s.teams(), "devs")
			assert.Contains(s, s.repositories(), "web")
		}},
		"the attachments' namespace, with images": {fromGuest: true, deletes: func(s, guest *space, _ []api.Resource) {
			s.byHand(s.quay.PushTag(s.Context(), s.name, "web", "v1"))
			s.remove(guest.ownNamespace())
			s.resync(api.ReasonConverged)
			s.assertKept("ci")
			assert.NotContains(s, s.teams(), "devs")
			assert.True(s, s.repositories()["web"].HasTags)
		}},
		"the organization's namespace, then attachments elsewhere": {fromGuest: true, deletes: func(s, guest *space, parts []api.Resource) {
			s.remove(s.ownNamespace())
			s.awaitAll(parts, api.ReasonOrganizationMissing)
			guest.awaitLinks("default")
			removeAll(s, parts)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			in := s
			if tc.fromGuest {
				in = s.customer()
			}
			parts := s.attachAll(in)
			s.converge(guestsAllowed + tc.fields)
			s.awaitAll(parts, api.ReasonConverged)
			in.awaitLinks("default", "pull")

			tc.deletes(s, in, parts)

			if tc.orphans {
				assert.True(t, s.signsIn(in.deliveredLogin("pull")))
				in.awaitLinks("default", "pull")
			} else {
				in.awaitGone(named(in, "pull", &corev1.Secret{}))
			}
		})
	}
}
