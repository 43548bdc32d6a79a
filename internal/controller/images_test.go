package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// web returns a spec with the repository web, which has these fields, and a robot for its mirror.
func web(fields string) string {
	return mirrorRobot + "quayRepositories: [{name: web, " + fields + "}]\n"
}

// mirrorOf returns the field of a mirror whose source, as fillWithImages sets it up, has latest, stable, v.1 and v.2.
func mirrorOf(fields string) string {
	return "mirror: {source: quay.io/one/ubi, robot: sync, " + fields + "}"
}

var (
	mirrorLatest = web(mirrorOf("tags: [latest]"))
	mirrorBoth   = web(mirrorOf("tags: [latest, stable]"))
	mirrorPaused = web(mirrorOf("tags: [latest], enabled: false"))
)

const keepFive = "quayPrune: [{method: tags, value: 5}]\n"

func (w *world) tags() []string { return w.inQuay().Repositories["web"].Tags }

// push makes a tag newer than any before it, by Quay's whole seconds.
func (w *world) push(tag string) *world {
	w.Helper()
	time.Sleep(time.Second)
	require.NoError(w, w.quay.Push("admin", orgName, "web", tag))
	return w
}

// requireHarmless checks that a change waits, and that Quay's workers delete nothing meanwhile.
func (w *world) requireHarmless() *world {
	w.Helper()
	before := w.tags()
	w.settle().requireReason(api.ReasonApprovalRequired).runWorkers().elapse(time.Hour).settle().requireIdle()
	require.Equal(w, before, w.runWorkers().requireReason(api.ReasonApprovalRequired).tags())
	return w
}

func TestWhatHasQuayDeleteTagsWaitsForApproval(t *testing.T) {
	const (
		allButStable = "prune: [{method: date, value: 1w, tagPattern: ^v, tagPatternMatches: false}]"
		onlyPR       = "quayPrune: [{method: date, value: 1w, tagPattern: ^pr-}]\n"
		syncWrites   = "perms: [{name: sync, type: robot, role: write}], "
		frozen       = "repoState: READ_ONLY, prune: [{method: tags, value: 1}]"
	)
	for name, c := range map[string]struct{ before, after, says string }{
		"a new policy":                    {web(""), web("") + keepFive, `prune policy "keep 5"`},
		"a new policy of a repository":    {web(""), web("prune: [{method: tags, value: 5}]"), `prune policy "keep 5" of repository "web"`},
		"a lost tagPatternMatches":        {web(allButStable), web(strings.Replace(allButStable, ", tagPatternMatches: false", "", 1)), "matching ^v"},
		"a lost pattern":                  {web("") + onlyPR, web("") + "quayPrune: [{method: date, value: 1w}]", "older than 1w"},
		"a lost pattern, with more time":  {web("") + onlyPR, web("") + "quayPrune: [{method: date, value: 2w}]", "older than 2w"},
		"1s for 1w":                       {web("") + onlyPR, web("") + strings.Replace(onlyPR, "1w", "1s", 1), "older than 1s"},
		"a lower count":                   {web("") + "quayPrune: [{method: tags, value: 50}]", web("") + keepFive, "keep 5"},
		"a new mirror":                    {web(""), mirrorLatest, `mirror of repository "web"`},
		"the same under maxRemovals: 0":   {web(syncWrites) + limit(0), web(syncWrites+mirrorOf("tags: [latest]")) + limit(0), `mirror of repository "web"`},
		"a lost enabled: false":           {mirrorPaused, mirrorLatest, `mirror of repository "web"`},
		"a mirror's tags cut short":       {mirrorBoth, mirrorLatest, "not among latest of"},
		"a mirror's other source":         {web(mirrorOf("tags: ['*']")), strings.Replace(web(mirrorOf("tags: ['*']")), "one", "two", 1), "quay.io/two/ubi"},
		"a paused mirror under a policy":  {mirrorPaused + keepFive, web("") + keepFive, "lets the organization's prune policies"},
		"a state that the pruner reaches": {web("repoState: READ_ONLY") + keepFive, web("repoState: NORMAL") + keepFive, "repoState NORMAL"},
		"the end of a shelter":            {web(frozen) + onlyPR, web(frozen), `lets Quay apply the prune policies of repository "web"`},
	} {
		run(t, name, func(w *world) {
			before := w.declare(c.before).converge().fillWithImages().sleepDays(8).converge().runWorkers().tags()
			assert.Contains(w, w.declare(c.after).requireHarmless().ready().Message, c.says)
			assert.Equal(w, before, w.declare(c.before).converge().runWorkers().tags(), "a revert needs no approval")

			w.declare(c.after).settle().approve().converge()
			for name := range 5 {
				require.NoError(w, w.quay.PushTag(orgName, "web", fmt.Sprint("pr-new", name)))
				before = append(before, fmt.Sprint("pr-new", name))
			}
			assert.NotSubset(w, w.elapse(time.Minute).runWorkers().tags(), before, "once approved, it does delete")
		})
		run(t, name+", but not without images", func(w *world) { w.declare(c.before).converge().declare(c.after).converge() })
	}
}

func TestAPolicyWhoseRemovalWaitsReachesNoMoreThanBefore(t *testing.T) {
	const archive = "quayRepositories: [{name: archive, repoState: READ_ONLY, prune: [{method: tags, value: 1}]}"
	for name, after := range map[string]string{"a mirror goes too": ", {name: web}]", "a mirrored repository goes too": "]"} {
		run(t, name, func(w *world) {
			before := w.declare(mirrorRobot + keepFive + archive + ", {name: web, " + mirrorOf("tags: [latest], enabled: false") + "}]").converge().fillWithImages().tags()
			assert.Equal(w, before, w.declare(mirrorRobot+archive+after).requireHarmless().tags())
		})
	}
}

func TestNoEditWakesAPolicyThatQuayPassesOver(t *testing.T) {
	const onlyPR = "quayPrune: [{method: date, value: 1w, tagPattern: ^pr-}]\n"
	frozen := web("repoState: READ_ONLY")
	sheltering := func(w *world) *world {
		w.declare(web("") + onlyPR).converge().byHand(`POST /repository/acme/web/autoprunepolicy/ {"method":"number_of_tags","value":1}`)
		return w.declare(frozen + onlyPR).converge().fillWithImages().converge()
	}
	run(t, "one that was made by hand", func(w *world) { sheltering(w).declare(frozen).requireHarmless() })
	run(t, "nor between a policy and the one that replaces it", func(w *world) {
		before := sheltering(w).tags()
		w.quay.Inject(quaytest.Fault{Method: http.MethodPost, Path: orgPath + "/autoprunepolicy/", Status: http.StatusInternalServerError})
		assert.Equal(w, before, w.declare(frozen+strings.Replace(onlyPR, "1w", "2w", 1)).rounds().runWorkers().tags())
	})
	run(t, "a mirror that is cut off with the policy keeps its shelter for the revert", func(w *world) {
		before := w.declare(mirrorPaused + keepFive).converge().fillWithImages().tags()
		w.declare(web("")).requireHarmless()
		assert.Equal(w, before, w.declare(web("")+keepFive).requireHarmless().tags())
	})
}

func TestAMirrorIsNotNarrowedAgainOnceTheWiderOneHasSynced(t *testing.T) {
	run(t, "without approval", func(w *world) {
		w.declare(mirrorLatest).converge().fillWithImages().runWorkers().converge()
		time.Sleep(time.Second)
		require.Equal(w, []string{"latest", "stable"}, w.declare(mirrorBoth).converge().askForSyncs().runWorkers().tags())
		w.declare(mirrorLatest).requireHarmless()
	})
}

func TestWhatIsProvablyMilderGoesThrough(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"a higher count":            {web("") + keepFive, web("") + "quayPrune: [{method: tags, value: 50}]"},
		"a higher age":              {web("prune: [{method: date, value: 1w, tagPattern: ^v}]"), web("prune: [{method: date, value: 8d, tagPattern: ^v}]")},
		"no policy":                 {web("") + keepFive, web("")},
		"a mirror's other settings": {mirrorLatest, web(mirrorOf("tags: [latest], interval: 1h"))},
		"a mirror that is off":      {web(""), mirrorPaused},
		"a pause":                   {mirrorLatest, mirrorPaused},
		"no mirror":                 {mirrorLatest, web("")},
		"no mirror and no spec":     {mirrorBoth + "quayPrune: [{method: tags, value: 1}]", mirrorRobot + "quayPrune: [{method: tags, value: 1}]"},
		"a longer expiration":       {web("") + "quayTagExpiration: 1w", web("") + "quayTagExpiration: 4w"},
	} {
		run(t, name+", and so does its revert", func(w *world) {
			before := w.declare(c.before).converge().fillWithImages().converge().tags()
			assert.Subset(w, w.declare(c.after).converge().runWorkers().tags(), before)
			assert.Equal(w, before, w.declare(c.before).converge().runWorkers().tags())
		})
	}
}

func TestWhatWasInForceIsRememberedForSevenDays(t *testing.T) {
	for name, c := range map[string]struct{ harsh, mild string }{
		"a prune policy":   {web("") + keepFive, web("")},
		"a paused mirror":  {mirrorLatest, mirrorPaused},
		"a dropped mirror": {mirrorLatest, web("")},
		"an expiration":    {web("") + "quayTagExpiration: 1d", web("") + "quayTagExpiration: 4w"},
	} {
		stopped := func(w *world) *world {
			return w.declare(c.harsh).converge().fillWithImages().declare(c.mild).converge()
		}
		run(t, name+" returns on the last day, after a restart", func(w *world) {
			stopped(w).sleepDays(6).converge().restart()
			w.declare(c.harsh).converge()
		})
		run(t, name+" waits after it", func(w *world) { stopped(w).sleepDays(7).declare(c.harsh).requireHarmless() })
	}
	run(t, "a harsher policy than the remembered one waits", func(w *world) {
		w.declare(web("") + keepFive).converge().fillWithImages().declare(web("")).converge().declare(web("") + "quayPrune: [{method: tags, value: 4}]").requireHarmless()
	})
	run(t, "a policy that only ever waited is not remembered", func(w *world) {
		w.declare(web("")).converge().fillWithImages().declare(web("") + keepFive).requireHarmless().declare(web("")).converge().declare(web("") + keepFive).requireHarmless()
	})
}

func TestAMirrorResumesOnlyIfNothingWasPushedSince(t *testing.T) {
	const normal, mirroring = `PUT /repository/acme/web/changestate {"state":"NORMAL"}`, `PUT /repository/acme/web/changestate {"state":"MIRROR"}`
	for name, stop := range map[string]func(*world){
		"dropped from the spec": func(w *world) { w.declare(web("")).converge() },
		"opened by the spec":    func(w *world) { w.declare(web("repoState: NORMAL")).converge() },
		"opened by hand":        func(w *world) { w.byHand(normal) },
		"stopped by hand":       func(w *world) { w.byHand(`PUT /repository/acme/web/mirror {"is_enabled":false}`, normal) },
	} {
		stopped := func(w *world) *world {
			stop(w.declare(mirrorLatest).converge().fillWithImages().converge())
			return w
		}
		run(t, name, func(w *world) {
			repo := stopped(w).declare(mirrorLatest).converge().inQuay().Repositories["web"]
			assert.Equal(w, "MIRROR", repo.State)
			assert.True(w, repo.Mirror.Enabled)
		})
		run(t, name+", with a push", func(w *world) {
			stopped(w).push("mine").declare(mirrorLatest).requireHarmless()
			assert.Equal(w, []string{"latest"}, w.approve().converge().runWorkers().tags())
		})
	}
	run(t, "the state alone resumes one that was made by hand", func(w *world) {
		w.declare(web("")).converge().byHand(`POST /repository/acme/web/mirror {"is_enabled":true,"external_reference":"quay.io/one/ubi","robot_username":"acme+sync",`+
			`"sync_interval":60,"sync_start_date":"2000-01-01T00:00:00Z","skopeo_timeout_interval":300,"root_rule":{"rule_kind":"tag_glob_csv","rule_value":["latest"]}}`, normal)
		w.fillWithImages().declare(web("repoState: MIRROR")).requireHarmless().byHand(mirroring).converge()
	})
}

func TestTheRepairOfDriftNeedsNoApproval(t *testing.T) {
	const spec = mirrorRobot + keepFive + `quayTagExpiration: 1d
quayRepositories: [{name: web, mirror: {source: quay.io/one/ubi, robot: sync, tags: [latest]}}, {name: api, prune: [{method: date, value: 2w}]}]`
	for _, edit := range []specs.Edit{
		`DELETE /organization/acme/autoprunepolicy/*`,
		`DELETE /repository/acme/api/autoprunepolicy/*`,
		`PUT /organization/acme/autoprunepolicy/* {"method":"number_of_tags","value":500}`,
		`PUT /organization/acme {"tag_expiration_s":2419200}`,
		`PUT /repository/acme/web/mirror {"is_enabled":false}`,
		`PUT /repository/acme/web/mirror {"external_reference":"quay.io/two/ubi"}`,
		`PUT /repository/acme/web/mirror {"root_rule":{"rule_kind":"tag_glob_csv","rule_value":["*"]}}`,
	} {
		run(t, string(edit), func(w *world) {
			before := w.declare(spec).converge().fillWithImages().converge().inQuay()
			require.NotEqual(w, before, w.byHand(edit).inQuay())
			assert.Equal(w, before, w.converge().inQuay())
		})
	}
}

// imagesOfEachKind are the ways in which a repository is not empty.
var imagesOfEachKind = map[string]func(*world){
	"a tag":                 func(w *world) { w.push("v1") },
	"an image without one":  func(w *world) { require.NoError(w, w.quay.PushByDigest("admin", orgName, "web")) },
	"a tag that is deleted": func(w *world) { w.push("v1").byHand("DELETE /repository/acme/web/tag/v1") },
}

func TestAShorterTagExpirationWaitsBesideAnyImage(t *testing.T) {
	for name, fill := range imagesOfEachKind {
		run(t, name, func(w *world) {
			fill(w.declare(web("")).converge())
			before := w.sleepDays(2).inQuay()
			assert.Equal(w, before, w.declare(web("")+"quayTagExpiration: 1d").requireHarmless().inQuay())
			assert.Equal(w, 24*60*60, w.approve().converge().inQuay().TagExpirationSeconds)
		})
	}
}

func TestNoImageIsDeletedAsEmpty(t *testing.T) {
	for name, fill := range imagesOfEachKind {
		for quay, counts := range map[string]bool{"": true, ", where Quay counts no bytes": false} {
			if !counts && name == "an image without one" {
				continue // Nothing shows it there.
			}
			start := func(w *world) *world {
				w.quay.SetFeature("QUOTA_MANAGEMENT", counts)
				return w
			}
			run(t, name+" in an organization"+quay, func(w *world) {
				fill(start(w).declare(web("")).converge())
				w.remove(w.org())
				w.settle().requireReason(api.ReasonHasImages)
			})
			run(t, name+" in a QuayRepository"+quay, func(w *world) {
				fill(start(w).declare("{}").attach("quayRepositories: [{name: web}]").converge())
				w.remove(find[*api.QuayRepository](w, "acme-web"))
				assert.Contains(w, w.converge().inQuay().Repositories, "web")
				assert.Empty(w, all[*api.QuayRepository](w.store), "the resource goes, so that a revert can bring it back")
			})
			run(t, name+" in an entry of the list"+quay, func(w *world) {
				fill(start(w).declare(web("")).converge())
				assert.Contains(w, w.declare("{}").converge().inQuay().Repositories, "web")
			})
		}
	}
	run(t, "once Quay has collected it, the organization goes", func(w *world) {
		imagesOfEachKind["a tag that is deleted"](w.declare(web("")).converge())
		w.remove(w.org())
		assert.Empty(w, w.settle().sleepDays(15).runWorkers().settle().quay.Organizations())
	})
}

func TestTheLastLookSeesAPushThatTheReplicaLacks(t *testing.T) {
	for name, begin := range map[string]func(*world){
		"a repository's deletion":    func(w *world) { w.declare("{}") },
		"an organization's deletion": func(w *world) { w.remove(w.org()) },
		"a new mirror":               func(w *world) { w.declare(mirrorLatest) },
	} {
		run(t, name, func(w *world) {
			begin(w.declare(web("")).converge())
			w.quay.SetMirrorSource("quay.io/one/ubi", "latest")
			w.quay.SetReplicaLag(true)
			// The organization is read a second time for the last look.
			push := w.quay.Inject(quaytest.Fault{Method: http.MethodGet, Path: orgPath, Nth: 2, Before: func(quaytest.Request) {
				assert.NoError(w, w.quay.Push("admin", orgName, "web", "mine"))
			}})
			assert.Equal(w, []string{"mine"}, w.settle().runWorkers().tags())
			assert.Equal(w, 1, push.Hits())
		})
	}
}

func TestARunningSyncIsLeftToFinish(t *testing.T) {
	syncing := func(w *world, spec string) *world {
		w.declare(mirrorLatest).converge().fillWithImages().askForSyncs()
		require.NoError(w, w.quay.BeginSync(orgName, "web"))
		w.declare(spec).rounds()
		assert.NotEqual(w, api.ReasonConverged, w.ready().Reason)
		assert.Contains(w, w.ready().Message, "sync")
		return w
	}
	for name, spec := range map[string]string{"without the mirror": web(""), "in the state NORMAL": web("repoState: NORMAL")} {
		run(t, "before a repository takes pushes "+name, func(w *world) {
			require.Error(w, syncing(w, spec).quay.Push("admin", orgName, "web", "mine"), "the sync would delete it")
			require.NoError(w, w.quay.FinishSync(orgName, "web"))
			assert.Equal(w, []string{"latest", "mine"}, w.converge().push("mine").runWorkers().tags())
		})
	}
	for name, spec := range map[string]string{"an edit": mirrorBoth, "a pause": mirrorPaused} {
		run(t, "before "+name, func(w *world) {
			require.NoError(w, syncing(w, spec).quay.FinishSync(orgName, "web"))
			before := w.inQuay().Repositories["web"].Mirror
			after := w.converge().inQuay().Repositories["web"].Mirror
			assert.NotEqual(w, before, after)
			assert.Equal(w, "SUCCESS", after.SyncStatus, "an edit during the sync would have left it SYNCING")
		})
	}
	run(t, "but one that Quay has given up on is freed", func(w *world) {
		syncing(w, mirrorBoth).sleepDays(1).rounds().converge().quay.RunMirrors()
		assert.Equal(w, []string{"latest", "stable"}, w.tags())
	})
}
