package controller_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const revocable = `connectionRef: {name: central}
quayRobots: [{name: ci, secret: {name: ci}}, {name: old}, {name: other, federations: [{issuer: "https://id.example.test", subject: main}]}]
quayTeams: [{name: devs, role: creator, members: [alice, bob]}, {name: gone}, {name: others, members: [carol]}]
quayApplications: [{name: portal}]
quayRepositories:
- {name: web, visibility: public, perms: [{name: devs, type: team, role: write}, {name: old, type: robot}, {name: alice, role: write}]}
- {name: other, prune: [{method: tags, value: 5}], perms: [{name: others, type: team}, {name: other, type: robot}, {name: carol}]}
`

// revocation is an edit of revocable, and how Quay shows that it has landed.
type revocation struct {
	from, to string
	landed   func(quaytest.Organization) bool
}

var revocations = map[string]revocation{
	"a member":       {from: "[alice, bob]", to: "[alice]", landed: func(o quaytest.Organization) bool { return !slices.Contains(o.Teams["devs"].Members, "bob") }},
	"a team's role":  {from: "role: creator", to: "role: member", landed: func(o quaytest.Organization) bool { return o.Teams["devs"].Role == "member" }},
	"a team":         {from: " {name: gone},", to: "", landed: func(o quaytest.Organization) bool { return !slices.Contains(names(o.Teams), "gone") }},
	"a team's grant": {from: "type: team, role: write", to: "type: team", landed: func(o quaytest.Organization) bool { return o.Repositories["web"].TeamGrants["devs"] == "read" }},
	"a user's grant": {from: ", {name: alice, role: write}", to: "", landed: func(o quaytest.Organization) bool { return o.Repositories["web"].UserGrants["alice"] == "" }},
	"a robot's":      {from: ", {name: old, type: robot}", to: "", landed: func(o quaytest.Organization) bool { return o.Repositories["web"].UserGrants["acme+old"] == "" }},
	"public access":  {from: "visibility: public", to: "visibility: private", landed: func(o quaytest.Organization) bool { return !o.Repositories["web"].Public }},
}

const revocableRules = "allow: [PublicRepositories, AdminAccess, OutboundConnections]"

// churns are edits that take nothing back. Each gets the spec in force, and a number that it has not had before.
var churns = map[string]func(w *world, spec string, n int64){
	"none": func(*world, string, int64) {},
	"the organization": func(w *world, spec string, n int64) {
		w.declare(fmt.Sprintf("%squayOrgEmail: shop%d@example.test", spec, n))
	},
	"an attachment": func(w *world, _ string, n int64) {
		w.attach(fmt.Sprintf(`quayTeams: [{name: busy, description: "%d"}]`, n))
	},
	"new attachments": func(w *world, _ string, n int64) { w.attach(fmt.Sprintf(`quayTeams: [{name: busy%d}]`, n)) },
	"the connection":  func(w *world, _ string, _ int64) { w.connect(revocableRules) },
}

var (
	unrelatedPaths = []string{
		"*/other/autoprunepolicy/*", "*/other/permissions/*", "*/team/others/*", "*/robots/other/*", "*/applications*", "*/prototypes", "*logs",
		repositoryList, orgPath + "/robots", orgPath + "/members", orgPath + "/collaborators",
	}
	lastingFaults = []quaytest.FaultKind{quaytest.ServerError, quaytest.HTMLPage, quaytest.CutOff, quaytest.DropBefore, quaytest.Forbidden}
)

func oneKeyOf[V any](t *rapid.T, choices map[string]V) string {
	return rapid.SampledFrom(slices.Sorted(maps.Keys(choices))).Draw(t, "choice")
}

func TestARevocationLandsUnderAnyChurnAndBesideAnyUnrelatedFault(t *testing.T) {
	check(t, func(t *rapid.T) func(*world) {
		chosen := rapid.SliceOfNDistinct(rapid.SampledFrom(names(revocations)), 1, -1, rapid.ID).Draw(t, "revocations")
		churn, every := oneKeyOf(t, churns), rapid.Int64Range(1, 5).Draw(t, "requests between edits")
		latency := rapid.SampledFrom([]time.Duration{0, 50 * time.Millisecond, 2 * time.Second}).Draw(t, "latency")
		fault := quaytest.Fault{Path: rapid.SampledFrom(unrelatedPaths).Draw(t, "path"), Kind: rapid.SampledFrom(lastingFaults).Draw(t, "kind"), Times: quaytest.Always}
		return func(w *world) {
			w.Logf("%v, under edits of %s, with %s on %s", chosen, churn, fault.Kind, fault.Path)
			w.connect(revocableRules)
			leaked := w.declare(revocable).attach("quayTeams: [{name: busy}]").converge().token("ci")
			// The same commit adds what the fault may strike.
			spec := strings.NewReplacer("value: 5", "value: 9", "[carol]", "[carol, alice]", "{name: portal}", "{name: portal}, {name: shop}").Replace(revocable)
			for _, name := range chosen {
				spec = strings.Replace(spec, revocations[name].from, revocations[name].to, 1)
			}
			var requests atomic.Int64
			w.quay.Inject(quaytest.Fault{Times: quaytest.Always, Before: func(quaytest.Request) {
				if n := requests.Add(1); n%every == 0 {
					_ = w.edit(func() { churns[churn](w, spec, n) })
				}
			}})
			w.quay.Inject(fault)
			w.quay.SetLatency(latency)
			w.declare(spec).annotate(w.org(), api.RotateAnnotation, "ci").reconcile()

			for _, name := range chosen {
				assert.True(w, revocations[name].landed(w.inQuay()), "%s: %s", name, w.ready().Message)
			}
			assert.NotEqual(w, leaked, w.token("ci"))
			w.requireDelivered("ci", "ci")
		}
	})
}

// standing is what two ways to the same spec must agree on.
type standing struct {
	Quay                         quaytest.Organization
	Inventory, Secrets           []string
	Reason                       string
	Warnings, Unmanaged, Pending []string
	Mirrors                      []api.MirrorStatus
}

func (w *world) standing() standing {
	status := w.org().Status
	now := standing{
		Quay: w.inQuay(), Secrets: names(w.secretData()), Reason: w.ready().Reason,
		Warnings: status.Warnings, Unmanaged: status.Unmanaged, Pending: status.PendingChanges, Mirrors: status.Mirrors,
	}
	for key := range inventory.Load(&status).Items {
		now.Inventory = append(now.Inventory, key.String())
	}
	slices.Sort(now.Inventory)
	return now
}

// The judge is a second world, whose Quay has no fault.
func TestAFailedReadIsNeverReadyAndCostsNothing(t *testing.T) {
	check(t, func(t *rapid.T) func(*world) {
		first, second := delivering(t), delivering(t)
		choice, kind := rapid.IntRange(0, 1<<20).Draw(t, "read"), rapid.SampledFrom(lastingFaults).Draw(t, "kind")
		second.Spec.UnmanagedAccess = rapid.SampledFrom([]api.UnmanagedAccess{api.UnmanagedReport, api.UnmanagedRemove}).Draw(t, "access")
		return func(w *world) {
			sound := newWorld(w.T, specs.Database())
			for _, each := range []*world{w, sound} {
				each.addAccounts("builder").use(first).rounds().use(second).restart()
			}
			sound.forgetRequests().reconcile()
			reads := sound.quay.Requests().For(orgName)
			reads = reads[:slices.IndexFunc(append(slices.Clone(reads), quaytest.Request{Method: http.MethodPut}), quaytest.Request.IsWrite)]
			path := strings.TrimPrefix(slices.Sorted(slices.Values(reads.Strings()))[choice%len(reads)], "GET ")
			w.Logf("%s on %s", kind, path)

			fault := w.quay.Inject(quaytest.Fault{Method: http.MethodGet, Path: path, Kind: kind, Times: quaytest.Always})
			w.reconcile()
			require.Positive(w, fault.Hits())
			if !strings.HasSuffix(path, "logs") {
				assert.NotEqual(w, api.ReasonConverged, w.ready().Reason)
			}
			fault.Remove()
			for _, each := range []*world{w, sound} {
				each.rounds().elapse(time.Minute).rounds()
			}
			assert.Equal(w, sound.standing(), w.standing())
			if w.ready().Reason == api.ReasonConverged {
				assert.Empty(w, w.org().Status.PendingChanges, "nothing is withheld")
				w.requireIdle()
			}
		}
	})
}

// editOf draws a spec that keeps some of the repositories of an earlier one, and maybe all else.
func editOf(t *rapid.T, earlier *api.QuayOrganization) *api.QuayOrganization {
	next, other := earlier.DeepCopy(), delivering(t)
	spec := &next.Spec
	for _, take := range []func(){
		func() { spec.QuayTeams = other.Spec.QuayTeams },
		func() { spec.QuayRobots = other.Spec.QuayRobots },
		func() { spec.QuayDefaultPerms = other.Spec.QuayDefaultPerms },
		func() { spec.QuayRepositoryPerms = other.Spec.QuayRepositoryPerms },
		func() { spec.QuayPrune, spec.QuayProxyCache = other.Spec.QuayPrune, other.Spec.QuayProxyCache },
		func() { spec.QuayRepositories = spec.QuayRepositories[:len(spec.QuayRepositories)/2] },
		func() { spec.UnmanagedAccess = api.UnmanagedRemove },
	} {
		if rapid.IntRange(0, 3).Draw(t, "edited") == 2 {
			take()
		}
	}
	spec.Mode = rapid.SampledFrom([]api.Mode{"", "", "", api.ModePlan}).Draw(t, "mode")
	return next
}

// The judge is a second world, in which each edit comes with the reconcile annotation.
func TestAnEditThatSkipsReadsEndsAsOneThatReadsEverything(t *testing.T) {
	var skipped atomic.Int64
	t.Cleanup(func() {
		assert.Greater(t, skipped.Load(), int64(*seeds), "enough reads are skipped for this to prove something")
	})
	check(t, func(t *rapid.T) func(*world) {
		steps := []*api.QuayOrganization{delivering(t)}
		if len(steps[0].Spec.QuayRepositories) == 0 {
			t.Skip("there is nothing to skip, so another is drawn")
		}
		for i := range 4 {
			steps = append(steps, editOf(t, steps[i]))
		}
		// An edit of the first item in a list may strike another one in each world.
		byHand := slices.DeleteFunc(specs.RandomEdits(t, orgName), func(edit specs.Edit) bool { return strings.Contains(string(edit), "/*") })
		return func(w *world) {
			thorough := newWorld(w.T, specs.Database())
			for _, each := range []*world{w, thorough} {
				each.addAccounts("builder").use(steps[0]).rounds()
				for _, edit := range byHand {
					_ = edit.Apply(each.quay) // Quay refuses many of them.
				}
				each.rounds().elapse(time.Minute).rounds()
			}
			for i, step := range steps[1:] {
				thorough.annotate(thorough.org(), api.ReconcileAnnotation, fmt.Sprint(i))
				for _, each := range []*world{w, thorough} {
					each.use(step).forgetRequests().reconcile()
				}
				skipped.Add(int64(len(thorough.quay.Requests().Where(readsOneRepository)) - len(w.quay.Requests().Where(readsOneRepository))))
				require.Equal(w, thorough.standing(), w.standing(), "after edit %d: %s", i+1, thorough.ready().Message)
			}
		}
	})
}
