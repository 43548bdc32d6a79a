package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func (w *world) forgetStatus() *world {
	org := w.org()
	org.Status = api.QuayOrganizationStatus{}
	w.put(org)
	w.restart()
	return w
}

func TestAnExpiryReachesBothLogins(t *testing.T) {
	const robot = `quayRobots: [{name: pull, rotateOverlap: 3d, secret: {name: pull}, federations: [{issuer: "https://id.example.test", subject: ci}], %s}]` + webAndDocs
	for rotations := 1; rotations <= 2; rotations++ {
		begin := func(w *world, fields string) (old login) {
			w.declare(limit(0) + fmt.Sprintf(robot, fields)).converge()
			for range rotations {
				old = w.rotate()
			}
			w.pushedBy("admin", "pushed").converge()
			return old
		}
		writes := []string{"subject ci", "write by default", "write on docs-a", "write on pushed", "write on web"}
		run(t, fmt.Sprint("of the robot, and a later date brings them back/", rotations), func(w *world) {
			old := begin(w, "access: [{role: write}], "+tomorrow)
			current := w.requireOnBoth(writes).login()
			assert.Nil(w, w.awaitExpiry().requireOnBoth(nil).secret("pull"))
			w.declare(fmt.Sprintf(robot, "access: [{role: write}], expiresAt: 2000-03-01")).converge().requireOnBoth(writes)
			assert.Equal(w, current, w.login())
			assert.True(w, w.works(old))
			assert.False(w, w.sleepDays(3).converge().works(old))

			w.sleepDays(60).converge().sleepDays(60).converge()
			assert.Empty(w, w.inQuay().Robots)
		})
		run(t, fmt.Sprint("of an entry of its access/", rotations), func(w *world) {
			begin(w, `access: [{role: write, `+tomorrow+`}, {repositories: "p*"}]`)
			w.requireOnBoth(writes).awaitExpiry().requireOnBoth([]string{"read on pushed", "subject ci"})
		})
	}
}

func TestWhatExpiresWhileStatusIsLostEndsAllTheSame(t *testing.T) {
	const items = `quayTeams: [{name: guests, members: [bob], ` + tomorrow + `}, {name: devs, access: [{role: write, ` + tomorrow + `}]}]
quayRobots: [{name: temp, access: [{}], secret: {name: temp}, federations: [{issuer: "https://id.example.test", subject: ci}], ` + tomorrow + `}]
quayRepositories: [{name: web, perms: [{name: bob, ` + tomorrow + `}]}]`
	for name, declare := range map[string]func(*world){
		"in the lists": func(w *world) { w.declare(items) },
		"attached":     func(w *world) { w.declare("").attach(items) },
	} {
		run(t, name, func(w *world) {
			declare(w)
			token := w.converge().token("temp")
			w.forgetStatus().sleepDays(2).converge()
			assert.NotContains(w, w.inQuay().Teams, "guests")
			assert.Empty(w, w.rolesOf("devs"))
			assert.Empty(w, w.rolesOf("bob"))
			assert.Empty(w, w.heldBy("temp"))
			assert.Empty(w, w.inQuay().DefaultPermissions)
			assert.Nil(w, w.secret("temp"))
			assert.Equal(w, token, w.token("temp"))

			w.sleepDays(60).converge().forgetStatus().converge()
			assert.Empty(w, w.inQuay().Robots)
		})
	}
	run(t, "but adoption leaves alone what was never managed", func(w *world) {
		w.byHand(createByHand, `PUT /organization/acme/team/guests {"role":"member"}`).declare("adoptionPolicy: Adopt\n" + items).converge()
		assert.Contains(w, w.inQuay().Teams, "guests")
	})
}

func TestATypoInAnAttachmentPutsOffNoExpiry(t *testing.T) {
	const typo = `{repositories: "[a-"}`
	run(t, "of its team or robot", func(w *world) {
		const items = "quayTeams: [{name: guests, access: [%[1]s], " + tomorrow + "}]\nquayRobots: [{name: temp, access: [%[1]s], secret: {name: temp}, " + tomorrow + "}]"
		w.declare(limit(0) + webAndDocs).attach(fmt.Sprintf(items, "{}")).converge()
		token := w.attach(fmt.Sprintf(items, typo)).converge().token("temp")
		assert.NotContains(w, w.awaitExpiry().inQuay().Teams, "guests")
		assert.Empty(w, w.heldBy("temp"))
		assert.Nil(w, w.secret("temp"))
		assert.Equal(w, api.ReasonInvalidSpec, reasonOf(find[*api.QuayRobot](w, "acme-temp")))

		w.attach("quayRobots: [{name: temp, secret: {name: temp}}]").converge().requireDelivered("temp", "temp")
		assert.Equal(w, token, w.token("temp"))
	})
	run(t, "of an entry of its access, unless another gives the same", func(w *world) {
		const team = `quayTeams: [{name: devs, access: [{role: write, %[1]s}, {repositories: web, %[1]s}, {repositories: web}, %[2]s]}]`
		w.declare(limit(0) + webAndDocs).attach(fmt.Sprintf(team, tomorrow, "")).converge()
		w.attach(fmt.Sprintf(team, tomorrow, typo)).converge().awaitExpiry()
		assert.Equal(w, roles{"web": "read"}, w.rolesOf("devs"))
		assert.Empty(w, w.inQuay().DefaultPermissions)
	})
	run(t, "of access to its repository", func(w *world) {
		w.declare("quayTeams: [{name: devs, access: [{" + tomorrow + "}]}]").attach("quayRepositories: [{name: web}]").converge()
		w.attach(`quayRepositories: [{name: web, perms: [{name: bob, expiresAt: "2000-02-30"}]}]`).converge()
		assert.Empty(w, w.awaitExpiry().rolesOf("devs"))
	})
}

func TestAnExpiryGivesAnAttachmentNoPowerOverOthers(t *testing.T) {
	expired := func(w *world) {
		w.attachFromDev().Spec.ExpiresAt = "1999-01-01"
		w.settle()
		assert.Equal(w, roles{"web": "read"}, w.rolesOf("devs"))
	}
	const grant = "quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]\n"
	run(t, "a team that it does not hold", func(w *world) {
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}})
		w.declare(open).converge().byHand(`PUT /organization/acme/team/devs {"role":"member"}`).declare(grant + open).converge()
		expired(w)
	})
	run(t, "its own, once Quay has made it an admin team", func(w *world) {
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}})
		w.declare(grant + open).attachFromDev()
		w.converge().byHand(`PUT /organization/acme/team/devs {"role":"admin"}`)
		expired(w)
	})
	run(t, "its own, once its namespace may no longer attach", func(w *world) {
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}})
		w.declare(grant + open).attachFromDev()
		w.converge().declare(grant).converge()
		expired(w)
	})
}

func TestARefusedAttachmentGetsNoAdminThatTheConnectionHasWithdrawn(t *testing.T) {
	run(t, "and a revert brings it back", func(w *world) {
		w.connect("allow: [AdminAccess]")
		w.declare(viaCentral + webAndDocs).attach(`quayRobots: [{name: ci, access: [{role: admin, repositories: "docs-*"}, {repositories: web}]}]`).converge()
		w.connect("")
		w.pushedBy("admin", "docs-b").converge()
		assert.Equal(w, roles{"web": "read"}, w.rolesOf("acme+ci"))

		w.connect("allow: [AdminAccess]")
		assert.Equal(w, roles{"web": "read", "docs-a": "admin", "docs-b": "admin"}, w.converge().rolesOf("acme+ci"))
	})
}

func TestMembersFromWithDenialsAnExpiryAndRemove(t *testing.T) {
	run(t, "beside a baseline", func(w *world) {
		w.connect("allow: [TeamSync], deniedUsers: [Bob], " + baselineGroup)
		w.group("auditors", "alice", "bob").bind("alice", "bob")
		const spec = viaCentral + "unmanagedAccess: Remove\nquayTeams: [{name: devs, membersFrom: [{role: edit}], access: [{}], %s}]" + webAndDocs
		w.declare(limit(0)+fmt.Sprintf(spec, tomorrow)).converge().requireTeam("devs", "alice").requireTeam("security", "alice")
		assert.NotContains(w, w.awaitExpiry().requireTeam("security", "alice").inQuay().Teams, "devs")
		w.declare(fmt.Sprintf(spec, "")).converge().requireTeam("devs", "alice")
		w.forgetStatus().bind().group("auditors").settle().requireTeam("devs").requireTeam("security")
	})
}

func TestAnOverlapWithDataCopiesAndANewName(t *testing.T) {
	const extras = `data: {login: "$(username):$(password)", host: "$(registry)"}`
	const robot = viaCentral + "quayRobots: [{name: pull, rotateOverlap: 1h, access: [{}], shareWith: {}, secret: {name: pull, " + extras + "}}]" + webAndDocs
	run(t, "and then without status", func(w *world) {
		dev := w.assign(namespace, "").declare(robot).consumer("dev").asks(extras)
		old := w.converge().rotate()
		current := w.login()
		w.rename("quay", registryHost).settle().forgetStatus().settle().converge()
		for _, secret := range []*corev1.Secret{w.secret("pull"), dev.secret()} {
			require.Equal(w, current, w.loginIn(secret))
			assert.Equal(w, string(current), string(secret.Data["login"]))
			assert.Equal(w, newHost, string(secret.Data["host"]))
		}
		assert.True(w, w.works(old))
		assert.False(w, w.elapse(pastOverlap+time.Minute).works(old))
	})
	run(t, "and a move to a resource without an overlap, which deletes both", func(w *world) {
		old := w.assign(namespace, "").declare(robot).converge().rotate()
		current, next := w.login(), w.assign("next", "").consumer("next")
		require.Equal(w, api.ReasonConverged, reasonOf(next.claims(viaCentral+"quayRobots: [{name: pull, secret: {name: pull}}]")))
		assert.False(w, w.works(old) || w.works(current))
		assert.True(w, w.works(w.loginIn(in[*corev1.Secret](next, "Secret", "pull"))))
		next.claims(viaCentral + "safeguards: {keepRobotsFor: 0s}")
		w.sleepDays(60)
		next.claims(viaCentral)
		assert.Empty(w, w.inQuay().Robots)
	})
}

func TestTheAccessOfAnAttachedRobotWithATwin(t *testing.T) {
	const robot = `quayRobots: [{name: pull, rotateOverlap: 1h, rotateEvery: 1d, secret: {name: pull}, access: [%s]}]`
	run(t, "is on both through a typo, and ends with the resource", func(w *world) {
		w.declare("unmanagedAccess: Remove" + webAndDocs).attach(fmt.Sprintf(robot, `{repositories: "docs-*"}`)).converge().sleepDays(1).converge()
		w.attach(fmt.Sprintf(robot, `{repositories: "[a-"}`)).pushedBy("admin", "docs-b").converge()
		w.requireOnBoth([]string{"read on docs-a", "read on docs-b"}).remove(find[*api.QuayRobot](w, "acme-pull"))
		w.converge().requireOnBoth(nil)
	})
	run(t, "stays on both when it is orphaned", func(w *world) {
		w.declare(webAndDocs).attach(fmt.Sprintf(robot, "{}")).converge().sleepDays(1).converge()
		delete(w.objects, idOf(find[*api.QuayRobot](w, "acme-pull")))
		w.converge().sleepDays(30).settle().requireOnBoth([]string{"read by default", "read on docs-a", "read on web"})
	})
}

func TestAnExpiredRobotOfAnotherNamespace(t *testing.T) {
	run(t, "does not take a robot that it never held, when status is lost", func(w *world) {
		w.declare(open).converge().byHand(robotByHand, `PUT /organization/acme/team/owners/members/acme+jenkins {}`)
		guest := w.addTenant("guest", "jenkins")
		guest.Spec.ExpiresAt = "1999-01-01"
		w.apply(guest)
		w.settle().forgetStatus().settle().sleepDays(60).settle()
		assert.Equal(w, []string{"team owners"}, w.heldBy("jenkins"))
	})
	run(t, "is its resource's until that is deleted", func(w *world) {
		w.declare(open)
		guest := w.addTenant("guest", "guest")
		guest.Spec.ExpiresAt = "2000-01-02"
		w.apply(guest)
		token := w.converge().token("guest")
		app := consumer{w: w.awaitExpiry(), name: "app"}
		stored := in[*api.QuayRobot](app, "QuayRobot", "guest")
		assert.Equal(w, api.ReasonConverged, reasonOf(stored))
		assert.Nil(w, in[*corev1.Secret](app, "Secret", guest.Spec.Secret.Name))

		guest.Spec.ExpiresAt = "2000-01-03"
		w.apply(guest)
		assert.Equal(w, token, w.converge().token("guest"))
		assert.NotNil(w, in[*corev1.Secret](app, "Secret", guest.Spec.Secret.Name))

		w.sleepDays(1).converge().remove(stored)
		assert.Nil(w, in[*api.QuayRobot](consumer{w: w.converge(), name: "app"}, "QuayRobot", "guest"))
		assert.Empty(w, w.sleepDays(60).converge().inQuay().Robots)
	})
}

func TestAnExpiryInAReference(t *testing.T) {
	run(t, "ends the robot's Secret and its copies", func(w *world) {
		w.byHand(createByHand, robotByHand).declare("mode: Reference\nquayRobots: [{name: jenkins, secret: {name: push}, shareWith: {}, " + tomorrow + "}]")
		dev := w.consumer("dev").asks("robot: jenkins")
		w.converge().requireDelivered("push", "jenkins")
		require.NotNil(w, dev.secret())
		assert.Nil(w, w.awaitExpiry().secret("push"))
		assert.Nil(w, dev.secret())
	})
}

func TestAMoveEndsTheFederationsOfTheFormerNamespace(t *testing.T) {
	const robot = viaCentral + "quayRobots: [{name: ci, %s}]"
	run(t, "and a revert brings them back", func(w *world) {
		w.assign(namespace, "").declare(fmt.Sprintf(robot, `federations: [{issuer: "https://id.example.test", subject: shop}]`)).converge()
		require.Equal(w, api.ReasonConverged, reasonOf(w.assign("next", "").consumer("next").claims(fmt.Sprintf(robot, ""))))
		assert.Empty(w, w.heldBy("ci"))
		assert.Equal(w, []string{"subject shop"}, w.assign(namespace, "").settle().converge().heldBy("ci"))
	})
	t.Run("if Quay has any", func(t *testing.T) {
		options := specs.Database()
		options.AbsentRoutes = []string{"federation"}
		inWorld(t, options, func(w *world) {
			w.assign(namespace, "").declare(fmt.Sprintf(robot, "")).converge()
			assert.Equal(w, api.ReasonConverged, reasonOf(w.assign("next", "").consumer("next").claims(fmt.Sprintf(robot, ""))))
		})
	})
}
