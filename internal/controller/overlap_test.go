package controller_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	withOverlap = "rotateOverlap: 1h, "
	// pastOverlap allows for the rounding of its end.
	pastOverlap = time.Hour + 2*time.Second
	twinsTeam   = "/organization/acme/team/" + api.MarkerTeam + "/members/acme+pull-twin"
)

// robotWith is a spec in which the robot pull has these fields, and each kind of declared access with a role.
func robotWith(fields, role string) string {
	return fmt.Sprintf(`quayRobots: [{name: pull, %s secret: {name: pull}, shareWith: {matchLabels: {quay: enabled}}, federations: [{issuer: "https://id.example.test", subject: %[2]s}]}]
quayTeams: [{name: makers, role: creator, members: [acme+pull]}, {name: others}]
quayDefaultPerms: [{name: pull, type: robot, role: %[2]s}]
quayRepositoryPerms: [{name: pull, type: robot, role: %[2]s, repositories: "a*"}]
quayRepositories: [{name: web, perms: [{name: pull, type: robot, role: %[2]s}]}, {name: api}]
`, fields, role)
}

var overlapping = robotWith(withOverlap, "write")

const withoutRobot = "quayTeams: [{name: makers, role: creator}, {name: others}]\nquayRepositories: [{name: web}, {name: api}]\n"

// login is user:password.
type login string

func (l login) robot() string {
	username, _, _ := strings.Cut(string(l), ":")
	return api.ShortRobotName(username)
}

func (w *world) loginIn(secret *corev1.Secret) login { return login(w.logins(secret)[registryHost]) }
func (w *world) login() login                        { return w.loginIn(w.secret("pull")) }
func (w *world) works(l login) bool {
	return string(l) == orgName+"+"+l.robot()+":"+w.token(l.robot())
}

func (w *world) askForRotation() *world {
	return w.annotate(w.org(), api.RotateAnnotation, fmt.Sprint("pull@", time.Now().UnixNano()))
}

// rotate returns the login from before.
func (w *world) rotate() login {
	w.Helper()
	old := w.login()
	require.NotEqual(w, old, w.askForRotation().converge().login())
	require.True(w, w.works(w.login()))
	return old
}

// heldBy lists all that one account has in Quay.
func (w *world) heldBy(robot string) (access []string) {
	have, username := w.inQuay(), orgName+"+"+robot
	for name, team := range have.Teams {
		if slices.Contains(team.Members, username) && name != api.MarkerTeam {
			access = append(access, "team "+name)
		}
	}
	for name, repo := range have.Repositories {
		if role := repo.UserGrants[username]; role != "" {
			access = append(access, role+" on "+name)
		}
	}
	for _, grant := range have.DefaultPermissions {
		if grant.Name == username {
			access = append(access, grant.Role+" by default")
		} else if grant.Creator == username {
			access = append(access, "gives "+grant.Role+" to "+grant.Name)
		}
	}
	for _, federation := range have.Robots[robot].Federations {
		access = append(access, "subject "+federation.Subject)
	}
	return slices.Sorted(slices.Values(access))
}

func declaredAccess(role string, more ...string) []string {
	return slices.Sorted(slices.Values(append(more, "subject "+role, "team makers", role+" by default", role+" on api", role+" on web")))
}

func (w *world) requireOnBoth(access []string) *world {
	w.Helper()
	require.Equal(w, access, w.heldBy("pull"))
	require.Equal(w, access, w.heldBy("pull-twin"))
	return w
}

// twinned has rotated so often, and the last overlap runs. It returns the login that this leaves working.
func (w *world) twinned(fields string, rotations int) (old login) {
	w.declare(fields + overlapping).converge()
	for range rotations {
		old = w.rotate()
	}
	return old
}

// runWithEitherInUse runs a test during the first overlap, when the twin is in use, and during the second.
func runWithEitherInUse(t *testing.T, name, fields string, test func(w *world, old login)) {
	t.Helper()
	for i, inUse := range []string{"pull-twin", "pull"} {
		run(t, name+"/"+inUse, func(w *world) {
			old := w.twinned(fields, i+1)
			require.Equal(w, inUse, w.login().robot())
			test(w, old)
		})
	}
}

func TestAnOverlap(t *testing.T) {
	runWithEitherInUse(t, "lasts its time, and status shows one robot", "", func(w *world, old login) {
		current, status := w.login(), w.requireOnBoth(declaredAccess("write")).org().Status
		require.Len(w, status.Robots, 1)
		require.Empty(w, slices.Concat(status.Unmanaged, status.Warnings))
		require.True(w, w.elapse(time.Hour-2*time.Second).works(old))
		require.False(w, w.elapse(3*time.Second).works(old))
		require.Equal(w, current, w.converge().login())
		require.True(w, w.works(current))
		require.Zero(w, w.org().Status.Robots[0].Overlap)
		require.NotContains(w, w.events(), "DriftRepaired")
	})
	runWithEitherInUse(t, "ends with the next rotation", "", func(w *world, old login) {
		require.True(w, w.works(w.rotate()))
		require.False(w, w.works(old))
	})
	runWithEitherInUse(t, "ends when the field is dropped, which costs no current login", "", func(w *world, old login) {
		current := w.login()
		w.declare(robotWith("", "write")).reconcile()
		require.False(w, w.works(old))
		require.Equal(w, current, w.declare(overlapping).converge().login())
		require.True(w, w.works(current))
	})
	runWithEitherInUse(t, "is shortened by a shorter value", "", func(w *world, old login) {
		require.False(w, w.declare(robotWith("rotateOverlap: 1m, ", "write")).elapse(time.Minute+time.Second).works(old))
	})
	runWithEitherInUse(t, "after a leak, a rotation without the field ends both logins and the twin", "", func(w *world, old login) {
		require.NoError(w, w.quay.Push("acme+pull-twin", orgName, "made", "v1"))
		require.False(w, w.works(w.declare(robotWith("", "write")).rotate()))
		require.False(w, w.works(old))
		require.Equal(w, []string{"pull"}, names(w.inQuay().Robots))
		require.Equal(w, declaredAccess("write", "admin on made"), w.heldBy("pull"))
	})
	runWithEitherInUse(t, "ends although the status was lost", "", func(w *world, old login) {
		current, org := w.login(), w.org()
		clearStatus(org)
		w.put(org)
		w.restart()
		require.True(w, w.converge().works(old))
		require.False(w, w.elapse(pastOverlap).works(old))
		require.Equal(w, current, w.login())
	})
	runWithEitherInUse(t, "ends although the robot is kept, and a revert brings the current login back", "", func(w *world, old login) {
		current := w.login()
		require.Len(w, w.declare(withoutRobot).converge().requireOnBoth(nil).org().Status.KeptRobots, 1)
		require.False(w, w.elapse(pastOverlap).works(old))
		require.Equal(w, current, w.declare(overlapping).converge().requireOnBoth(declaredAccess("write")).login())
		require.Empty(w, w.declare(withoutRobot).aWeekLater().inQuay().Robots)
	})
	runWithEitherInUse(t, "is not given to the namespace that had a kept robot", "", func(w *world, old login) {
		current := w.login()
		heir := w.declare(withoutRobot).converge().declare(withoutRobot+openToAdoption).addTenant("heir", "pull")
		heir.Spec.RotateOverlap = "1h"
		w.apply(heir)
		require.True(w, w.converge().works(w.loginIn(in[*corev1.Secret](consumer{w: w, name: "app"}, "Secret", "pull"))))
		require.False(w, w.works(old) || w.works(current))
	})
	runWithEitherInUse(t, "ends with an archive, in which neither account writes", "deletionPolicy: Archive\n", func(w *world, old login) {
		w.remove(w.org())
		require.Nil(w, w.settle().org())
		w.requireOnBoth([]string{"read by default", "read on api", "read on web", "subject write", "team makers"})
		require.True(w, w.works(w.login()))
		require.False(w, w.works(old))
	})
	run(t, "follows withdrawn consent, and the other copies get the new login", func(w *world) {
		dev, prod := w.consumer("dev").asks(""), w.consumer("prod").asks("")
		old := w.declare(overlapping).converge().loginIn(dev.secret())
		dev.label("no")
		w.letTimePass(rotationDelay + time.Minute)
		require.Equal(w, "pull-twin", w.login().robot())
		require.Equal(w, w.login(), w.loginIn(prod.secret()))
		require.True(w, w.works(old))
		require.False(w, w.elapse(time.Hour).works(old))
	})
	run(t, "ends although the robot's resource is orphaned", func(w *world) {
		old := w.declare("{}").attach("quayRobots: [{name: pull, rotateOverlap: 1h, secret: {name: pull}}]").converge().login()
		robot := find[*api.QuayRobot](w.annotate(find[*api.QuayRobot](w, "acme-pull"), api.RotateAnnotation, "1").converge(), "acme-pull")
		require.True(w, w.works(old))
		robot.Finalizers = nil
		w.put(robot)
		w.remove(robot)
		require.False(w, w.elapse(pastOverlap).works(old))
		require.True(w, w.works(w.login()))
	})
}

func TestTheAccessOfATwin(t *testing.T) {
	byHand := []specs.Edit{
		`PUT /organization/acme/team/others/members/acme+pull`,
		`POST /organization/acme/prototypes {"role":"read","delegate":{"kind":"team","name":"others"},"activating_user":{"name":"acme+pull"}}`,
	}
	runWithEitherInUse(t, "follows the spec", "", func(w *world, _ login) {
		w.declare(robotWith(withOverlap, "read")).converge().requireOnBoth(declaredAccess("read"))
		w.declare(robotWith(withOverlap, "admin")).converge().requireOnBoth(declaredAccess("admin"))
		w.declare(withoutRobot + "quayRobots: [{name: pull, rotateOverlap: 1h}]").converge().requireOnBoth(nil)
	})
	for _, role := range []string{"read", "admin"} {
		run(t, "follows an edit to "+role+" that comes with the first rotation", func(w *world) {
			w.declare(overlapping).converge().declare(robotWith(withOverlap, role)).askForRotation().reconcile()
			w.requireOnBoth(declaredAccess(role))
		})
	}
	for _, account := range []string{"pull", "pull-twin"} {
		run(t, "is repaired on "+account, func(w *world) {
			w.twinned("", 1)
			w.byHand(specs.Edit(`DELETE /organization/acme/team/makers/members/acme+`+account), specs.Edit(`DELETE /repository/acme/api/permissions/user/acme+`+account),
				specs.Edit(`PUT /repository/acme/web/permissions/user/acme+`+account+` {"role":"admin"}`), specs.Edit(`DELETE /organization/acme/robots/`+account+`/federation`),
				`DELETE /organization/acme/prototypes/*`).converge().requireOnBoth(declaredAccess("write"))
		})
	}
	run(t, "includes what no spec declares, in both directions", func(w *world) {
		w.declare(overlapping).converge().byHand(byHand...).rotate()
		require.NoError(w, w.quay.Push("acme+pull-twin", orgName, "second", "v1"))
		require.NoError(w, w.quay.Push("acme+pull", orgName, "late", "v1"))
		require.Contains(w, w.elapse(resyncPeriod*2).heldBy("pull-twin"), "admin on late", "the old login has created it during the overlap")
		w.rotate()
		w.requireOnBoth(declaredAccess("write", "admin on late", "admin on second", "gives read to others", "team others"))
		require.NotContains(w, fmt.Sprint(w.org().Status.Unmanaged), "twin")
	})
	runWithEitherInUse(t, "loses under Remove what the robot would, and no more", "unmanagedAccess: Remove\n", func(w *world, old login) {
		w.byHand(append(byHand, `PUT /organization/acme/team/others/members/acme+pull-twin`)...).converge().requireOnBoth(declaredAccess("write"))
		require.True(w, w.works(old) && w.works(w.login()))
	})
	for _, path := range []string{"/robots", "/robots/pull", "/robots/pull-twin", "/robots/pull-twin/permissions"} {
		run(t, "is revoked although "+path+" cannot be read", func(w *world) {
			w.twinned("unmanagedAccess: Remove\n", 1)
			current := w.login()
			fault := w.quay.Inject(quaytest.Fault{Method: "GET", Path: orgPath + path, Kind: quaytest.ServerError, Times: 100})
			w.declare("unmanagedAccess: Remove\n" + strings.NewReplacer("members: [acme+pull]", "", "perms: [{name: pull, type: robot, role: write}]", "").Replace(overlapping)).reconcile()
			require.NotContains(w, w.heldBy("pull-twin"), "team makers")
			require.Equal(w, current, w.login())
			fault.Remove()
			require.Equal(w, w.converge().heldBy("pull"), w.heldBy("pull-twin"))
			require.True(w, w.works(current))
		})
	}
	run(t, "leaves a mirror with the robot itself, and resyncs quiet", func(w *world) {
		const spec = "quayRobots: [{name: pull, rotateOverlap: 1h, secret: {name: pull}}]\nquayRepositories: [{name: base, mirror: {source: quay.io/a/b, tags: [a], robot: pull}}]"
		w.declare(spec).converge().rotate()
		require.Equal(w, "acme+pull", w.requireOnBoth([]string{"write on base"}).inQuay().Repositories["base"].Mirror.Robot)
		require.Empty(w, w.org().Status.Unmanaged)
		w.elapse(3 * resyncPeriod).forgetRequests().elapse(2 * resyncPeriod)
		require.NotContains(w, w.quay.Requests().Strings(), "GET "+orgPath+"/robots/pull-twin")
	})
	run(t, "is complete before its login is delivered", func(w *world) {
		old := w.declare(overlapping).converge().login()
		fault := w.quay.Inject(quaytest.Fault{Method: "PUT", Path: "/api/v1/repository/acme/web/permissions/user/*", Kind: quaytest.ServerError, Times: 100})
		w.askForRotation().reconcile()
		require.Equal(w, old, w.login())
		fault.Remove()
		require.Equal(w, "pull-twin", w.converge().requireOnBoth(declaredAccess("write")).login().robot())
	})
}

func TestTheNameOfATwin(t *testing.T) {
	const lookalike = "Second login, kept by the operator, of the robot pull"
	for name, take := range map[string]func(*world){
		"made by hand": func(w *world) {
			w.byHand(`PUT /organization/acme/robots/pull-twin {"description":"` + lookalike + `"}`)
		},
		"declared by another namespace": func(w *world) {
			squatter := w.addTenant("squatter", "pull-twin")
			squatter.Spec.Description = new(lookalike)
			w.apply(squatter)
		},
	} {
		run(t, "is never that of a robot "+name, func(w *world) {
			take(w.declare(open + overlapping).converge())
			token := w.converge().token("pull-twin")
			w.rotate()
			require.Equal(w, "pull-twin2", w.login().robot())
			w.rotate()
			require.Equal(w, token, w.elapse(pastOverlap).token("pull-twin"))
			require.Empty(w, w.heldBy("pull-twin"))
		})
	}
	runWithEitherInUse(t, "gives nobody its token, or access", openToAdoption, func(w *world, old login) {
		w.addTenant("thief", "pull-twin")
		w.declare(openToAdoption + strings.Replace(overlapping, "{name: others}", "{name: others, members: [acme+pull-twin]}", 1)).settle()
		require.Equal(w, api.ReasonConflict, all[*api.QuayRobot](w.store)[0].Status.Condition(api.ConditionReady).Reason)
		require.NotContains(w, w.secretData(), "app/pull")
		require.True(w, w.requireOnBoth(declaredAccess("write")).works(old))
	})
	run(t, "fits beside the longest names", func(w *world) {
		long := strings.Repeat("a", 244) + ".bbbb"
		w.declare(fmt.Sprintf("quayRobots: [{name: %s1, rotateOverlap: 1h, secret: {name: pull}}, {name: %[1]s2, rotateOverlap: 1h, secret: {name: push}}]", long)).converge()
		w.annotate(w.org(), api.RotateAnnotation, long+"1,"+long+"2").converge()
		require.Equal(w, long[:244]+"-twin", w.login().robot())
		require.Equal(w, long[:244]+"-twin2", w.loginIn(w.secret("push")).robot())
		require.True(w, w.works(w.login()) && w.works(w.loginIn(w.secret("push"))))
	})
}

func TestATwinThatIsEditedByHand(t *testing.T) {
	for _, edit := range []specs.Edit{"DELETE /organization/acme/robots/pull-twin", "DELETE " + twinsTeam} {
		run(t, string(edit)+" does not bring the old login back for good", func(w *world) {
			old := w.twinned("", 1)
			require.NotEqual(w, old, w.byHand(edit).converge().login())
			require.False(w, w.elapse(pastOverlap).works(old))
			require.True(w, w.works(w.login()))
		})
	}
	run(t, "goes when its robot was deleted, and is not the twin of the next", func(w *world) {
		w.twinned("", 1)
		require.Equal(w, "pull", w.byHand("DELETE /organization/acme/robots/pull").converge().login().robot())
		require.Empty(w, w.heldBy("pull-twin"))
		require.Equal(w, []string{"pull"}, names(w.aWeekLater().inQuay().Robots))
	})
}

func TestATwinThroughAConnection(t *testing.T) {
	run(t, "needs no Adoption, and goes with an empty organization", func(w *world) {
		w.connect("allow: [CreateRepositories]")
		require.True(w, w.works(w.twinned(viaCentral, 3)))
		w.remove(w.org())
		require.Nil(w, w.settle().org())
		require.Empty(w, w.quay.Organizations())
	})
	for i, inUse := range []string{"pull-twin", "pull"} {
		run(t, "a reference tells from Quay that "+inUse+" is in use, and hands out no twin by its name", func(w *world) {
			w.twinned("", i+1)
			owner, current := w.org(), w.login()
			owner.Finalizers = nil
			w.put(owner)
			w.remove(owner)
			w.remove(w.secret("pull"))
			w.identity.OwnerID, w.identity.UID = "second", "uid-second"
			w.restart()
			w.connect("allow: [Reference]")
			dev := w.consumer("dev").asks("")
			w.declare(viaCentral + reference + overlapping).converge()
			require.Equal(w, []login{current, current}, []login{w.login(), w.loginIn(dev.secret())})
			w.connect("allow: [Reference, Adoption]")
			w.declare(viaCentral + reference + "quayRobots: [{name: pull-twin, secret: {name: loot}}]").reconcile()
			require.Nil(w, w.secret("loot"))
		})
	}
}

func TestTheRequestsOfARotationWithAnOverlap(t *testing.T) {
	inWorld(t, specs.Database(), func(w *world) {
		rotation := func() quaytest.Requests {
			w.converge().forgetRequests().askForRotation().reconcile()
			return w.quay.Requests()
		}
		w.declare(overlapping)
		require.Len(w, rotation().Writes(), 2+len(declaredAccess("write")), "the twin, its access, and the switch")
		second := rotation()
		require.Equal(w, []string{"POST " + orgPath + "/robots/pull/regenerate", "DELETE /api/v1" + twinsTeam}, second.Writes().Strings())
		require.Len(w, second, 17)
	})
}

// TestCrashSweepOfOverlaps stands apart, since a spare token may be renewed twice.
func TestCrashSweepOfOverlaps(t *testing.T) {
	const spec = `quayRobots: [{name: pull, %s secret: {name: pull}, shareWith: {}}]
quayDefaultPerms: [{name: pull, type: robot, role: write}]
quayRepositories: [{name: web}]
`
	steps := []struct {
		change func(*world)
		// inUse is the account in the Secret afterwards. oldWorks is set if the login from before the last rotation then works.
		inUse             string
		rotates, oldWorks bool
	}{
		{change: func(w *world) { w.askForRotation() }, inUse: "pull-twin", rotates: true, oldWorks: true},
		{change: func(*world) { time.Sleep(pastOverlap + resyncPeriod) }, inUse: "pull-twin"},
		{change: func(w *world) { w.askForRotation() }, inUse: "pull", rotates: true, oldWorks: true},
		{change: func(w *world) { w.askForRotation() }, inUse: "pull-twin", rotates: true, oldWorks: true},
		{change: func(w *world) { w.declare(fmt.Sprintf(spec, "")).askForRotation() }, inUse: "pull", rotates: true},
	}
	live := func(w *world, settle func(step int)) {
		dev := w.consumer("dev").asks("")
		logins := []login{w.declare(fmt.Sprintf(spec, withOverlap)).converge().login()}
		for i, step := range steps {
			step.change(w)
			w.restart()
			w.forgetRequests()
			settle(i)
			if step.rotates {
				logins = append(logins, w.login())
			}
			for age, l := range slices.Backward(logins) {
				age = len(logins) - 1 - age
				require.Equal(w, age == 0 || age == 1 && step.oldWorks, w.works(l), "step %d, the login of %d rotations ago", i, age)
			}
			require.Equal(w, step.inUse, w.login().robot(), "step %d", i)
			require.Equal(w, w.login(), w.loginIn(dev.secret()))
			require.Equal(w, []string{"write by default", "write on web"}, w.requireReason(api.ReasonConverged).requireIdle().heldBy(step.inUse))
		}
		require.Equal(w, []string{"pull"}, slices.Collect(maps.Keys(w.inQuay().Robots)))
	}
	points, runs := make([][]point, len(steps)), 0
	inWorld(t, specs.Database(), func(w *world) {
		live(w, func(step int) {
			points[step] = w.settle().points()
			runs = max(runs, len(points[step]))
		})
	})
	for _, what := range []mishap{failBefore, failAfter, crash} {
		t.Run(string(what), func(t *testing.T) {
			t.Parallel()
			for n := range runs {
				run(t, fmt.Sprint(n), func(w *world) {
					live(w, func(step int) {
						if n < len(points[step]) {
							w.Log(step, points[step][n])
							w.settleThrough(what, points[step][n])
						} else {
							w.settle()
						}
					})
				})
			}
		})
	}
}
