package controller_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// holdings is what a bad edit must not cost.
type holdings struct {
	Quay    quaytest.Organization
	Tokens  map[string]string
	Secrets map[string]map[string][]byte
	Links   []string
}

func (w *world) holdings() holdings {
	return holdings{Quay: w.inQuay(), Tokens: w.quay.RobotTokens(orgName), Secrets: w.secretData(), Links: slices.Sorted(slices.Values(w.linked("builder")))}
}

// delivering draws an organization whose robots and applications all have Secrets.
func delivering(t *rapid.T) *api.QuayOrganization {
	org := specs.WithRules(t, specs.Random(t, orgName, specs.Database()))
	org.Namespace = namespace
	for i := range org.Spec.QuayRobots {
		robot := &org.Spec.QuayRobots[i]
		robot.Secret = &api.PullSecret{LocalReference: api.LocalReference{Name: robot.Name}, ServiceAccounts: []string{"builder"}, SecretExtras: specs.RandomExtras(t)}
	}
	for i := range org.Spec.QuayApplications {
		org.Spec.QuayApplications[i].Secret = &api.LocalReference{Name: fmt.Sprint("app", i)}
	}
	return org
}

// pushEverywhere leaves out the repositories that take no push.
func (w *world) pushEverywhere() *world {
	for name := range w.inQuay().Repositories {
		_ = w.quay.PushTag(orgName, name, "v1")
	}
	return w
}

// cuts returns the organization with its spec cut off after each line, where the API server would take that.
func cuts(org *api.QuayOrganization) (all []*api.QuayOrganization) {
	text, _ := yaml.Marshal(org.Spec)
	lines := strings.SplitAfter(string(text), "\n")
	for n := range lines {
		cut := &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Name: orgName}}
		err := yaml.Unmarshal([]byte(strings.Join(lines[:n], "")), &cut.Spec)
		cut.Spec.QuaySecret = &api.LocalReference{Name: "quay"}
		if err == nil && len(schema.Check(cut)) == 0 {
			all = append(all, cut)
		}
	}
	return all
}

// emptied returns the organization once for each of its lists, at any depth, with that list empty.
func emptied(org *api.QuayOrganization) (all []*api.QuayOrganization) {
	var visit func(reflect.Value)
	visit = func(value reflect.Value) {
		switch value = reflect.Indirect(value); value.Kind() {
		case reflect.Struct:
			for field := range value.Type().Fields() {
				if field.IsExported() {
					visit(value.FieldByIndex(field.Index))
				}
			}
		case reflect.Slice:
			if items := value.Slice(0, value.Len()); items.Len() > 0 {
				value.Set(reflect.MakeSlice(value.Type(), 0, 0))
				all = append(all, org.DeepCopy())
				value.Set(items)
				for i := range items.Len() {
					visit(items.Index(i))
				}
			}
		}
	}
	visit(reflect.ValueOf(&org.Spec))
	return all
}

// settleApproving approves what waits, such as the removal of the operator's own user from a new team with exact members.
func (w *world) settleApproving() *world {
	if w.rounds().ready().Reason == api.ReasonApprovalRequired {
		w.approve().rounds()
	}
	return w
}

// slipAndRevert makes a bad edit, lets it stand for longer than looser safeguards take, and reverts it.
func (w *world) slipAndRevert(slip, revert func()) (before, after holdings) {
	before = w.addAccounts("builder").settleApproving().pushEverywhere().holdings()
	slip()
	w.rounds()
	time.Sleep(11 * time.Minute)
	w.rounds()
	revert()
	// A line that was cut off can add something, such as a grant to a user in place of a team. Its removal waits in turn.
	return before, w.settleApproving().holdings()
}

// This is stronger than what holds by default: settings, and the grants that no spec declares, are the same too.
func TestWithMaxRemovalsZeroABadEditAndItsRevertCostNothing(t *testing.T) {
	everyOne := &api.Safeguards{MaxRemovals: new(api.Count(0))}
	t.Run("every cut and every emptied list of a spec with every feature", func(t *testing.T) {
		org := specs.Stories()[0].Steps(orgName)[0]
		org.Spec.Safeguards = everyOne
		slips := append(cuts(org), emptied(org)...)
		t.Logf("%d edits", len(slips))
		for i, slip := range slips {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				inWorld(t, specs.Database(), func(w *world) {
					before, after := w.use(org).slipAndRevert(func() { w.use(slip) }, func() { w.use(org) })
					require.Equal(w, before, after, w.ready().Message)
				})
			})
		}
	})
	t.Run("random specs and attachments", func(t *testing.T) {
		check(t, func(t *rapid.T) func(*world) {
			org := delivering(t)
			org.Spec.Safeguards, org.Spec.UnmanagedAccess = everyOne, rapid.SampledFrom([]api.UnmanagedAccess{api.UnmanagedReport, api.UnmanagedRemove}).Draw(t, "access")
			var attachments, pruned []api.Attachment
			slip := rapid.SampledFrom(append(cuts(org), emptied(org)...)).Draw(t, "edit")
			if rapid.Bool().Draw(t, "attached") {
				org, attachments = specs.Split(org)
				slip, pruned = org, slices.DeleteFunc(slices.Clone(attachments), func(api.Attachment) bool { return rapid.IntRange(0, 2).Draw(t, "stays") == 0 })
			}
			return func(w *world) {
				applyAll := func() {
					w.use(org)
					for _, attachment := range attachments {
						w.apply(clone(attachment))
					}
				}
				applyAll()
				before, after := w.slipAndRevert(func() {
					for _, attachment := range pruned {
						w.remove(attachment)
					}
					w.use(slip)
				}, applyAll)
				require.Equal(w, before, after, w.ready().Message)
			}
		})
	})
}

func TestRestoringInAnyOrderLosesNothing(t *testing.T) {
	for name, withStatus := range map[string]bool{"with status": true, "without status": false} {
		t.Run(name, func(t *testing.T) {
			check(t, func(t *rapid.T) func(*world) {
				org, attachments := specs.Split(delivering(t))
				org.Spec.UnmanagedAccess, org.Spec.ConnectionRef = api.UnmanagedRemove, &api.LocalReference{Name: "central"}
				org.Spec.AllowAttachments = &api.AttachmentRules{NamespaceSelector: &metav1.LabelSelector{}}
				order := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0))
				withFinalizers := rapid.Bool().Draw(t, "finalizers")
				baseline := specs.RandomBaseline(t)
				return func(w *world) {
					central := w.connect("allow: [PublicRepositories, AdminAccess, Users, Quota, OutboundConnections, TeamSync]").DeepCopy()
					central.Spec.Baseline = baseline
					w.apply(central)
					for _, attachment := range attachments {
						w.apply(attachment)
					}
					tenant := w.addAccounts("builder").use(org).addTenant("tenant", "tenant")
					before := w.settle().pushEverywhere().holdings()

					backup := slices.DeleteFunc(all[client.Object](w.store), func(object client.Object) bool {
						return slices.Contains([]string{"Namespace", "CustomResourceDefinition", "Event"}, kindOf(object))
					})
					for _, object := range backup {
						delete(w.objects, idOf(object))
					}
					w.restart()
					order.Shuffle(len(backup), reflect.Swapper(backup))
					for _, object := range backup {
						time.Sleep(5 * time.Minute / time.Duration(len(backup)))
						w.restore(object, withStatus, withFinalizers).round()
					}
					w.elapse(11 * time.Minute).settle()
					require.Equal(w, before, w.holdings())
					if withStatus {
						require.Equal(w, api.ReasonConverged, readyOf(w.objects[idOf(tenant)].(api.Resource)).Reason)
					}
					require.Equal(w, before.Quay, w.byHand(`PUT /organization/acme/team/later {"role":"member"}`).settle().inQuay(), "Remove is back at work")
				}
			})
		})
	}
}

// restore creates an object as a backup tool does: with a new UID. It leaves one that the operator has made again.
func (w *world) restore(object client.Object, withStatus, withFinalizers bool) *world {
	if !withFinalizers {
		object.SetFinalizers(nil)
	}
	if _, ours := object.(api.Resource); ours && !withStatus {
		reflect.ValueOf(object).Elem().FieldByName("Status").SetZero()
	}
	if w.objects[idOf(object)] == nil {
		w.add(object)
	}
	return w
}

func TestAStatusOfTheFirstReleaseIsKnownAsRestoredByItsAge(t *testing.T) {
	run(t, "and its attachments resume", func(w *world) {
		robot := w.declare(open+"unmanagedAccess: Remove").addTenant("ci", "ci")
		org := w.converge().org()
		org.Status.ResourceUID = ""
		delete(w.objects, idOf(org))
		delete(w.objects, idOf(robot))
		w.restore(org, true, true).elapse(time.Minute).addTenant("ci", "ci")
		require.Equal(w, api.ReasonConverged, readyOf(all[*api.QuayRobot](w.converge().store)[0]).Reason)
	})
}

func TestATakeoverHappensOnce(t *testing.T) {
	run(t, "even between resources that name each other", func(w *world) {
		rival := func() {
			_, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, "rival"))
			require.NoError(w, err)
		}
		w.declare("takeOverFrom: cluster/shop/rival").converge().use(specs.Organization("rival", "{quayOrgName: acme, takeOverFrom: cluster/shop/acme}"))
		w.forgetRequests()
		for range 5 {
			rival()
			w.settle()
		}
		require.Len(w, w.quay.Requests().Writes(), 1)
		require.Contains(w, w.requireReason(api.ReasonOwnedElsewhere).ready().Message, "works only once")

		w.declare("{}").settle().declare("takeOverFrom: cluster/shop/rival").converge()
		for range 2 {
			rival()
			time.Sleep(time.Minute)
		}
		require.Equal(w, api.ReasonOwnedElsewhere, readyOf(find[*api.QuayOrganization](w, "rival")).Reason)
	})
}
