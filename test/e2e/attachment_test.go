package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// The settings of a robot ci, a team devs and a repository web that refer to each other.
const (
	ciSettings   = `secret: {name: pull, serviceAccounts: [default]}`
	devsSettings = `members: [alice, $org+ci]`
	webSettings  = `perms: [{name: devs, type: team, role: write}, {name: ci, type: robot}]`
)

// attachAll declares those three, in another namespace or the space's own, and each before what it refers to.
func (s *space) attachAll(in *space) []api.Resource {
	s.Helper()
	return []api.Resource{
		specify(s, in.quayRepository("web"), s.ref()+webSettings),
		specify(s, in.quayTeam("devs"), s.ref()+devsSettings),
		specify(s, in.quayRobot("ci"), s.ref()+ciSettings),
	}
}

func (s *space) awaitAll(resources []api.Resource, reason string) {
	s.Helper()
	for _, resource := range resources {
		await(s, resource, reason)
	}
}

// guestsAllowed lets the namespaces that space.customer returns attach.
const guestsAllowed = `allowAttachments: {namespaceSelector: {matchLabels: {quay: $org}}}, `

func TestAttachmentsMayComeBeforeTheirOrganization(t *testing.T) {
	s := newSpace(t)
	parts := s.attachAll(s)
	s.awaitAll(parts, api.ReasonOrganizationMissing)
	assert.Empty(t, s.proxy.Requests())

	s.converge(``)

	s.awaitAll(parts, api.ReasonConverged)
	assert.ElementsMatch(t, []string{"alice", s.name + "+ci"}, s.members("devs"))
	assert.Equal(t, map[string]string{"devs": "write"}, s.teamGrants("web"))
	assert.Equal(t, "read", s.userGrants("web")[s.name+"+ci"])
	robot := await(s, s.quayRobot("ci"), api.ReasonConverged)
	assert.EqualValues(t, robot.UID, s.storedSecret("pull").Labels[api.Group+"/held-by"])
	s.awaitLinks("default", "pull")
	s.requireIdle()
	assert.Equal(t, robot, await(s, robot, api.ReasonConverged), "an idle resync does not write to an attachment")
}

func TestABrokenAttachmentShowsItsOwnFaultAndStopsNoOther(t *testing.T) {
	s := newSpace(t)
	s.converge(``)
	web := specify(s, s.quayRepository("web"), s.ref()+`perms: [{name: devs, type: team}]`)
	ops := specify(s, s.quayTeam("ops"), s.ref()+`members: [$org-nobody]`)
	stranger := specify(s, s.quayRobot("stranger"), s.ref()+`name: other+ci`)
	sound := specify(s, s.quayRepository("sound"), s.ref())

	assert.Contains(t, ready(await(s, web, api.ReasonPartiallyApplied)).Message, `there is no team "devs"`)
	assert.Contains(t, ready(await(s, ops, api.ReasonPartiallyApplied)).Message, s.name+"-nobody")
	assert.Contains(t, ready(await(s, stranger, api.ReasonInvalidSpec)).Message, "spec.name")
	await(s, sound, api.ReasonConverged)
	await(s, s.org(), api.ReasonConverged)
	assert.Contains(t, s.repositories(), "sound")

	s.remove(ops)
	s.remove(stranger)
	specify(s, s.quayTeam("devs"), s.ref())
	await(s, web, api.ReasonConverged)

	s.requireNoWrite(func() {
		settle(s, web, s.ref()+`prune: [{method: tags, value: 1, tagPatern: ^pr-}]`, api.ReasonInvalidSpec)
	})
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("web"), "one that turns invalid leaves its item as it is")
}

func TestANameGoesToTheOrganizationThenTheIncumbentThenTheOldest(t *testing.T) {
	s := newSpace(t)
	description := func() string { return s.repositories()["web"].Description }
	claim := func(name, fields string) *api.QuayRepository {
		return specify(s, s.quayRepository(name), s.ref()+"name: web, description: "+name+", "+fields)
	}
	// Resources of the same second are ordered by name.
	oldest := claim("a", `perms: [{name: other+ci, type: robot}]`)
	incumbent, youngest := claim("b", ""), claim("c", "")
	s.converge(``)
	await(s, oldest, api.ReasonInvalidSpec)
	await(s, incumbent, api.ReasonConverged)
	assert.Contains(t, ready(await(s, youngest, api.ReasonConflict)).Message, s.name+"/b")

	s.requireNoWrite(func() {
		await(s, claim("a", ""), api.ReasonConflict)
		s.remove(await(s, claim("d", "deletionPolicy: Delete"), api.ReasonConflict))
	})
	assert.Equal(t, "b", description())

	writes := s.during(func() {
		s.remove(incumbent)
		await(s, oldest, api.ReasonConverged)
	}).Writes()
	assert.Equal(t, []string{"PUT /api/v1/repository/" + s.name + "/web"}, writes.Strings(), "the next in line takes the repository over")
	assert.Equal(t, "a", description())

	s.converge(`quayRepositories: [{name: web, description: list}]`)
	assert.Contains(t, ready(await(s, oldest, api.ReasonConflict)).Message, "QuayOrganization")
	assert.Equal(t, "list", description())
}

func TestAnotherNamespaceAttachesOnlyWhileItIsSelected(t *testing.T) {
	s := newSpace(t)
	guest := s.customer()
	s.converge(``)
	parts := s.attachAll(guest)
	s.requireNoWrite(func() { s.awaitAll(parts, api.ReasonNotAllowed) })
	assert.Contains(t, ready(await(s, parts[0], api.ReasonNotAllowed)).Message, "allowAttachments.namespaceSelector")

	s.converge(guestsAllowed)
	s.awaitAll(parts, api.ReasonConverged)
	assert.True(t, guest.signsIn(guest.deliveredLogin("pull")))
	assert.Equal(t, []string{secretName}, s.secretNames(), "the Secret lands beside the QuayRobot")
	guest.awaitLinks("default", "pull")

	s.requireNoWrite(func() {
		guest.setQuayLabel("")
		s.awaitAll(parts, api.ReasonNotAllowed)
		assert.True(t, guest.signsIn(guest.deliveredLogin("pull")))
		for _, part := range parts {
			s.remove(part)
		}
		s.resync(api.ReasonConverged)
	})
	assert.Contains(t, s.repositories(), "web")
	assert.Contains(t, s.robots(), "ci")
	assert.True(t, guest.signsIn(guest.deliveredLogin("pull")))
	guest.awaitLinks("default", "pull")
}

func TestAnotherNamespaceClaimsWhatExistsOnlyWithAdopt(t *testing.T) {
	s := newSpace(t)
	guest := s.customer()
	s.converge(guestsAllowed)
	s.byHand(s.quay.Client.CreateRepository(t.Context(), s.name, "web", "by hand", false))

	s.requireNoWrite(func() {
		web := settle(s, guest.quayRepository("web"), s.ref()+`description: claimed`, api.ReasonNotAllowed)
		assert.Regexp(t, `spec.name.*allowAttachments.adoptionPolicy`, ready(web).Message)
		admins := settle(s, guest.quayTeam("admins"), s.ref()+`role: admin`, api.ReasonNotAllowed)
		assert.Regexp(t, `spec.role.*own namespace`, ready(admins).Message)
	})

	s.converge(`allowAttachments: {namespaceSelector: {matchLabels: {quay: $org}}, adoptionPolicy: Adopt}`)
	await(s, guest.quayRepository("web"), api.ReasonConverged)
	assert.Equal(t, "claimed", s.repositories()["web"].Description)
	assert.NotContains(t, s.teams(), "admins")
}

func TestItemsMoveBetweenTheListsAndTheirOwnResourcesUntouched(t *testing.T) {
	const lists = `quayRobots: [{name: ci, ` + ciSettings + `}], quayTeams: [{name: devs, ` + devsSettings + `}], quayRepositories: [{name: web, ` + webSettings + `}]`
	for name, waits := range map[string]bool{"step by step": true, "without waiting": false} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			const own = `quaySecret: {name: ` + secretName + `}, `
			org := s.converge(lists)
			secret := s.storedSecret("pull")
			requireSecretOf := func(owner api.Resource) {
				now := s.storedSecret("pull")
				assert.EqualValues(t, owner.GetUID(), now.Labels[api.Group+"/held-by"])
				assert.Equal(t, secret.UID, now.UID)
				assert.Equal(t, secret.Data, now.Data)
				s.awaitLinks("default", "pull")
			}

			s.requireNoWrite(func() {
				parts := s.attachAll(s)
				if waits {
					s.awaitAll(parts, api.ReasonConflict)
				}
				specify(s, s.org(), own)
				s.awaitAll(parts, api.ReasonConverged)
				requireSecretOf(await(s, s.quayRobot("ci"), api.ReasonConverged))

				specify(s, s.org(), own+lists)
				if waits {
					s.awaitAll(parts, api.ReasonConflict)
				}
				for _, part := range parts {
					s.delete(part)
				}
				for _, part := range parts {
					s.awaitGone(part)
				}
				s.requireIdle()
				requireSecretOf(org)
			})

			s.converge(``)
			s.assertKept("ci")
			assert.Empty(t, s.repositories(), "the lists have the items back, and so remove them")
		})
	}
}

func TestManyQuayRepositoriesCostLittleMoreThanOneList(t *testing.T) {
	const (
		repositories = 200
		team         = `quayTeams: [{name: devs}], `
		settings     = `perms: [{name: devs, type: team, role: write}]`
	)
	inline := newSpace(t)
	attached := inline.neighbour()
	var list, resources strings.Builder
	for i := range repositories {
		fmt.Fprintf(&list, "{name: app%d, %s}, ", i, settings)
		fmt.Fprintf(&resources, "---\n{apiVersion: %s, kind: QuayRepository, metadata: {name: app%d}, spec: {%s%s}}\n", api.GroupVersion, i, attached.ref(), settings)
	}

	inlineFirst := inline.during(func() { inline.converge(team + "quayRepositories: [" + list.String() + "]") })
	attachedFirst := attached.during(func() {
		attached.declare(team)
		attached.apply(resources.String(), "--server-side")
		for i := range repositories {
			await(attached, attached.quayRepository(fmt.Sprint("app", i)), api.ReasonConverged)
		}
	})
	// This one ends any pass that the last resource's arrival asked for.
	attached.resync(api.ReasonConverged)
	inlineIdle, attachedIdle := inline.resync(api.ReasonConverged), attached.resync(api.ReasonConverged)

	t.Logf("requests: first run %d inline and %d attached, idle %d and %d", len(inlineFirst), len(attachedFirst), len(inlineIdle), len(attachedIdle))
	require.Len(t, attached.repositories(), repositories)
	assert.LessOrEqual(t, 2*len(attachedFirst), 3*len(inlineFirst))
	assert.Len(t, attachedFirst.Writes(), len(inlineFirst.Writes()))
	assert.Len(t, attachedIdle, len(inlineIdle))
	assert.Empty(t, attachedIdle.Writes())
}
