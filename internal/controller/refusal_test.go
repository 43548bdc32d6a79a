package controller_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

var errWebhook = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`admission webhook "policy" denied the request`))

func (w *world) deletes() []string {
	return w.quay.Requests().Where(func(r quaytest.Request) bool { return r.Method == http.MethodDelete }).Strings()
}

func readyOf(resource api.Resource) api.Condition {
	return resource.Progress().Condition(api.ConditionReady)
}

// refuseObject has a webhook refuse one kind of write to one object.
func (w *world) refuseObject(verb string, object client.Object) *world {
	w.intercept = func(c call, carryOut func() error) error {
		if c == (call{verb: verb, objectID: idOf(object)}) {
			return errWebhook
		}
		return carryOut()
	}
	return w
}

// rounds is settle for a problem that the operator keeps retrying.
func (w *world) rounds() *world {
	for range 3 {
		w.round()
		time.Sleep(time.Second)
	}
	return w
}

func TestARefusedResourceCostsNothingThatItReferredTo(t *testing.T) {
	const (
		grants   = "quayRepositories: [{name: web, perms: [{name: ops, type: team}, {name: bot, type: robot}%s]%s}]"
		twice    = ", {name: bob}, {name: bob}"
		notifies = "quayRepositories: [{name: web, perms: [{name: bot, type: robot}], notifications: [{title: a, event: repo_push, method: quay_notification, target: {kind: team, name: ops}}]}]"
	)
	for name, c := range map[string]struct {
		attached, reason string
		spoil            func(*world)
	}{
		"a repeated grant": {fmt.Sprintf(grants, "", ""), api.ReasonInvalidSpec, func(w *world) { w.attach(fmt.Sprintf(grants, twice, "")) }},
		"a slip that also drops the grants": {fmt.Sprintf(grants, "", ""), api.ReasonInvalidSpec, func(w *world) {
			w.attach("quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]")
		}},
		"a slip that also drops a notification": {notifies, api.ReasonInvalidSpec, func(w *world) {
			w.attach("quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]")
		}},
		"a tightened connection": {fmt.Sprintf(grants, "", ", visibility: public"), api.ReasonNotAllowed, func(w *world) { w.connect("") }},
	} {
		run(t, name, func(w *world) {
			w.connect("allow: [PublicRepositories]")
			w.declare("connectionRef: {name: central}").converge()
			w.byHand(`PUT /organization/acme/team/ops {"role":"member"}`, `PUT /organization/acme/robots/bot {}`).attach(c.attached)
			before := w.declare("{connectionRef: {name: central}, unmanagedAccess: Remove}").converge().inQuay()

			c.spoil(w)
			w.converge()
			require.Equal(w, c.reason, readyOf(find[*api.QuayRepository](w, "acme-web")).Reason)
			require.Equal(w, before, w.inQuay())

			w.byHand(`PUT /organization/acme/robots/unrelated {}`).aWeekLater()
			require.Equal(w, before, w.inQuay(), "Remove goes on for what nothing refers to")
		})
	}
	run(t, "a lost conflict", func(w *world) {
		w.declare("quayRepositories: []").converge().byHand(`PUT /organization/acme/robots/bot {}`)
		w.attach("quayRepositories: [{name: web, perms: [{name: bot, type: robot}]}]").declare("unmanagedAccess: Remove").converge()
		require.Contains(w, w.declare("unmanagedAccess: Remove\nquayRepositories: [{name: web}]").settle().inQuay().Robots, "bot")
	})
	run(t, "nor the Secret of a robot that was moving to it", func(w *world) {
		const robot = "quayRobots: [{name: ci, %ssecret: {name: pull, serviceAccounts: [builder]}}]"
		w.addAccounts("builder").declare(fmt.Sprintf(robot, "")).converge().attach(fmt.Sprintf(robot, "rotateEvery: 0s, ")).declare("{}")
		w.converge().requireDelivered("pull", "ci")
		require.Equal(w, []string{"pull"}, w.linked("builder"))
	})
}

// spoilers each make an attachment invalid, refused or unreadable.
var spoilers = map[string]func(*world, api.Attachment){
	"invalid": func(w *world, attachment api.Attachment) { w.apply(invalidated(attachment)) },
	"invalid, and the rest of its spec lost": func(w *world, attachment api.Attachment) {
		switch attachment := attachment.(type) {
		case *api.QuayTeam:
			attachment.Spec.TeamSettings = api.TeamSettings{Members: []string{}}
		case *api.QuayRobot:
			attachment.Spec.RobotSettings = api.RobotSettings{Federations: []api.Federation{}}
		case *api.QuayRepository:
			attachment.Spec.RepositorySettings = api.RepositorySettings{Prune: []api.PrunePolicy{}}
		}
		w.apply(invalidated(attachment))
	},
	"its namespace no longer selected": func(w *world, attachment api.Attachment) {
		w.put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: attachment.GetNamespace()}})
	},
	"the connection tightened": func(w *world, _ api.Attachment) { w.connect("allow: [Users, Quota, Adoption]") },
	"its Secrets missing": func(w *world, attachment api.Attachment) {
		for _, secret := range specs.Secrets(attachment.GetNamespace()) {
			_ = w.delete(idOf(secret)) // An earlier spoiler may have.
		}
	},
	"its Secrets unreadable": func(w *world, attachment api.Attachment) {
		w.intercept = func(c call, carryOut func() error) error {
			if c.verb == "get" && c.kind == "Secret" && c.Namespace == attachment.GetNamespace() && c.Name != "quay" {
				return errRefused
			}
			return carryOut()
		}
	},
	"its kind unreadable": func(w *world, attachment api.Attachment) { w.refuse("list", kindOf(attachment), errRefused) },
	"its finalizer taken and refused": func(w *world, attachment api.Attachment) {
		attachment.SetFinalizers(nil)
		w.put(attachment)
		w.refuseObject("patch", attachment)
	},
}

func invalidated(attachment api.Attachment) api.Attachment {
	switch attachment := attachment.(type) {
	case *api.QuayTeam:
		attachment.Spec.Sync, attachment.Spec.Members = &api.TeamSync{GroupDN: "cn=one"}, append(attachment.Spec.Members, "bob")
	case *api.QuayRobot:
		attachment.Spec.RotateEvery = "0s"
	case *api.QuayRepository:
		attachment.Spec.Perms = append(attachment.Spec.Perms, api.Permission{Name: "carol"}, api.Permission{Name: "carol"})
	}
	return attachment
}

// check runs a seeded property, each case in a world of its own. draw makes all the random choices.
func check(t *testing.T, draw func(*rapid.T) func(*world)) {
	t.Helper()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			inWorld(t, specs.Database(), rapid.Custom(draw).Example(seed))
		})
	}
}

var seeds = flag.Int("seeds", 40, "the number of cases for each property")

func TestNoInvalidRefusedOrUnreadableAttachmentCausesADelete(t *testing.T) {
	for _, access := range []api.UnmanagedAccess{api.UnmanagedReport, api.UnmanagedRemove} {
		t.Run(string(access), func(t *testing.T) {
			check(t, func(t *rapid.T) func(*world) {
				whole := specs.WithRules(t, specs.Random(t, orgName, specs.Database()))
				whole.Namespace = namespace
				org, attachments := specs.Split(whole)
				if len(attachments) == 0 {
					t.Skip("there is nothing to spoil, so another is drawn")
				}
				// Teams and robots that only references keep are what Remove would be first to take.
				byHand := rapid.SliceOfN(rapid.Bool(), len(attachments), len(attachments)).Draw(t, "made by hand")
				victim := rapid.IntRange(0, len(attachments)-1).Draw(t, "victim")
				how := rapid.SampledFrom(slices.Sorted(maps.Keys(spoilers))).Draw(t, "how")
				return func(w *world) {
					w.connect("allow: [PublicRepositories, AdminAccess, Adoption, Users, Quota, OutboundConnections, TeamSync]")
					w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app", Labels: map[string]string{"quay": "on"}}})
					for _, secret := range specs.Secrets("app") {
						w.add(secret)
					}
					org.Spec.ConnectionRef = &api.LocalReference{Name: "central"}
					org.Spec.AllowAttachments = &api.AttachmentRules{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"quay": "on"}}}
					for _, attachment := range attachments {
						if repository, is := attachment.(*api.QuayRepository); is {
							repository.Namespace, repository.Spec.OrganizationRef.Namespace = "app", namespace
						}
						w.apply(attachment)
					}
					w.use(org).rounds()
					for i, attachment := range attachments {
						if kindOf(attachment) != "QuayRepository" && byHand[i] && i != victim {
							delete(w.objects, idOf(attachment))
						}
					}
					org.Spec.UnmanagedAccess = access
					w.rounds().use(org).rounds().forgetRequests()

					spoilers[how](w, clone(w.objects[idOf(attachments[victim])]).(api.Attachment))
					require.Empty(w, w.rounds().deletes(), "%s: %s", attachments[victim].GetName(), how)
				}
			})
		})
	}
}

func TestARemovalThatCannotBeMadeOutlivesItsResource(t *testing.T) {
	run(t, "a robot whose mirrored repository is deleted with it", func(w *world) {
		w.declare("{}").attach("{quayRobots: [{name: sync}], quayRepositories: [{name: ubi, mirror: {source: quay.io/a/b, tags: [a], robot: sync}}]}").converge()
		w.remove(find[*api.QuayRobot](w, "acme-sync"))
		w.remove(find[*api.QuayRepository](w, "acme-ubi"))
		require.Empty(w, all[api.Attachment](w.converge().store))
		require.Equal(w, []string{`robot "sync": ` + removal.RobotInUse}, w.aWeekLater().org().Status.Warnings)

		w.quay.CollectGarbage()
		time.Sleep(time.Hour)
		require.Empty(w, w.converge().inQuay().Robots)
	})
	run(t, "a robot that Quay refuses to delete", func(w *world) {
		w.declare("quayRepositories: [{name: ubi, mirror: {source: quay.io/a/b, tags: [a], robot: sync}}]").attach("quayRobots: [{name: sync}]").converge()
		w.declare(keepNoRobots).converge().remove(find[*api.QuayRobot](w, "acme-sync"))
		require.Contains(w, w.converge().inQuay().Robots, "sync")
		require.Empty(w, all[api.Attachment](w.store))

		w.quay.CollectGarbage()
		time.Sleep(time.Hour)
		require.Empty(w, w.converge().inQuay().Robots)
	})
	run(t, "the operator's last admin team", func(w *world) {
		w.declare("quayTeams: [{name: owners, members: []}]").attach("quayTeams: [{name: leads, role: admin, members: [admin]}]").converge()
		w.remove(find[*api.QuayTeam](w, "acme-leads"))
		require.Contains(w, w.converge().inQuay().Teams, "leads")
		require.NotContains(w, w.declare("quayTeams: [{name: owners, members: [admin]}]").converge().inQuay().Teams, "leads")
	})
}

func TestRemoveSparesWhatADeletedResourceLeftOnPurpose(t *testing.T) {
	orphanedRepository := func(w *world) *world {
		w.declare("{unmanagedAccess: Remove, quayTeams: [{name: devs}]}").attach("quayRepositories: [{name: web, perms: [{name: devs, type: team}, {name: bob}]}]").converge()
		web := find[*api.QuayRepository](w, "acme-web")
		web.Spec.DeletionPolicy = api.DeletionOrphan
		w.apply(web)
		w.remove(web)
		return w
	}
	run(t, "the grants of a repository with Orphan, but no later one", func(w *world) {
		before := orphanedRepository(w).inQuay()
		require.Equal(w, before, w.converge().converge().inQuay())
		require.Equal(w, []string{`grant "team/devs" of repository "web": read`, `grant "user/bob" of repository "web": read`}, w.org().Status.Unmanaged)
		require.Equal(w, before, w.byHand(`PUT /repository/acme/web/permissions/user/carol {"role":"read"}`).converge().inQuay())
	})
	run(t, "until they are declared again", func(w *world) {
		orphanedRepository(w).converge().attach("quayRepositories: [{name: web, perms: [{name: bob}]}]").converge()
		require.Empty(w, w.attach("quayRepositories: [{name: web}]").converge().inQuay().Repositories["web"].UserGrants["bob"])
	})
	run(t, "a robot whose resource was not allowed", func(w *world) {
		w.connect("allow: [Adoption]")
		w.declare("connectionRef: {name: central}").converge().byHand(`PUT /organization/acme/robots/ci {}`)
		token := w.declare("{connectionRef: {name: central}, unmanagedAccess: Remove}").attach("quayRobots: [{name: ci, secret: {name: ci}}]").converge().token("ci")
		w.connect("")
		w.remove(find[*api.QuayRobot](w, "acme-ci"))
		require.Equal(w, token, w.converge().converge().token("ci"))
		require.Empty(w, all[api.Attachment](w.store))
	})
}

func TestDeletionGoesByTheRulesAndNotByAnEarlierReason(t *testing.T) {
	run(t, "an organization that Quay's state has just made NotAllowed stays", func(w *world) {
		w.connect("")
		w.declare("{connectionRef: {name: central}, quayTeams: [{name: devs}]}").converge()
		w.byHand(`PUT /organization/acme/team/devs {"role":"admin"}`).remove(w.org())
		require.Nil(w, w.settle().org())
		require.Contains(w, w.inQuay().Teams, "devs")
	})
	run(t, "a token that was replaced by hand is no reason to stay", func(w *world) {
		w.connect("")
		w.declare("{connectionRef: {name: central}, quayRobots: [{name: ci, secret: {name: ci}}]}").converge()
		w.byHand(`POST /organization/acme/robots/ci/regenerate`).remove(w.org())
		require.Empty(w, w.settle().quay.Organizations())
	})
}

func TestARefusalByKubernetesShowsWhereItBelongs(t *testing.T) {
	requireRefused := func(w *world, resource api.Resource) {
		w.Helper()
		require.Equal(w, api.ReasonPartiallyApplied, readyOf(resource).Reason)
		require.Contains(w, readyOf(resource).Message, `admission webhook "policy"`)
	}
	run(t, "an attachment's finalizer", func(w *world) {
		w.declare("{}").converge().attach("quayTeams: [{name: devs}, {name: ops}]").declare("quayRobots: [{name: ci}]")
		w.refuseObject("patch", find[*api.QuayTeam](w, "acme-devs")).rounds().requireReason(api.ReasonConverged)
		requireRefused(w, find[*api.QuayTeam](w, "acme-devs"))
		require.Equal(w, api.ReasonConverged, readyOf(find[*api.QuayTeam](w, "acme-ops")).Reason)
		require.Equal(w, []string{api.MarkerTeam, "ops", api.OwnersTeam}, names(w.inQuay().Teams))
		require.NotEmpty(w, w.token("ci"))

		w.intercept = nil
		require.Contains(w, w.converge().inQuay().Teams, "devs")
	})
	run(t, "the release of an attachment whose item stays", func(w *world) {
		w.declare("quayTeams: [{name: ops}]").attach("quayTeams: [{name: devs}]").converge().declare("quayTeams: [{name: devs}]").converge()
		w.remove(find[*api.QuayTeam](w, "acme-devs"))
		w.declare("{quayTeams: [{name: devs}], quayRobots: [{name: ci}]}").refuseObject("patch", find[*api.QuayTeam](w, "acme-devs")).rounds()
		requireRefused(w, find[*api.QuayTeam](w, "acme-devs"))
		require.NotEmpty(w, w.requireReason(api.ReasonConverged).token("ci"))
	})
	run(t, "the deletion of an attachment's Secret", func(w *world) {
		w.declare("{}").attach("quayRobots: [{name: ci, secret: {name: push}}]").converge()
		w.attach("quayRobots: [{name: ci}]").declare("quayTeams: [{name: devs}]").refuseObject("delete", w.secret("push")).rounds()
		requireRefused(w, find[*api.QuayRobot](w, "acme-ci"))
		require.Equal(w, w.org().Generation, w.requireReason(api.ReasonConverged).ready().ObservedGeneration)
	})
	run(t, "the organization's finalizer", func(w *world) {
		requireRefused(w, w.declare("{}").refuseObject("patch", w.org()).rounds().org())
		require.Empty(w, w.quay.Organizations())
	})
	run(t, "the finalizer of the credentials", func(w *world) {
		requireRefused(w, w.declare("{}").refuseObject("patch", w.secret("quay")).rounds().org())
	})
}
