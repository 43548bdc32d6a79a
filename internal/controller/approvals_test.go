package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const portal = "quayApplications: [{name: portal, secret: {name: portal}}]\n"

// loseStatus restores the organization's resource from git, with its annotations.
func (w *world) loseStatus() *world {
	org := w.org()
	delete(w.objects, idOf(org))
	w.restart()
	return w.restore(org, false, false)
}

func TestCredentialsOutlastASlip(t *testing.T) {
	const spec = portal + "quayRobots: [{name: ci, secret: {name: ci}}]"
	run(t, "a cut and its revert", func(w *world) {
		before := w.declare(spec).converge().estate()
		assert.Contains(w, w.declare("{}").requireWaiting(`application "portal"`).ready().Message, "client secret")
		assert.Equal(w, before.Secrets["shop/portal"], w.secretData()["shop/portal"], "it goes on working meanwhile")
		assert.Equal(w, before, w.elapse(6*24*time.Hour).declare(spec).converge().estate())
	})
	run(t, "a robot that moves to a QuayRobot and back, three seconds apart", func(w *world) {
		before := w.declare(spec).converge().estate()
		assert.Equal(w, before, w.declare(portal).elapse(3*time.Second).attach(robots("ci")).converge().estate())
		w.remove(find[*api.QuayRobot](w, "acme-ci"))
		assert.Equal(w, before, w.elapse(3*time.Second).declare(spec).converge().estate())
	})
	run(t, "an application goes with its Secret once that is approved", func(w *world) {
		assert.Empty(w, w.declare(portal).converge().declare("{}").settle().approve().converge().inQuay().Applications)
		assert.Nil(w, w.secret("portal"))
	})
}

func TestWhatARevertCouldNotPutBackWaits(t *testing.T) {
	const (
		notifyByHand = `POST /organization/acme/notifications {"title":"mine","event":"quota_error","method":"email","config":{},"eventConfig":{}}`
		quota        = "quayQuota: {limit: 1Gi}\n"
		immutable    = "quayRepositories: [{name: web}]\nquayImmutability: [{tagPattern: latest}]\n"
	)
	for name, c := range map[string]struct {
		before, after, says string
		byHand              specs.Edit
	}{
		"a quota beside a notification that was made by hand": {quota, "{}", `such as "mine"`, notifyByHand},
		"a proxy cache beside immutable tags":                 {immutable + "quayProxyCache: {registry: quay.io}", "quayRepositories: [{name: web}]", "immutable tags", "PUSH acme web"},
	} {
		run(t, name, func(w *world) {
			before := w.declare(c.before).converge().byHand(c.byHand).inQuay()
			assert.Contains(w, w.declare(c.after).elapse(time.Hour).requireReason(api.ReasonApprovalRequired).ready().Message, c.says)
			assert.Equal(w, before, w.inQuay())
			assert.Equal(w, before, w.declare(c.before).converge().inQuay())
			after := w.declare(c.after).settle().approve().converge().inQuay()
			assert.True(w, after.Quota == nil && after.ProxyCache == nil && after.Immutability == nil)
		})
		run(t, name+", and only there", func(w *world) { w.declare(c.before).converge().declare(c.after).converge() })
	}
	run(t, "a declared notification is put back", func(w *world) {
		const declared = "quayQuotaNotifications: [{title: full, event: quota_error, method: email}]"
		assert.Len(w, w.declare(quota+declared).converge().declare(declared).converge().inQuay().Notifications, 1)
	})
	run(t, "a proxy cache is not replaced because its immutability policy is dropped too", func(w *world) {
		before := w.declare(immutable + "quayProxyCache: {registry: quay.io}").converge().byHand("PUSH acme web").inQuay()
		assert.Equal(w, before, w.declare("quayProxyCache: {registry: quay.i}").elapse(time.Hour).requireReason(api.ReasonConflict).inQuay())
	})
}

func TestAnOrganizationThatIsNotEmptyWaits(t *testing.T) {
	spared := func(w *world) *api.QuayRepository {
		repo := find[*api.QuayRepository](w.attach("quayRepositories: [{name: web}]"), "acme-web")
		repo.Spec.DeletionPolicy = api.DeletionOrphan
		w.apply(repo)
		w.converge()
		return repo
	}
	for name, c := range map[string]struct {
		add     func(*world)
		waiting string
	}{
		"a robot that was made by hand":        {func(w *world) { w.byHand(`PUT /organization/acme/robots/bot {}`) }, `robot "bot"`},
		"an application that was made by hand": {func(w *world) { w.byHand(`POST /organization/acme/applications {"name":"sso"}`) }, `application "sso"`},
		"one with the name of a declared one":  {func(w *world) { w.byHand(`POST /organization/acme/applications {"name":"portal"}`) }, `application "portal"`},
		"a QuayRepository with Orphan":         {func(w *world) { spared(w) }, `repository "web"`},
		"one that is deleted with it":          {func(w *world) { w.remove(spared(w)) }, `repository "web"`},
		"one that was deleted before it":       {func(w *world) { w.remove(spared(w)); w.converge() }, `repository "web"`},
	} {
		run(t, name, func(w *world) {
			c.add(w.declare(portal + robots("ci")).converge())
			before := w.inQuay()
			w.remove(w.org())
			assert.Equal(w, before, w.requireWaiting(c.waiting).elapse(time.Hour).inQuay())
			assert.Empty(w, w.approve().settle().quay.Organizations())
		})
	}
}

func TestEverydayWorkNeverWaits(t *testing.T) {
	for _, story := range specs.Stories() {
		org := story.Steps(orgName)[0]
		inStory := func(name string, test func(*world)) {
			t.Run(name+" of "+story.Name, func(t *testing.T) {
				inWorld(t, story.Quay, func(w *world) {
					test(w)
					assert.NotContains(w, w.events(), api.ReasonApprovalRequired)
				})
			})
		}
		inStory("onboarding, and the deletion", func(w *world) {
			w.under(`allow: [PublicRepositories, AdminAccess, Users, Quota, OutboundConnections, TeamSync], ` + pruneBaseline)
			tenant := org.DeepCopy()
			tenant.Spec.ConnectionRef = &api.LocalReference{Name: "central"}
			w.use(tenant).converge().remove(w.org())
			assert.Empty(w, w.settle().quay.Organizations())
		})
		for name, finalizers := range map[string][]string{"an import": nil, "a migration from the Ansible operator": {api.AnsibleFinalizer}} {
			inStory(name, func(w *world) {
				before := w.use(org).converge().fillWithImages().byHand("DELETE /organization/acme/team/" + api.MarkerTeam).estate()
				delete(w.objects, idOf(w.org()))
				w.restart()
				adopting := org.DeepCopy()
				if adopting.Finalizers = finalizers; finalizers == nil {
					adopting.Spec.AdoptionPolicy = api.AdoptionAdopt
				}
				after := w.use(adopting).settle().elapse(11 * time.Minute).runWorkers().estate()
				delete(after.Quay.Teams, api.MarkerTeam)
				assert.Equal(w, before, after)
				assert.Equal(w, api.OwnershipAdopted, w.org().Status.Ownership)
			})
		}
	}
	for name, order := range map[string]func(*world){
		"by itself": func(*world) {},
		"with its attachments": func(w *world) {
			for _, attachment := range all[api.Attachment](w.store) {
				w.remove(attachment)
			}
		},
		"after its attachments": func(w *world) {
			for _, attachment := range all[api.Attachment](w.store) {
				w.remove(attachment)
				w.round()
			}
		},
	} {
		for _, withNamespace := range []bool{false, true} {
			run(t, fmt.Sprintf("an empty organization goes %s, namespace %t", name, withNamespace), func(w *world) {
				w.declare(portal + robots("ci", "old")).attach(mirrorLatest + devs).converge().declare(portal + robots("ci")).converge()
				if withNamespace {
					w.terminateNamespace()
				}
				order(w)
				w.remove(w.org())
				assert.Empty(w, w.settle().quay.Organizations())
				assert.NotContains(w, w.events(), api.ReasonApprovalRequired)
			})
		}
	}
}

func TestOneApprovalOnTheConnectionCoversItsBaseline(t *testing.T) {
	const adoption = "allow: [Adoption], "
	tenant := func(w *world, spec string) *world {
		return w.under(adoption).declare(viaCentral+spec).converge().pushedBy("admin", "web").converge()
	}
	// code shows what the platform team copies into its commit, from a plan or from another cluster.
	var code string
	run(t, "given later", func(w *world) {
		tenant(w, "").under(adoption + pruneBaseline).requireHarmless()
		assert.Equal(w, api.ReasonApprovalRequired, readyOf(w.central()).Reason)
		code = w.central().Status.ApprovalCode
		assert.Equal(w, []string{"30d"}, w.approveOnConnection().converge().pruneValues())
		assert.Equal(w, api.ReasonConverged, readyOf(w.central()).Reason)
	})
	approved := func(w *world) *world {
		return w.under(adoption+pruneBaseline).annotate(w.central(), api.ApproveAnnotation, code)
	}
	run(t, "given in the same commit", func(w *world) {
		assert.Equal(w, []string{"30d"}, approved(tenant(w, "")).converge().pruneValues())
	})
	run(t, "but not an organization that is adopted later", func(w *world) {
		approved(w).byHand(createByHand).pushedBy("admin", "web").declare(viaCentral + "adoptionPolicy: Adopt").requireHarmless()
		assert.Empty(w, w.pruneValues())
		assert.Equal(w, []string{"30d"}, w.approve().converge().pruneValues())
	})
	run(t, "nor one that loses its own policy later", func(w *world) {
		assert.Empty(w, approved(tenant(w.declare(viaCentral+ownPolicy), ownPolicy)).converge().declare(viaCentral).requireHarmless().pruneValues())
	})
	run(t, "nor a harsher baseline", func(w *world) {
		approved(tenant(w, "")).converge().under(adoption + strings.Replace(pruneBaseline, "30d", "3d", 1)).requireHarmless()
		assert.NotEqual(w, code, w.central().Status.ApprovalCode)
		assert.Equal(w, []string{"3d"}, w.approveOnConnection().converge().pruneValues())
	})
	run(t, "nor the same one again, by an annotation that was left in git", func(w *world) {
		approved(tenant(w, "")).converge().under(adoption).converge().sleepDays(8).converge()
		assert.Empty(w, w.under(adoption+pruneBaseline).requireHarmless().pruneValues())
	})
}

func TestAUsedCodeApprovesNothingAfterARestore(t *testing.T) {
	for name, c := range map[string]struct{ with, without string }{
		"a robot":        {limit(0) + robots("ci"), limit(0)},
		"an application": {portal, "{}"},
		"a team":         {limit(0) + devs, limit(0)},
		"a prune policy": {web(""), web("") + keepFive},
	} {
		run(t, name, func(w *world) {
			w.declare(c.with).converge().pushedBy("admin", "pushed").declare(c.without).settle().approve().aWeekLater()
			before := w.declare(c.with).aWeekLater().loseStatus().converge().elapse(time.Hour).inQuay()
			assert.Equal(w, before, w.declare(c.without).settle().requireReason(api.ReasonApprovalRequired).inQuay())
			assert.NotEqual(w, before, w.approve().aWeekLater().inQuay())
		})
	}
}

func TestWhatAnOrphanedAttachmentLeftIsKnownOnlyFromStatus(t *testing.T) {
	run(t, "so Remove takes it ten minutes after that is lost, and keeps the robot", func(w *world) {
		w.declare("unmanagedAccess: Remove").attach("quayRobots: [{name: ci}]\nquayRepositories: [{name: web, perms: [{name: bob}]}]").converge()
		token := w.declare("{unmanagedAccess: Remove, suspend: true}").token("ci")
		for _, attachment := range all[api.Attachment](w.store) {
			w.remove(attachment)
		}
		w.settle().declare("unmanagedAccess: Remove").elapse(time.Hour)
		require.Equal(w, map[string]string{"web": "read"}, w.rolesOf("bob"))

		assert.Equal(w, map[string]string{"web": "read"}, w.loseStatus().elapse(9*time.Minute).rolesOf("bob"))
		assert.Empty(w, w.elapse(2*time.Minute).rolesOf("bob"))
		assert.Empty(w, w.activeRobots())
		assert.Equal(w, token, w.token("ci"))
	})
}
