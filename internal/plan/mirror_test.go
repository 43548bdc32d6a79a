package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const (
	upstream   = "registry.example.test/ubi"
	webMirror  = "mirror of repository web"
	withSecret = ", credentialsSecretRef: {name: first}"
)

// mirrorOf returns a spec in which the robot ci mirrors a tag to web. More of the mirror's fields may follow.
func mirrorOf(tags string, fields ...string) string {
	return robotCI + web("mirror: {source: "+upstream+", robot: ci, tags: ["+tags+"]"+strings.Join(fields, "")+"}")
}

// organizationMirror takes more of the mirror's fields, each after a comma.
func organizationMirror(fields string) string {
	return robotCI + "quayMirror: {type: quay, url: 'https://registry.example.test', namespace: upstream, robot: ci" + fields + "}\n"
}

func mirrored(w *world) {
	w.quay.SetMirrorSource(upstream, "v1", "v2")
	must(w.quay.Do("admin", "POST", "/api/v1/repository/acme/web/mirror/sync-now", ""))
	w.quay.RunMirrors()
}

func syncing(w *world) {
	must(w.quay.Do("admin", "POST", "/api/v1/repository/acme/web/mirror/sync-now", ""))
	require.NoError(w.t, w.quay.BeginSync("acme", "web"))
}

func TestARepositorysMirror(t *testing.T) {
	v1, secret := mirrorOf("v1"), mirrorOf("v1", withSecret)
	changed := func(fields string) lines { return lines{"change " + webMirror + " (" + fields + ")"} }
	checkEdits(t, map[string]edit{
		"a new one": {after: mirrorOf("v1", withSecret, ", startAt: '2030-04-01T00:00:00Z'"), want: lines{
			"add robot ci", "add repository web (private)", "add grant robot/ci of repository web (write) after...", "add " + webMirror + " after repository web, robot ci",
		}},
		"its settings": {
			before: v1, after: mirrorOf("v1, v2", ", interval: 2h, timeout: 10m, verifyTLS: false, unsignedImages: true, proxy: {noProxy: example.test}, enabled: false"),
			want: changed("enabled, interval, timeout, verifyTLS, proxy, unsignedImages, tags"),
		},
		"the order of tags is none":          {before: mirrorOf("v1, v2"), after: mirrorOf("v2, v1")},
		"a start time is sent once":          {before: v1, after: mirrorOf("v1", ", startAt: '2030-04-01T00:00:00Z'"), want: changed("startAt")},
		"new credentials":                    {before: v1, after: secret, want: changed("credentials")},
		"credentials changed by hand":        {before: secret, byHand: mirrorOf("v1", ", credentialsSecretRef: {name: own}"), after: secret, want: changed("credentials")},
		"dropped credentials are cleared":    {before: secret, after: v1, want: changed("credentials")},
		"those set by hand stay":             {before: v1, byHand: secret, after: v1},
		"but follow it to no other registry": {before: v1, byHand: secret, after: strings.Replace(v1, "registry.", "other.", 1), want: changed("source, credentials")},
		"a Secret that is missing": {
			before: v1, after: mirrorOf("v1, v2", ", credentialsSecretRef: {name: missing}"), want: lines{"InvalidSecret: " + webMirror + ": no Secret"},
		},
		"architectures need their feature": {
			before: v1, given: steps{turnedOff("SPARSE_INDEX")}, after: mirrorOf("v1, v2", ", architectures: [amd64]"), want: lines{"Unsupported: " + webMirror + ": architectures..."},
		},
		"a timeout needs a later Quay": {
			quay: quaytest.Options{Version: quaytest.Version314}, before: v1, after: mirrorOf("v1, v2", ", timeout: 10m"), want: append(changed("tags"), "Unsupported: "+webMirror+": timeout needs Quay 3.15..."),
		},
		"a dropped one is switched off": {before: v1, after: robotCI + repoWeb, want: lines{"remove grant robot/ci...", "remove " + webMirror + " (switch off)"}},
		"before the state changes": {before: v1, after: robotCI + web("repoState: READ_ONLY"), want: lines{
			"remove grant robot/ci...", "remove " + webMirror + " (switch off)", "change state of repository web (MIRROR to READ_ONLY) after " + webMirror,
		}},
		"one that Quay has given up on is freed": {
			before: v1, given: steps{func(w *world) { w.now = time.Unix(0, 0) }, syncing, later(week)}, after: v1, want: lines{"add mirror's sync of repository web (the last one never ended) after " + webMirror},
		},
	})
}

func TestWhenAMirrorWaitsForApproval(t *testing.T) {
	const granted = robotCI + "quayRepositories: [{name: web, perms: [{name: acme+ci, role: write}]}]\n"
	const resumed = "change state of repository web (NORMAL to MIRROR)"
	v1, both, off, tag := mirrorOf("v1"), mirrorOf("v1, v2"), mirrorOf("v1", ", enabled: false"), pushed("own")
	noSecret, byState := mirrorOf("v1", ", credentialsSecretRef: {name: missing}"), strings.Replace(granted, "name: web,", "name: web, repoState: MIRROR,", 1)
	noRobot := strings.Replace(v1, robotCI, "", 1)
	added, paused := lines{"waits: add " + webMirror}, request("PUT", "repository/acme/web/changestate", `{"state": "NORMAL"}`)
	checkEdits(t, map[string]edit{
		"a new one over tags":             {before: granted, given: steps{tag}, after: v1, want: added},
		"until it is approved":            {before: granted, given: steps{tag, approved(v1)}, after: v1, want: lines{"add " + webMirror}},
		"a missing Secret is no approval": {before: granted, given: steps{tag, applied(noSecret)}, after: mirrorOf("v1", withSecret), want: added},
		"nor is a missing robot":          {before: repoWeb, given: steps{tag, applied(noRobot)}, after: v1, want: lines{"add robot ci", "add grant robot/ci...", added[0]}},
		"not one that is off":             {before: granted, given: steps{tag}, after: off, want: lines{"add " + webMirror}},
		"until it is switched on":         {before: granted, given: steps{tag, applied(off)}, after: v1, want: lines{"waits: change " + webMirror + " (enabled)"}},
		"fewer tags hold up all its edit": {
			before: both, given: steps{mirrored}, after: mirrorOf("v1", ", interval: 2h"), want: lines{"waits: change " + webMirror + " (interval, tags)"},
		},
		"not their revert": {before: both, given: steps{mirrored, applied(v1)}, after: both},
		"not the revert of its removal": {
			before: v1, given: steps{mirrored, applied(granted)}, after: v1, want: lines{"change " + webMirror + " (enabled)", resumed + " after " + webMirror},
		},
		"unless someone has pushed": {
			before: v1, given: steps{mirrored, applied(granted), later(time.Minute), tag}, after: v1, want: lines{"waits: change " + webMirror + " (enabled)"},
		},
		"not the repair of drift": {before: v1, given: steps{mirrored, applied(v1), paused}, after: v1, want: lines{resumed + " after " + webMirror}},
		"not after a time of being frozen": {
			before: v1, given: steps{mirrored, applied(v1), fated(webKey, item.FateFrozen), applied(robotCI), later(2 * week), fated(webKey, item.FateUsual), paused}, after: v1, want: lines{resumed + " after..."},
		},
		"a state that resumes one made by hand": {before: granted, byHand: v1, given: steps{paused, tag}, after: byState, want: lines{"waits: " + resumed}},
		"is approved once": {
			before: granted, byHand: v1, given: steps{paused, tag, approved(byState), refusing("PUT", "*/changestate", 400, 1), tried(byState)}, after: byState, want: lines{resumed + " after..."},
		},
		"not a state without a mirror": {before: granted, given: steps{tag}, after: byState, want: lines{resumed + " after..."}},

		"its removal, if its tags would be pruned": {before: keep5 + v1, given: steps{mirrored}, after: keep5 + granted, want: lines{"waits: remove " + webMirror}},
		"also a week later": {
			before: keep5 + v1, given: steps{mirrored, applied(keep5 + granted), later(week), applied(keep5 + granted)}, after: keep5 + granted, want: lines{"waits: remove " + webMirror},
		},
		"not with its repository, which stays shut": {before: keep5 + v1, given: steps{mirrored}, after: keep5 + robotCI, want: lines{
			"remove grant robot/ci...", "remove " + webMirror + " (switch off)", "withheld: repository web...", "unmanaged: repository web...",
		}},
		"also if it was off": {before: keep5 + granted, given: steps{tag, applied(keep5 + off)}, after: keep5 + granted, want: lines{"waits: remove " + webMirror}},
	})
}

func TestTheOrganizationsMirror(t *testing.T) {
	plain, secret := organizationMirror(""), organizationMirror(withSecret)
	harbor, elsewhere := strings.Replace(secret, "type: quay", "type: harbor", 1), strings.Replace(plain, "upstream", "elsewhere", 1)
	copied := pretending(func(in *plan.Input) {
		in.Observed.Repositories["web"] = &model.Repository{
			Repository: quayclient.Repository{Name: "web", State: "ORG_MIRROR", Public: true, HasTags: true},
			Grants:     map[item.Grantee]api.Role{item.GranteeOf("acme", "acme+ci"): api.RoleWrite},
		}
	})
	archived := pretending(func(in *plan.Input) {
		in.Observed.Repositories["web"].Grants[item.GranteeOf("acme", "acme+ci")] = api.RoleRead
	})
	public := organizationMirror(", visibility: public")
	const closed = "change visibility of repository web (public to private)"
	checkEdits(t, map[string]edit{
		"a new one": {after: secret, want: lines{"add robot ci", "add mirror after robot ci, repository"}},
		"its settings": {
			before: plain, after: organizationMirror(", visibility: public, repositories: [app-*], interval: 2h"), want: lines{"change mirror (interval, visibility, repositories) after repository"},
		},
		"another registry": {before: secret, after: strings.Replace(secret, "registry.", "other.", 1), want: lines{"change mirror (url, credentials)"}},
		"another type":     {before: secret, after: harbor, want: lines{"change mirror (type, credentials) after repository"}},
		"that Quay refuses": {
			before: secret, given: steps{refusing("POST", "*/mirror", 400, 1)}, after: harbor, want: lines{"change mirror (type, credentials) after repository", "fails: ..."}, then: lines{},
		},
		"a robot that is missing": {after: strings.Replace(plain, robotCI, "", 1), want: lines{"PartiallyApplied: mirror: there is no robot ci..."}},
		"not beside a repository": {
			before: robotCI, byHand: repoWeb, after: plain, want: lines{"Conflict: mirror: Quay sets up a mirror, or changes its type, only in an organization without repositories..."},
		},
		"after one that goes":      {before: robotCI + repoWeb, after: plain, want: lines{"remove repository web", "add mirror after repository, repository web"}},
		"what it makes is its own": {before: public, given: steps{copied}, after: underRemove + public},
		"its robot can push again after archiving": {
			before: public, given: steps{copied, archived}, after: public, want: lines{"change grant robot/ci..."},
		},
		"its copies follow a new visibility": {
			before: public, given: steps{copied}, after: organizationMirror(", visibility: private"),
			want: lines{closed, "change mirror (visibility) after repository, visibility of repository web"},
		},
		"also the other way, as in a revert": {
			before: plain, given: steps{copied, pretending(func(in *plan.Input) { in.Observed.Repositories["web"].Public = false })}, after: public,
			want: lines{"change visibility of repository web (private to public)", "change mirror (visibility) after repository, visibility of repository web"},
		},
		"and do not stay public without it": {
			before: public, given: steps{copied, approved(robotCI)}, after: robotCI,
			want: lines{closed, "remove mirror after repository, visibility of repository web", "unmanaged: grant robot/ci..."},
		},
		"another source waits": {
			before: plain, given: steps{copied}, after: elsewhere, want: lines{"waits: change mirror (namespace)", "unmanaged: repository web: public"},
		},
		"so does its removal": {before: plain, given: steps{copied}, want: lines{
			"waits: remove mirror", "withheld: robot ci: kept, because deleting it...", "unmanaged: grant robot/ci...", "unmanaged: repository web: public", "unmanaged: robot ci...",
		}},
	})
}

func TestTheSyncAnnotation(t *testing.T) {
	const sync = "mirror's sync of repository web"
	asking := func(repo string) step {
		return desiring(func(d *model.Desired) { d.SyncRequests = map[string]string{repo: "now"} })
	}
	v1, off, whole := mirrorOf("v1"), mirrorOf("v1", ", enabled: false"), organizationMirror("")
	checkEdits(t, map[string]edit{
		"one sync for each value":   {before: v1, given: steps{asking("web")}, after: v1, want: lines{"add " + sync + " (asked for by the annotation) after " + webMirror}},
		"the organization's":        {before: whole, given: steps{asking("")}, after: whole, want: lines{"add mirror's sync (asked for by the annotation) after mirror"}},
		"not one older than status": {before: v1, given: steps{statusLost, asking("web")}, after: v1},
		"not while it is off":       {before: off, given: steps{asking("web")}, after: off, want: lines{"warning: " + sync + ": it waits until the mirror is enabled"}},
		"not while one runs": {
			before: v1, given: steps{syncing, asking("web")}, after: v1, want: lines{"warning: " + sync + ": it waits until the sync that is running has ended"},
		},
	})
	t.Run("nor if one has just begun", func(t *testing.T) {
		w := edit{before: v1, given: steps{asking("web")}}.world(t)
		planned := plan.Build(w.input(v1))
		syncing(w)
		outcome, _ := w.apply(planned)
		assertLines(t, lines{sync + ": it waits until the sync that is running has ended"}, linesOf(outcome.Warnings))
		assert.Empty(t, outcome.Inventory.Items[item.Scope(item.KindSyncRequest, "web")].Sent)
	})
}

func TestAProxyCache(t *testing.T) {
	cache := func(fields string) string { return "quayProxyCache: {registry: registry.example.test" + fields + "}\n" }
	plain, secret := cache(""), cache(withSecret)
	immutable := pretending(func(in *plan.Input) {
		in.Observed.Repositories["web"].HasTags, in.Observed.Immutability = true, []quayclient.ImmutabilityPolicy{{TagPattern: "stable"}}
	})
	checkEdits(t, map[string]edit{
		"a new one":                {after: secret, want: lines{"add proxy cache (registry.example.test)"}},
		"its settings":             {before: plain, after: cache(", insecure: true, expiration: 2d"), want: lines{"change proxy cache (insecure, expiration) after repository"}},
		"its credentials":          {before: plain, after: secret, want: lines{"change proxy cache (credentials) after repository"}},
		"a Secret that is missing": {before: secret, after: cache(", credentialsSecretRef: {name: missing}"), want: lines{"InvalidSecret: proxy cache: no Secret"}},
		"a dropped one":            {before: plain, want: lines{"remove proxy cache"}},
		"just after a restore": {
			before: secret + repoWeb, given: steps{statusLost, restored}, after: secret + repoWeb, want: lines{"warning: proxy cache: its credentials are sent again ten minutes after a restore"},
		},
		"its removal waits for immutable tags, and keeps their policy": {
			before: plain + repoWeb, given: steps{immutable, func(w *world) {
				w.managed.Items[item.Key{Kind: api.KindImmutabilityPolicy, Name: "stable"}] = inventory.Record{}
			}}, after: repoWeb,
			want: lines{"waits: remove proxy cache", "withheld: immutability policy stable: kept until the proxy cache is as the spec says...", "warning: immutability policy stable..."},
		},
		"beside immutable tags": {
			before: plain + repoWeb, given: steps{immutable}, after: secret + repoWeb, want: lines{"Conflict: proxy cache: to change its credentials, the cache must be created again..."},
		},
	})
}

func TestWhichCredentialsACacheIsPutBackWith(t *testing.T) {
	cache := func(registry, secret string) string {
		return "quayProxyCache: {registry: " + registry + ".example.test, expiration: 2d, credentialsSecretRef: {name: " + secret + "}}"
	}
	for name, c := range map[string]struct{ after, username string }{
		"those that it had":                 {cache("other", "first"), "first"},
		"new ones for the same registry":    {cache("registry", "second"), "second"},
		"not new ones for another registry": {cache("other", "second"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := edit{before: cache("registry", "first"), given: steps{refusing("POST", "*/proxycache", 400, 1), tried(c.after)}}.world(t)
			acme, _ := w.quay.Snapshot("acme")
			require.NotNil(t, acme.ProxyCache)
			assert.Equal(t, []string{"registry.example.test", c.username}, []string{acme.ProxyCache.Registry, acme.ProxyCache.Username})
		})
	}
}
