package tenancy_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	open     = `allowAttachments: {namespaceSelector: {matchLabels: {name: app}}}`
	adopting = `allowAttachments: {namespaceSelector: {matchLabels: {name: app}}, adoptionPolicy: Adopt}`
	web      = `quayRepositories: [{name: web}]`
	brokenly = `quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]`
)

// attachment returns the one item of a spec as a resource.
func attachment(namespace, name, spec string) api.Attachment {
	_, parts := specs.Split(specs.Organization("shop", spec))
	parts[0].SetNamespace(namespace)
	parts[0].SetName(name)
	parts[0].SetFinalizers([]string{api.Finalizer})
	return parts[0]
}

func deleted(resource api.Attachment, policy api.DeletionPolicy) api.Attachment {
	resource.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	resource.(*api.QuayRepository).Spec.DeletionPolicy = policy
	return resource
}

func TestWhatAnotherNamespaceMayAttach(t *testing.T) {
	for name, c := range map[string]struct{ org, namespace, item, says string }{
		"its own namespace, an admin team": {`{}`, "shop", `quayTeams: [{name: leads, role: admin}]`, ""},
		"no rules":                         {`{}`, "app", web, `does not select namespace "app"`},
		"no selector":                      {`allowAttachments: {}`, "app", web, `does not select namespace "app"`},
		"not selected":                     {open, "bank", web, `does not select namespace "bank"`},
		"selected":                         {open, "app", web, ""},
		"an admin team":                    {adopting, "app", `quayTeams: [{name: new, role: admin}]`, "spec.role"},
		"owners":                           {adopting, "app", `quayTeams: [{name: owners}]`, "spec.role"},
		"a team that is admin in Quay":     {adopting, "app", `quayTeams: [{name: leads, role: member}]`, "spec.role"},
		"something that exists":            {open, "app", `quayRobots: [{name: theirs}]`, "adoptionPolicy is not Adopt"},
		"something that exists, Adopt":     {adopting, "app", `quayRobots: [{name: theirs}]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			union := merge(t, input(c.org, attachment(c.namespace, "part", c.item)))
			union = reviewed(union)
			require.Nil(t, union.Problem)
			assertRefusal(t, union.Verdicts[0].Problem, api.ReasonNotAllowed, c.says)
			assert.Equal(t, c.says == "", item.Roots(&union.Desired.Contents)[union.Verdicts[0].Item])
		})
	}
}

func TestTheListWinsANameThenTheIncumbentThenTheOldest(t *testing.T) {
	for name, c := range map[string]struct{ org, incumbent, winner, says string }{
		"list":      {web, "shop/young", "", "declared by QuayOrganization shop/shop"},
		"incumbent": {`{}`, "shop/young", "shop/young", "declared by the resource shop/young"},
		"oldest":    {`{}`, "", "shop/zeno", "declared by the resource shop/zeno"},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(c.org, attachment("shop", "young", web), attachment("shop", "zeno", web))
			in.Attachments[0].SetCreationTimestamp(metav1.Unix(2, 0))
			in.Attachments[1].SetCreationTimestamp(metav1.Unix(1, 0))
			in.Inventory.Items[item.Repository("web")] = inventory.Record{Source: c.incumbent}
			for range 2 {
				union := merge(t, in)
				assert.Len(t, union.Desired.QuayRepositories, 1)
				assert.Equal(t, c.winner, union.Desired.Sources[item.Repository("web")])
				assertRefusal(t, union.Verdicts[1].Problem, api.ReasonConflict, c.says)
				slices.Reverse(in.Attachments)
			}
		})
	}
}

func TestTheFateOfAnItemThatIsNotDeclared(t *testing.T) {
	unguarded := deleted(attachment("app", "web", web), api.DeletionDelete)
	unguarded.SetFinalizers([]string{"example.test/other"})
	for name, c := range map[string]struct {
		org, source string
		parts       []api.Attachment
		fate        item.Fate
	}{
		"left the list":                {open, "", nil, item.FateUsual},
		"resource vanished":            {open, "app/web", nil, item.FateOrphaned},
		"deleted":                      {open, "app/web", []api.Attachment{deleted(attachment("app", "web", web), "")}, item.FateUsual},
		"deleted, Delete":              {open, "app/web", []api.Attachment{deleted(attachment("app", "web", web), api.DeletionDelete)}, item.FateDelete},
		"deleted, Orphan":              {open, "app/web", []api.Attachment{deleted(attachment("app", "web", web), api.DeletionOrphan)}, item.FateOrphaned},
		"deleted, not selected":        {`{}`, "app/web", []api.Attachment{deleted(attachment("app", "web", web), api.DeletionDelete)}, item.FateOrphaned},
		"deleted without a finalizer":  {open, "app/web", []api.Attachment{unguarded}, item.FateOrphaned},
		"a loser deleted with Delete":  {open, "", []api.Attachment{deleted(attachment("app", "web", web), api.DeletionDelete)}, item.FateUsual},
		"invalid":                      {open, "app/web", []api.Attachment{attachment("app", "web", brokenly)}, item.FateFrozen},
		"invalid, with a rival":        {open, "app/web", []api.Attachment{attachment("app", "web", brokenly), attachment("shop", "rival", web)}, item.FateFrozen},
		"not selected":                 {`{}`, "app/web", []api.Attachment{attachment("app", "web", web)}, item.FateFrozen},
		"an invalid successor":         {open, "", []api.Attachment{attachment("shop", "web", brokenly)}, item.FateFrozen},
		"a stranger cannot freeze one": {open, "", []api.Attachment{attachment("bank", "web", web)}, item.FateUsual},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(c.org, c.parts...)
			in.Inventory.Items[item.Repository("web")] = inventory.Record{Source: c.source}
			desired := merge(t, in).Desired
			assert.Empty(t, desired.QuayRepositories)
			assert.Equal(t, c.fate, desired.Fates[item.Repository("web")])
		})
	}
}

func TestAttachmentsCountTowardsTheLimitOfItems(t *testing.T) {
	in := input(`{}`, attachment("shop", "a", web), attachment("shop", "b", `quayRepositories: [{name: api}]`))
	team := api.Team{Name: "all"}
	for i := range api.MaxItems - 2 {
		team.Members = append(team.Members, fmt.Sprint("user", i))
	}
	in.Organization.Spec.QuayTeams = []api.Team{team}
	union := merge(t, in)
	assert.True(t, union.Verdicts[0].Active)
	assertRefusal(t, union.Verdicts[1].Problem, api.ReasonInvalidSpec, "more than 10000 items")

	in.Organization.Spec.QuayTeams[0].Members = append(in.Organization.Spec.QuayTeams[0].Members, "one", "two")
	refusal := tenancy.Merge(in).Problem
	assertRefusal(t, refusal, api.ReasonInvalidSpec, "the limit is 10000")
}

func TestARepositoryCannotAttachBesideAnOrganizationMirror(t *testing.T) {
	union := merge(t, input(`quayMirror: {type: quay, url: "https://quay.io", namespace: one, robot: ci}`, attachment("shop", "web", web)))
	assertRefusal(t, union.Verdicts[0].Problem, api.ReasonConflict, "quayMirror")
}

func TestSecretValuesAsTheyAreSaved(t *testing.T) {
	password := func(uid types.UID, data map[string][]byte) model.WriteOnly {
		in := input(`quayUsers: [{username: svc, passwordSecretRef: {name: svc, key: password}}]`)
		in.Secrets = map[types.NamespacedName]snapshot.Secret{
			{Namespace: "shop", Name: "svc"}: {Secret: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: uid}, Data: data}},
		}
		return merge(t, in).Desired.WriteOnly[item.Scope(api.KindPassword, "svc")]
	}
	holding := func(text string) map[string][]byte { return map[string][]byte{"password": []byte(text)} }
	clean := password("one", holding("long-enough"))
	assert.Equal(t, "long-enough", clean.Value)
	assert.Equal(t, clean, password("one", holding("\ufefflong-enough\r\n")))
	assert.NotEqual(t, clean.Fingerprint, password("two", holding("long-enough")).Fingerprint, "a fingerprint cannot be looked up")
	assertRefusal(t, password("one", nil).Problem, api.ReasonInvalidSecret, `key "password" of Secret "svc" is missing`)
	assertRefusal(t, password("one", holding("short")).Problem, api.ReasonInvalidSecret, api.PasswordRule)
}

func TestARotationRequestReachesOnlyTheResourcesOwnRobots(t *testing.T) {
	in := input(`quayRobots: [{name: ci}, {name: cd}, {name: idle}]`, attachment("shop", "app", `quayRobots: [{name: app}]`))
	in.Organization.Annotations = map[string]string{api.RotateAnnotation: "ci, shop+cd,app@idle"}
	request := item.Digest("ci, shop+cd,app@idle")
	assert.Equal(t, map[string]string{"ci": request, "cd": request}, merge(t, in).Desired.RotationRequests)

	in.Attachments[0].SetAnnotations(map[string]string{api.RotateAnnotation: "now"})
	assert.Equal(t, item.Digest("now"), merge(t, in).Desired.RotationRequests["app"])
}
