package plan_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	underRemove  = "unmanagedAccess: Remove\n"
	allWait      = "safeguards: {maxRemovals: 0}\n"
	keepNoRobots = "safeguards: {keepRobotsFor: 0}\n"
	robotCI      = "quayRobots: [{name: ci}]\n"
	teamDevs     = "quayTeams: [{name: devs}]\n"
	repoWeb      = "quayRepositories: [{name: web}]\n"
	webForDevs   = "quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]\n"
	// baseline starts the part of a spec that stands for the baseline of its connection.
	baseline = "\n# baseline\n"

	week = 7 * 24 * time.Hour
)

var (
	// noon lies far ahead, since the client goes by the real clock to tell whether a sync has run out.
	noon                   = time.Date(2130, time.March, 1, 12, 0, 0, 0, time.UTC)
	ciKey, devsKey, webKey = item.Robot("ci"), item.Team("devs"), item.Repository("web")
)

// edit is a change of the spec, and all that comes of it.
type edit struct {
	quay quaytest.Options
	// The organization is brought to the spec before. Then someone adds the items of byHand, and the steps of given follow.
	before, byHand, after string
	given                 steps
	// want is what the plan for after says, and then what goes wrong in applying it. A line may end in "...".
	want lines
	// then holds the changes of the next plan. It is not looked at after a failure, unless it is set.
	then lines
}

type (
	lines []string
	step  func(*world)
	steps []step
)

func checkEdits(t *testing.T, cases map[string]edit) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := c.world(t)
			planned := plan.Build(w.input(c.after))
			said, unmade := sayings(t, planned), []string(nil)
			if w.pretences == nil {
				_, unmade = w.apply(planned)
			}
			assertLines(t, c.want, append(said, unmade...))
			if w.pretences == nil && (unmade == nil || c.then != nil) {
				assertLines(t, c.then, linesOf(plan.Build(w.input(c.after)).Changes))
			}
		})
	}
}

// world returns the state just before the spec after.
func (c edit) world(t *testing.T) *world {
	t.Helper()
	if c.quay.Features == nil {
		c.quay.Features = specs.Database().Features
	}
	w := newWorld(t, c.quay)
	for _, step := range slices.Concat(steps{applied(c.before), byHand(c.byHand)}, c.given) {
		step(w)
	}
	return w
}

func (c edit) input(t *testing.T) plan.Input {
	t.Helper()
	return c.world(t).input(c.after)
}

// sayings has a line for each change and finding. What waits for approval is listed as status lists it.
func sayings(t *testing.T, planned *plan.Plan) (said []string) {
	t.Helper()
	for _, change := range planned.Changes {
		said = append(said, strings.TrimSuffix(change.String()+" after "+strings.Join(linesOf(change.Needs), ", "), " after "))
	}
	withheld := slices.DeleteFunc(slices.Clone(planned.Withheld), func(f item.Finding) bool { return f.Detail == "it waits for approval" })
	assert.Equal(t, len(withheld) < len(planned.Withheld), planned.Admission.Problem() != nil, "what waits has a code, and the other way round")
	add := func(label string, texts ...string) {
		for _, text := range texts {
			said = append(said, label+": "+text)
		}
	}
	add("waits", linesOf(planned.Unapplied().Waiting)...)
	for _, failure := range slices.Concat(planned.Refusals, planned.Problems) {
		add(failure.Reason, failure.Error())
	}
	for _, fault := range planned.Unknown {
		add("unknown", fault.Key.String())
	}
	add("withheld", linesOf(withheld)...)
	add("warning", linesOf(planned.Warnings)...)
	add("unmanaged", linesOf(planned.Unmanaged)...)
	return said
}

// assertLines ignores the quotes around names.
func assertLines(t *testing.T, want lines, said []string) {
	t.Helper()
	var got lines
	for i, line := range said {
		line = strings.ReplaceAll(line, `"`, "")
		if i < len(want) && strings.HasSuffix(want[i], "...") && strings.HasPrefix(line, strings.TrimSuffix(want[i], "...")) {
			line = want[i]
		}
		got = append(got, line)
	}
	assert.Equal(t, strings.Join(want, "\n"), strings.Join(got, "\n"))
}

func linesOf[T fmt.Stringer](items []T) (lines []string) {
	for _, item := range items {
		lines = append(lines, item.String())
	}
	return lines
}

// desiredOf returns what the spec of the organization acme declares. A Secret holds its own name, unless that is "missing".
func desiredOf(t *testing.T, spec string) *model.Desired {
	t.Helper()
	canonical := func(org *api.QuayOrganization) api.Contents {
		declared, faults := org.Canonical()
		require.Empty(t, faults)
		return declared.Contents
	}
	spec, imposed, connected := strings.Cut(spec, baseline)
	org := specs.Organization("acme", spec)
	d := &model.Desired{
		Name: "acme", Namespace: "shop", Contents: canonical(org), Baseline: canonical(specs.Organization("acme", imposed)),
		RemoveUnmanaged: org.Spec.UnmanagedAccess == api.UnmanagedRemove, Safeguards: org.Spec.Safeguards.Stricter(nil),
		Sources: map[item.Key]string{}, Fates: map[item.Key]item.Fate{}, WriteOnly: map[item.Key]model.WriteOnly{},
	}
	if connected {
		d.Connection.Name, d.QuayTeams = "main", append(d.QuayTeams, d.Baseline.QuayTeams...)
	}
	item.EachDeclared(&d.Contents, func(declared item.Declared) {
		if name := declared.Value.Secret.Name; name == "missing" {
			d.WriteOnly[declared.Key] = model.WriteOnly{Problem: problem.Stall(api.ReasonInvalidSecret, "no Secret")}
		} else if value := declared.Value.Literal + name; value != "" {
			d.WriteOnly[declared.Key] = model.WriteOnly{Username: name, Value: value, Fingerprint: item.Digest(value)}
		}
	})
	return d
}

// throughStatus returns an inventory as the next reconcile reads it.
func throughStatus(managed inventory.Inventory) inventory.Inventory {
	var status api.QuayOrganizationStatus
	managed.Store(&status)
	return inventory.Load(status.DeepCopy())
}

// applied is a reconcile in which no change fails.
func applied(spec string) step {
	return func(w *world) {
		_, unmade := w.apply(plan.Build(w.input(spec)))
		require.Empty(w.t, unmade)
	}
}

// tried is a reconcile in which a change fails. Quay then works again.
func tried(spec string) step {
	return func(w *world) {
		_, unmade := w.apply(plan.Build(w.input(spec)))
		require.NotEmpty(w.t, unmade)
		w.quay.ClearFaults()
	}
}

// byHand makes what a spec declares, leaves no record of it, and removes nothing.
func byHand(spec string) step {
	return func(w *world) {
		person := &world{t: w.t, quay: w.quay, client: w.client, now: w.now}
		planned := plan.Build(person.input(spec))
		planned.Changes = slices.DeleteFunc(planned.Changes, func(change *action.Change) bool { return change.Verb == item.Remove })
		_, unmade := person.apply(planned)
		require.Empty(w.t, unmade)
	}
}

// request is a change by hand that no spec can describe. Its path follows /api/v1/.
func request(method, path, body string) step {
	return func(w *world) { must(w.quay.Do("admin", method, "/api/v1/"+path, body)) }
}

func inQuay(act func(*quaytest.Quay) error) step {
	return func(w *world) { require.NoError(w.t, act(w.quay)) }
}

// pushed puts a tag in the repository web.
func pushed(tag string) step {
	return inQuay(func(q *quaytest.Quay) error { return q.PushTag("acme", "web", tag) })
}

func turnedOff(feature string) step { return func(w *world) { w.quay.SetFeature(feature, false) } }

// refusing has Quay answer the next requests of a kind with a status.
func refusing(method, path string, status, times int) step {
	return func(w *world) {
		w.quay.Inject(quaytest.Fault{Method: method, Path: path, Kind: quaytest.FailBefore, Status: status, Times: times})
	}
}

// stale has Quay always give the same answer to a read, as a replica of its database may.
func stale(pathEnd, body string) step {
	return func(w *world) {
		w.connectThrough(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet || !strings.HasSuffix(r.URL.Path, pathEnd) {
				return w.quay.RoundTrip(r)
			}
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
		})
	}
}

func later(by time.Duration) step { return func(w *world) { w.now = w.now.Add(by) } }

func statusLost(w *world) { w.managed = inventory.New() }

func desiring(desire func(*model.Desired)) step {
	return func(w *world) { w.desires = append(w.desires, desire) }
}

// pretending also keeps the plan from being applied.
func pretending(pretence func(*plan.Input)) step {
	return func(w *world) { w.pretences = append(w.pretences, pretence) }
}

func fated(key item.Key, fate item.Fate) step {
	return desiring(func(d *model.Desired) { d.Fates[key] = fate })
}

func attached(key item.Key, source string) step {
	return desiring(func(d *model.Desired) { d.Sources[key] = source })
}

// approved sets the annotation to the code that the plan for a spec shows.
func approved(spec string) step {
	return func(w *world) {
		code := plan.Build(w.input(spec)).Admission.Code
		require.NotEmpty(w.t, code)
		desiring(func(d *model.Desired) { d.Approval = code })(w)
	}
}

func restored(w *world) { w.managed.RestoredAt = metav1.NewTime(w.now) }
