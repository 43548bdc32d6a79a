package controller_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// catchUp runs the controllers for at most 40 seconds, until they ask for no retry.
func (w *world) catchUp() *world {
	for n := range 4 {
		retry := w.round()
		if retry == 0 && n > 0 {
			break
		}
		time.Sleep(min(max(retry, time.Second), 10*time.Second))
	}
	return w
}

// runWorkers has each mirror that is on sync, and then the pruner and the garbage collector run.
func (w *world) runWorkers() *world {
	w.Helper()
	w.askForSyncs().quay.RunMirrors()
	require.NoError(w, w.quay.RunPruner(orgName))
	w.quay.CollectGarbage()
	return w
}

// askForSyncs makes the mirrors due without moving the clock, which would age the tags.
func (w *world) askForSyncs() *world {
	for name, repo := range w.inQuay().Repositories {
		if repo.State == string(api.StateMirror) && repo.Mirror != nil && repo.Mirror.Enabled && repo.Mirror.SyncStatus != "SYNCING" {
			w.byHand(specs.Edit("POST /repository/acme/" + name + "/mirror/sync-now"))
		}
	}
	return w
}

// fillWithImages gives every repository, and one that no spec declares, tags on both sides of each age, count and pattern
// that the specs use. What the declared policies and mirrors delete is then gone.
func (w *world) fillWithImages() *world {
	w.quay.SetMirrorSource("quay.io/one/ubi", "latest", "stable", "v.1", "v.2")
	w.quay.SetMirrorSource("quay.io/two/ubi", "latest", "stable", "v.3")
	w.quay.SetMirrorSource("docker.io/ubi", "latest", "v.4")
	require.NoError(w, w.quay.PushByDigest("admin", orgName, "pushed"))
	for age, days := range []time.Duration{80, 17, 3} {
		for name := range w.inQuay().Repositories {
			for _, tag := range []string{"v.", "stable-", "pr-", "build-", "build-x"} {
				require.NoError(w, w.quay.PushTag(orgName, name, fmt.Sprint(tag, age)))
			}
		}
		w.sleepDays(days)
	}
	return w.runWorkers().runWorkers().runWorkers()
}

// estate is what a revert must leave as it was.
type estate struct {
	Quay quaytest.Organization
	// Credentials holds the token of each robot, and the id and secret of each application.
	Credentials map[string]string
	Secrets     map[string]map[string][]byte
	Links       map[string][]string
}

func (w *world) estate() estate {
	have := estate{Quay: w.inQuay(), Credentials: map[string]string{}, Secrets: w.secretData(), Links: map[string][]string{}}
	for _, robot := range w.activeRobots() {
		have.Credentials["robot "+robot] = w.token(robot)
	}
	for _, app := range have.Quay.Applications {
		id, secret := w.quay.ApplicationCredentials(orgName, app.Name)
		have.Credentials["application "+app.Name] = id + ":" + secret
	}
	for _, account := range all[*corev1.ServiceAccount](w.store) {
		have.Links[idOf(account).String()] = slices.Sorted(slices.Values(w.linksOf(account)))
	}
	have.Quay = accessAndImages(have.Quay)
	return have
}

// accessAndImages leaves out the settings, which stay as a slip has set them where the spec omits them.
// It also leaves out what Quay gives the operator's user, admin, for creating a team or a repository.
func accessAndImages(org quaytest.Organization) quaytest.Organization {
	isOperator := func(member string) bool { return member == "admin" }
	left := quaytest.Organization{DefaultPermissions: org.DefaultPermissions, Prune: org.Prune, Teams: map[string]quaytest.Team{}, Repositories: map[string]quaytest.Repository{}}
	for name, team := range org.Teams {
		left.Teams[name] = quaytest.Team{Members: slices.Collect(slices.Values(slices.DeleteFunc(team.Members, isOperator)))}
	}
	for name, repo := range org.Repositories {
		delete(repo.UserGrants, "admin")
		// Up to a default permission's role, a grant comes with a repository, and no spec declares it.
		for _, byDefault := range org.DefaultPermissions {
			grants := map[string]map[string]string{"user": repo.UserGrants, "team": repo.TeamGrants}[byDefault.Kind]
			if roles := []string{"read", "write", "admin"}; slices.Index(roles, grants[byDefault.Name]) <= slices.Index(roles, byDefault.Role) {
				delete(grants, byDefault.Name)
			}
		}
		left.Repositories[name] = quaytest.Repository{
			Tags: repo.Tags, DeletedTags: repo.DeletedTags, UntaggedImages: repo.UntaggedImages, Prune: repo.Prune,
			UserGrants: maps.Collect(maps.All(repo.UserGrants)), TeamGrants: maps.Collect(maps.All(repo.TeamGrants)),
		}
	}
	return left
}

// randomFiles draws what a team keeps in git: an organization with its attachments and copies, and perhaps a connection in a file before it.
func randomFiles(t *rapid.T) (files []commit) {
	org, file := delivering(t), commit{}
	org.Spec.QuaySecret = &api.LocalReference{Name: "quay"}
	org.Spec.UnmanagedAccess = rapid.SampledFrom([]api.UnmanagedAccess{"", api.UnmanagedRemove}).Draw(t, "access")
	for i := range org.Spec.QuayTeams {
		// The operator does not demote its last admin team, so such a spec would not hold even before the slip.
		if team := &org.Spec.QuayTeams[i]; team.Name == api.OwnersTeam {
			team.Role = ""
		}
	}
	if rapid.Bool().Draw(t, "through a connection") {
		central := specs.Connection("central", namespace, "quay")
		central.Spec.Baseline = specs.RandomBaseline(t)
		org.Spec.QuaySecret, org.Spec.ConnectionRef = nil, &api.LocalReference{Name: central.Name}
		files = append(files, commit{central})
	}
	for i := range org.Spec.QuayRobots {
		robot := &org.Spec.QuayRobots[i]
		robot.ShareWith = &metav1.LabelSelector{MatchLabels: map[string]string{"quay": "enabled"}}
		file = append(file, &api.QuayPullSecret{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: robot.Name}, Spec: api.QuayPullSecretSpec{
			OrganizationRef: api.SharingOrganization{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace}, Robot: robot.Name, ServiceAccounts: []string{"default"},
		}})
	}
	if rapid.Bool().Draw(t, "attached") {
		var attachments []api.Attachment
		org, attachments = specs.Split(org)
		for _, attachment := range attachments {
			file = append(file, attachment)
		}
	}
	return append(files, append(commit{org}, file...))
}

// requireRevertible applies a bad commit, lets it stand for up to ten minutes, in which Quay's workers run, and reverts it.
func (w *world) requireRevertible(good, bad commit, duringSyncs bool) {
	before, ready := w.estate(), w.readiness()
	var syncing []string
	if duringSyncs {
		for name := range w.askForSyncs().inQuay().Repositories {
			if w.quay.BeginSync(orgName, name) == nil {
				syncing = append(syncing, name)
			}
		}
	}
	w.sync(good, bad).catchUp()
	for _, name := range syncing {
		require.NoError(w, w.quay.FinishSync(orgName, name))
	}
	time.Sleep(8 * time.Minute)
	w.runWorkers().catchUp().runWorkers().sync(bad, good).catchUp()
	// An attachment that was deleted beside an invalid organization has gone only now, and the next sync applies it again.
	w.sync(good, good).catchUp()
	require.Equal(w, ready, w.runWorkers().readiness(), w.ready().Message)
	after := w.estate()
	// A cut within a repository's name makes another, which stays if a mirror has filled it.
	maps.DeleteFunc(after.Quay.Repositories, func(name string, repo quaytest.Repository) bool {
		_, wasThere := before.Quay.Repositories[name]
		return !wasThere && len(repo.Tags) > 0
	})
	require.Equal(w, before, after)
}

// readiness gives the reason that each resource shows.
func (w *world) readiness() map[string]string {
	reasons := map[string]string{}
	for _, resource := range all[api.Resource](w.store) {
		reasons[idOf(resource).String()] = readyOf(resource).Reason
	}
	return reasons
}

// onboard applies the files for the first time, and lets images arrive.
func (w *world) onboard(files ...commit) {
	w.addAccounts("builder").consumer("dev")
	w.sync(nil, slices.Concat(files...)).catchUp().fillWithImages().catchUp()
	require.Empty(w, w.org().Status.ApprovalCode, "onboarding never waits")
}

// trySlip reports false for a slip that the cluster refuses, or that deletes the organization or the connection.
func (w *world) trySlip(good commit, manifest, slip string, duringSyncs bool) bool {
	bad, valid := w.parse(slip)
	if !valid || !bad.has(good[0]) {
		return false
	}
	defer func() {
		if w.Failed() {
			w.Logf("the slip: %s\n%s", difference(manifest, slip), manifest)
		}
	}()
	w.requireRevertible(good, bad, duringSyncs)
	return true
}

func TestARevertBringsItBack(t *testing.T) {
	t.Run("after one slip of each kind in random files", func(t *testing.T) {
		check(t, func(t *rapid.T) func(*world) {
			files, random := randomFiles(t), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "slips"), 0))
			return func(w *world) {
				w.onboard(files...)
				for _, good := range files {
					manifest := specs.Manifest(random, good...)
					slips := specs.Slips(manifest)
					for _, kind := range slices.Sorted(maps.Keys(slips)) {
						for _, i := range random.Perm(len(slips[kind])) {
							if w.trySlip(good, manifest, slips[kind][i], random.IntN(3) == 0) {
								break
							}
						}
					}
				}
			}
		})
	})
	// Chance seldom hits the few lines that stand between the images and the pruner.
	for kind, slips := range specs.Slips(specs.Fragile) {
		run(t, "after every "+kind+" in a fragile file", func(w *world) {
			good, valid := w.parse(specs.Fragile)
			require.True(w, valid)
			w.onboard(good)
			tried := 0
			for _, slip := range slips {
				if w.trySlip(good, specs.Fragile, slip, false) {
					tried++
				}
			}
			w.Logf("%d of %d slips are applied", tried, len(slips))
			require.Positive(w, tried)
		})
	}
}

// difference shows the line at which a slip leaves its manifest.
func difference(manifest, slip string) string {
	was, is := strings.Split(manifest, "\n"), strings.Split(slip, "\n")
	for i := range is {
		if was[i] != is[i] {
			return fmt.Sprintf("line %d is %q in place of %q, and %d of %d lines are left", i+1, is[i], was[i], len(is), len(was))
		}
	}
	return fmt.Sprintf("it ends with line %d", len(is))
}
