package removal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	week   = 7 * 24 * time.Hour
	source = "registry.example.test/ubi"
)

var (
	noon                  = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)
	ci, devs, web, portal = item.Robot("ci"), item.Team("devs"), item.Repository("web"), item.Application("portal")
	quota                 = item.Key{Kind: api.KindQuota}
	orgMirror, webMirror  = item.Scope(api.KindMirror, ""), item.Scope(api.KindMirror, "web")
)

// input is all that a policy depends on.
type input struct {
	t        *testing.T
	desired  *model.Desired
	observed *model.Observed
	managed  inventory.Inventory
	now      time.Time
}

// A fact is one way in which a case differs from the usual input.
type (
	fact  func(*input)
	facts []fact
)

// given returns an input with an empty spec and inventory, in which Quay holds ci, devs, web and portal, and no image.
func given(t *testing.T, facts ...fact) *input {
	t.Helper()
	in := &input{
		t: t, desired: &model.Desired{Name: "acme", Fates: map[item.Key]item.Fate{}},
		observed: model.NewObserved("admin", quayclient.Config{Version: "3.18.0"}).OnceCreated(""), managed: inventory.New(), now: noon,
	}
	in.observed.TagExpirationSeconds = int64(2 * week / time.Second)
	in.observed.Teams[api.MarkerTeam], in.observed.Teams["devs"] = &model.Team{}, &model.Team{}
	in.observed.Robots["ci"] = &model.Robot{Robot: quayclient.Robot{Name: "ci", Created: noon.Add(-week)}}
	in.observed.Repositories["web"] = &model.Repository{Repository: quayclient.Repository{Name: "web", State: string(api.StateNormal)}}
	in.observed.Applications = []quayclient.Application{{Name: "portal", ClientID: "FIRST"}}
	return in.with(facts...)
}

func (in *input) with(facts ...fact) *input {
	for _, fact := range facts {
		fact(in)
	}
	return in
}

func (in *input) policy() *removal.Policy {
	return removal.New(in.desired, in.observed, in.managed, in.now)
}

func (in *input) web() *model.Repository { return in.observed.Repositories["web"] }

func (in *input) contentsOf(spec string) api.Contents {
	declared, faults := specs.Organization("acme", spec).Canonical()
	require.Empty(in.t, faults)
	return declared.Contents
}

func spec(text string) fact {
	return func(in *input) {
		org := specs.Organization("acme", text).Spec
		in.desired.Contents, in.desired.RemoveUnmanaged, in.desired.Safeguards = in.contentsOf(text), org.UnmanagedAccess == api.UnmanagedRemove, org.Safeguards.Stricter(nil)
	}
}

func baseline(text string) fact {
	return func(in *input) { in.desired.Connection.Name, in.desired.Baseline = "main", in.contentsOf(text) }
}

func managed(keys ...item.Key) fact {
	return func(in *input) {
		for _, key := range keys {
			in.managed.Items[key] = inventory.Record{}
		}
	}
}

func recorded(key item.Key, record inventory.Record) fact {
	return func(in *input) { in.managed.Items[key] = record }
}

func orphaned(key item.Key) fact { return func(in *input) { in.managed.Orphans[key] = true } }

func fated(key item.Key, fate item.Fate) fact {
	return func(in *input) { in.desired.Fates[key] = fate }
}

func later(by time.Duration) fact { return func(in *input) { in.now = in.now.Add(by) } }

func keptUntil(until time.Time) fact { return func(in *input) { in.managed.Kept["ci"] = until } }

// unread has the read of a list fail.
func unread(list item.Key) fact {
	return func(in *input) { in.observed.Unknown[list] = problem.Retry("no answer") }
}

func skipped(list item.Key) fact { return func(in *input) { in.observed.Unknown[list] = nil } }

// The facts from here on are about the repository web.

func tagged(in *input)     { in.web().HasTags, in.web().LastPush = true, 100 }
func restorable(in *input) { in.web().HasRestorableTags = true }
func untagged(in *input)   { in.web().Bytes = 1 }

func inState(state api.RepositoryState) fact {
	return func(in *input) { in.web().State = string(state) }
}

// mirrored gives it a working mirror with the robot ci.
func mirrored(tags ...string) fact {
	return func(in *input) {
		settings := quayclient.MirrorSettings{Enabled: true, Robot: "acme+ci"}
		in.web().State, in.web().Mirror = string(api.StateMirror), &quayclient.RepositoryMirror{MirrorSettings: settings, ExternalReference: source, Tags: tags}
	}
}

func prune(repo, name string) item.Key {
	return item.Key{Kind: api.KindPrunePolicy, Of: repo, Name: name}
}

// prunedBy gives the organization a prune policy in Quay.
func prunedBy(name string) fact {
	return func(in *input) { in.observed.Prune = append(in.observed.Prune, item.PrunePolicyIn(prune("", name))) }
}

func organizationMirrored(in *input) {
	in.observed.Mirror = &quayclient.OrganizationMirror{MirrorSettings: quayclient.MirrorSettings{Robot: "acme+ci"}, RegistryURL: "https://registry.example.test/", Namespace: "upstream"}
}
