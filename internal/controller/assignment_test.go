package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	robotByHand specs.Edit = "PUT /organization/acme/robots/jenkins {}"
	// movable has a Secret of its own, and a robot to share.
	movable = viaCentral + "deletionPolicy: Delete\nquayRobots: [{name: pull, shareWith: {}}, {name: ci, secret: {name: push, serviceAccounts: [builder]}}]\n"
)

// assign has the connection central give the organization to a namespace, which no other rule lets name it.
func (w *world) assign(to, allow string) *world {
	central := w.connect(fmt.Sprintf("assignments: [{organization: acme, namespace: %s, allow: [%s]}]", to, allow)).DeepCopy()
	central.Spec.OrganizationNames = api.NamesNamespace
	w.apply(central)
	return w
}

// claims applies a resource for the organization in the consumer's namespace, and returns it once it has settled.
func (c consumer) claims(spec string) *api.QuayOrganization {
	org := specs.Organization(orgName, spec)
	org.Namespace = c.name
	c.w.apply(org)
	for range 5 {
		result, _ := c.w.operator.Organizations.Reconcile(c.w.Context(), request(c.name, orgName))
		if result.RequeueAfter >= soonestResync {
			break
		}
		time.Sleep(result.RequeueAfter)
	}
	return in[*api.QuayOrganization](c, "QuayOrganization", orgName)
}

func reasonOf(resource api.Resource) string {
	return resource.Progress().Condition(api.ConditionReady).Reason
}

func TestAnAssignmentGivesOneOrganizationToOneNamespace(t *testing.T) {
	const admins = "quayTeams: [{name: leads, role: admin}]\n"
	run(t, "with Adoption and its own allow, for it alone", func(w *world) {
		w.byHand(createByHand, robotByHand).assign(namespace, "")
		token := w.token("jenkins")
		const adopting = viaCentral + "adoptionPolicy: Adopt\nquayRobots: [{name: jenkins, secret: {name: push}}]\n"
		w.declare(viaCentral).settle().requireReason(api.ReasonAlreadyExists)
		w.declare(adopting + admins).settle().requireReason(api.ReasonNotAllowed)
		w.assign(namespace, "AdminAccess").converge().requireDelivered("push", "jenkins")
		assert.Equal(w, token, w.token("jenkins"))

		for _, asks := range []string{admins, "adoptionPolicy: Adopt"} {
			other := specs.Organization(namespace, viaCentral+asks)
			other.Namespace = namespace
			w.apply(other)
			_, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, namespace))
			require.NoError(w, err)
			assert.Equal(w, api.ReasonNotAllowed, reasonOf(find[*api.QuayOrganization](w, namespace)), asks)
		}
	})
	run(t, "no other namespace may name it, through any connection", func(w *world) {
		w.connect("allow: [Adoption, Reference], assignments: [{organization: acme, namespace: shop}]")
		w.declare(movable).converge().connectAs("admin").forgetRequests()
		dev := w.consumer("dev")
		for _, spec := range []string{viaCentral + "takeOverFrom: cluster/shop/acme", viaCentral + "mode: Reference", "connectionRef: {name: admin}"} {
			ready := dev.claims(spec).Status.Condition(api.ConditionReady)
			assert.Equal(w, api.ReasonNotAllowed, ready.Reason, spec)
			assert.Contains(w, ready.Message, `assignments of QuayConnection "central"`)
		}
		assert.Empty(w, w.quay.Requests())
		w.requireDelivered("push", "ci")
	})
	run(t, "namespaceSelector still applies", func(w *world) {
		central := w.assign(namespace, "").central()
		central.Spec.NamespaceSelector = nil
		w.put(central)
		w.declare(viaCentral).settle().requireReason(api.ReasonNotAllowed)
	})
	run(t, "a namesake inherits it", func(w *world) {
		token := w.assign(namespace, "").declare(tenantWithRobot).converge().token("ci")
		w.replaceNamespace().declare(tenantWithRobot).converge().requireDelivered("pull", "ci")
		assert.Equal(w, token, w.token("ci"))
	})
	run(t, "what attaches from another namespace gets nothing by it", func(w *world) {
		w.byHand(createByHand, robotByHand).assign(namespace, "AdminAccess").declare(viaCentral + "adoptionPolicy: Adopt\n" + openToAdoption)
		guest := w.addTenant("guest", "jenkins")
		app := consumer{w: w, name: "app"}
		reason := func() string { return reasonOf(in[*api.QuayRobot](app, "QuayRobot", "guest")) }
		w.settle()
		assert.Equal(w, api.ReasonNotAllowed, reason(), "the token of a robot that was made by hand")

		guest.Spec.Secret, guest.Spec.Access = nil, []api.Access{{Role: api.RoleAdmin}}
		w.apply(guest)
		w.settle()
		assert.Equal(w, api.ReasonNotAllowed, reason(), "AdminAccess")

		guest.Spec.Access = nil
		w.apply(guest)
		app.asks("robot: jenkins").w.settle()
		assert.Equal(w, api.ReasonConverged, reason())
		assert.Nil(w, app.shows(api.ReasonNotAllowed).secret(), "a copy of that token")
	})
	run(t, "nor do the groups in its RoleBindings", func(w *world) {
		const team = "quayTeams: [{name: devs, membersFrom: [{role: edit}]}]\n"
		app := w.assign(namespace, "TeamSync").group("people", "alice").bindSubjects(groupSubject("people")).consumer("app")
		w.put(specs.Binding(app.name, "editors", "edit", groupSubject("people")))
		guests := &api.QuayTeam{ObjectMeta: app.named("guests")}
		guests.Spec.OrganizationRef.Name, guests.Spec.OrganizationRef.Namespace, guests.Spec.MembersFrom = orgName, namespace, []api.MemberSource{{Role: "edit"}}
		w.add(guests)
		w.declare(viaCentral+open+team).settle().requireTeam("devs", "alice").requireTeam("guests")
	})
}

func TestChangingTheNamespaceMovesTheOrganization(t *testing.T) {
	// begin returns the namespace that has a copy, and the one that the organization is then assigned to.
	begin := func(w *world) (dev, next consumer) {
		dev, next = w.addAccounts("builder").consumer("dev").asks(""), w.consumer("next")
		w.assign(namespace, "").declare(movable).converge().byHand(robotByHand, "PUT /organization/acme/robots/legacy {}")
		w.attach("quayRobots: [{name: legacy, secret: {name: legacy}}]").converge()
		w.assign("next", "").forgetRequests()
		return dev, next
	}
	requireMoved := func(w *world, next consumer, rotations map[string]int) {
		w.Helper()
		require.Equal(w, api.ReasonConverged, reasonOf(next.claims(movable)))
		assert.Equal(w, "cluster/next/acme", w.marker().Owner)
		assert.Equal(w, rotations, w.rotations)
		assert.Equal(w, map[string]string{registryHost: "acme+ci:" + w.token("ci")}, w.logins(in[*corev1.Secret](next, "Secret", "push")))
	}
	run(t, "the former namespace loses its Secrets at once, and a revert brings them back", func(w *world) {
		dev, _ := begin(w)
		w.settle().requireReason(api.ReasonNotAllowed)
		assert.Empty(w, w.delivered())
		dev.shows(api.ReasonNotAllowed).hasNothing()
		assert.Empty(w, w.quay.Requests())

		w.assign(namespace, "").converge().requireDelivered("push", "ci")
		dev.isServed()
		assert.Equal(w, []string{"push"}, w.linked("builder"))
		assert.Empty(w, w.rotations)
	})
	run(t, "the tokens that it knew end, and it can move back", func(w *world) {
		dev, next := begin(w)
		w.byHand(`POST /organization/acme/robots/ci/federation [{"issuer":"https://id.example.test","subject":"system:serviceaccount:shop:builder"}]`).forgetRequests()
		planned := next.claims(movable + "mode: Plan")
		assert.Contains(w, fmt.Sprint(planned.Status.Warnings), "moves here from QuayOrganization shop/acme")
		assert.Empty(w, w.quay.Requests().Writes())

		requireMoved(w, next, map[string]int{"ci": 1, "pull": 1, "legacy": 1})
		assert.Empty(w, w.inQuay().Robots["ci"].Federations)
		assert.Equal(w, []string{"Took the organization from QuayOrganization shop/acme. These robots have new tokens: ci, legacy, pull"}, w.notesOf(status.ReasonMoved))

		w.assign(namespace, "").settle().converge().requireDelivered("push", "ci")
		dev.isServed()
		assert.Equal(w, map[string]int{"ci": 2, "pull": 2, "legacy": 1}, w.rotations)
		assert.Equal(w, api.ReasonNotAllowed, reasonOf(next.claims(movable)))
		assert.Nil(w, in[*corev1.Secret](next, "Secret", "push"))
	})
	run(t, "a suspension does not hold it up", func(w *world) {
		_, next := begin(w)
		w.declare(movable + "suspend: true").settle()
		requireMoved(w, next, map[string]int{"ci": 1, "pull": 1, "legacy": 1})
	})
	run(t, "deleting the former resource deletes nothing, and saves no token of the operator's", func(w *world) {
		_, next := begin(w)
		w.remove(w.org())
		w.settle()
		assert.Nil(w, w.org())
		assert.Empty(w, w.delivered())
		assert.Empty(w, w.quay.Requests())
		requireMoved(w, next, map[string]int{"ci": 1, "pull": 1})
	})
	for _, early := range []bool{true, false} {
		run(t, fmt.Sprint("nor does deleting its namespace, before the move: ", early), func(w *world) {
			_, next := begin(w)
			if !early {
				next.claims(movable)
			}
			w.terminateNamespace()
			w.remove(w.org())
			w.settle()
			assert.Nil(w, w.org())
			assert.Equal(w, early, w.marker().Released)
			assert.Equal(w, api.ReasonConverged, reasonOf(next.claims(movable)))
			assert.Len(w, w.inQuay().Robots, 4)
		})
	}
	run(t, "both logins of an overlap end", func(w *world) {
		const overlapping = viaCentral + "quayRobots: [{name: ci, rotateOverlap: 1d, secret: {name: push}}]"
		w.assign(namespace, "").declare(overlapping).converge().annotate(w.org(), api.RotateAnnotation, "ci").settle()
		known := w.quay.RobotTokens(orgName)
		require.Len(w, known, 2)
		w.assign("next", "")
		assert.Equal(w, api.ReasonConverged, reasonOf(w.consumer("next").claims(overlapping)))
		for robot, token := range known {
			assert.NotEqual(w, token, w.token(robot), robot)
		}
	})
	run(t, "another cluster's organization needs takeOverFrom", func(w *world) {
		_, next := begin(w)
		w.identity.UID = "uid-other"
		w.restart()
		assert.Equal(w, api.ReasonOwnedElsewhere, reasonOf(next.claims(movable)))
		assert.Empty(w, w.quay.Requests().Writes())
	})
}

// movedAndRenamed is for the crash sweep.
func movedAndRenamed() scenario {
	const robot = viaCentral + "deletionPolicy: Delete\nquayRobots: [{name: pull, shareWith: {}, secret: {name: own, %s}}]"
	return scenario{name: "extras, an assignment and a new name", quay: specs.Database(), steps: []step{
		{name: "move here", rotates: "pull", mayRepeat: true, adopted: true, change: func(w *world) {
			w.byHand(createByHand, markedBy("cluster/first/acme"), `PUT /organization/acme/robots/pull {"unstructured_metadata":{"`+model.CreatorField+`":"cluster/first/acme"}}`)
			w.assign(namespace, "").declare(fmt.Sprintf(robot, chartExtras)).consumer("dev").asks(chartExtras)
		}},
		{name: "assign it to another namespace", assignedAway: true, change: func(w *world) { w.assign("next", "") }},
		{name: "revert that, rename Quay and change the extras", adopted: true, change: func(w *world) {
			w.assign(namespace, "").rename("quay", registryHost).declare(fmt.Sprintf(robot, `data: {token: "$(password)"}`))
		}},
		{name: "give Quay its first name again, and delete", change: func(w *world) {
			w.setSecret("quay", connection.KeyHost, registryHost, connection.KeyToken, w.quay.AdminToken(), connection.KeyRegistryHosts, newHost)
			w.remove(w.org())
		}},
	}}
}
