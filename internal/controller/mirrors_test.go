package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	mirrorRobot        = "quayRobots: [{name: sync}]\n"
	repositoryMirror   = mirrorRobot + "quayRepositories: [{name: web, mirror: {source: quay.io/a/b, tags: [a, b], robot: sync, %s}}]"
	organizationMirror = mirrorRobot + `quayMirror: {type: quay, url: "https://quay.io", namespace: a, robot: sync, %s}`
)

// mirrorWrites settles, and returns the bodies of the writes that it took.
func (w *world) mirrorWrites() (bodies string) {
	for _, request := range w.forgetRequests().settle().quay.Requests().Writes() {
		bodies += request.Body
	}
	return bodies
}

// syncs settles, and returns the repositories that were asked to sync; the organization's mirror is "acme".
func (w *world) syncs() (asked []string) {
	for _, request := range w.forgetRequests().settle().quay.Requests().Writes() {
		if parent, syncs := strings.CutSuffix(request.Path, "/mirror/sync-now"); syncs && request.Status < 300 {
			asked = append(asked, parent[strings.LastIndex(parent, "/")+1:])
		}
	}
	w.requireReason(api.ReasonConverged).requireIdle()
	return asked
}

func TestAMirrorsStartTimeIsSentOnlyWhenItChanges(t *testing.T) {
	for repo, spec := range map[string]string{"web": repositoryMirror, "": organizationMirror} {
		run(t, "of "+repo, func(w *world) {
			require.Contains(w, w.declare(fmt.Sprintf(spec, "startAt: 2030-01-31T02:00:00Z")).mirrorWrites(), `"sync_start_date":"2030-01-31T02:00:00Z"`)
			require.NoError(w, w.quay.SetMirrorStatus(orgName, repo, "SUCCESS"))
			require.Empty(w, w.mirrorWrites(), "Quay has moved the date")
			require.Empty(w, w.declare(fmt.Sprintf(spec, `startAt: "2030-01-31 03:00+01:00"`)).mirrorWrites(), "it is the same time")
			require.NotContains(w, w.declare(fmt.Sprintf(spec, "startAt: 2030-01-31T02:00:00Z, interval: 1h")).mirrorWrites(), "sync_start_date")

			w.declare(fmt.Sprintf(spec, "startAt: 2031-01-01T00:00:00Z")).quay.Inject(quaytest.Fault{Method: http.MethodPut, Kind: quaytest.FailBefore})
			require.Equal(w, 2, strings.Count(w.mirrorWrites(), `"sync_start_date":"2031-01-01T00:00:00Z"`), "one that failed is sent again")
			require.Empty(w, w.converge().declare(fmt.Sprintf(spec, "")).mirrorWrites())
		})
	}
	run(t, "one without a zone is refused", func(w *world) {
		w.declare(fmt.Sprintf(repositoryMirror, `startAt: "2030-01-31 02:00"`)).settle().requireReason(api.ReasonInvalidSpec)
		require.Regexp(w, `mirror.startAt: .* with a zone`, w.ready().Message)
	})
}

func TestAMirrorsArchitectures(t *testing.T) {
	options := specs.Database()
	options.Features["SPARSE_INDEX"] = true
	inWorld(t, options, func(w *world) {
		for _, step := range [][2]string{
			{"architectures: [arm64, amd64, arm64]", "[amd64 arm64]"}, {"architectures: [s390x]", "[s390x]"}, {"interval: 1h", "[s390x]"}, {"architectures: []", "[]"},
		} {
			mirror := w.declare(fmt.Sprintf(repositoryMirror, step[0])).converge().inQuay().Repositories["web"].Mirror
			require.Equal(w, step[1], fmt.Sprint(mirror.Architectures), step[0])
			require.True(w, mirror.Enabled)
		}
	})
	run(t, "a Quay that cannot filter them gets no mirror", func(w *world) {
		w.declare(fmt.Sprintf(repositoryMirror, "architectures: [amd64]")).settle().requireReason(api.ReasonUnsupported).requireIdle()
		require.Contains(w, w.ready().Message, "FEATURE_SPARSE_INDEX")
		require.Nil(w, w.inQuay().Repositories["web"].Mirror)
		require.NotNil(w, w.declare(fmt.Sprintf(repositoryMirror, "architectures: []")).converge().inQuay().Repositories["web"].Mirror)
	})
}

func TestTheSyncAnnotation(t *testing.T) {
	const mirror = "mirror: {source: quay.io/a/b, tags: [a], robot: sync}"
	three := func(w *world) *world {
		return w.declare(mirrorRobot + "quayRepositories: [{name: web, " + mirror + "}, {name: api, " + mirror + "}, {name: plain}]").
			attach("quayRepositories: [{name: own, " + mirror + "}]").converge()
	}
	for value, want := range map[string][]string{
		"1767225600": {"api", "web"}, "Thu Jan  1 00:00:00 UTC 2026": {"api", "web"}, "@1": {"api", "web"},
		"web": {"web"}, "web@1": {"web"}, "acme/web@1": {"web"}, " api, web @1": {"api", "web"},
	} {
		run(t, value, func(w *world) {
			require.ElementsMatch(w, want, three(w).annotate(w.org(), api.SyncAnnotation, value).syncs())
			require.Empty(w, w.org().Status.Warnings)
			require.NotContains(w, w.events(), "DriftRepaired")
		})
	}
	run(t, "a name that has no mirror in the list is a warning", func(w *world) {
		require.Empty(w, three(w).annotate(w.org(), api.SyncAnnotation, "plain,own,typo@1").syncs())
		require.Len(w, w.org().Status.Warnings, 3)
	})
	run(t, "on a QuayRepository, each value syncs its own mirror once", func(w *world) {
		three(w)
		for _, value := range []string{"web", "2"} {
			require.Equal(w, []string{"own"}, w.annotate(find[*api.QuayRepository](w, "acme-own"), api.SyncAnnotation, value).syncs())
		}
	})
	for repo, spec := range map[string]string{"web": repositoryMirror, "": organizationMirror} {
		run(t, "it waits for a paused or running mirror of "+repo, func(w *world) {
			require.Empty(w, w.declare(fmt.Sprintf(spec, "enabled: false")).annotate(w.org(), api.SyncAnnotation, "1").syncs(), "a new mirror has no request to answer")
			require.Empty(w, w.annotate(w.org(), api.SyncAnnotation, "2").syncs())
			require.Contains(w, w.org().Status.Warnings[0], "until the mirror is enabled")
			require.Len(w, w.declare(fmt.Sprintf(spec, "")).syncs(), 1)

			w.quay.Inject(quaytest.Fault{Path: "*/sync-now", Before: func(quaytest.Request) { _ = w.quay.SetMirrorStatus(orgName, repo, "SYNCING") }})
			w.annotate(w.org(), api.SyncAnnotation, "3").settle()
			require.Contains(w, w.org().Status.Warnings[0], "until the sync that is running has ended")
			require.Empty(w, w.syncs())
			require.NoError(w, w.quay.SetMirrorStatus(orgName, repo, "SUCCESS"))
			require.Len(w, w.syncs(), 1)
			require.Empty(w, w.org().Status.Warnings)
		})
	}
}

func TestAGlobThatNoTagCanMatchIsRefused(t *testing.T) {
	for _, glob := range []string{".*-alpine", "-slim", "library/nginx"} {
		run(t, glob, func(w *world) {
			w.declare(strings.Replace(fmt.Sprintf(repositoryMirror, ""), "[a, b]", fmt.Sprintf("[a, %q]", glob), 1)).settle().requireReason(api.ReasonInvalidSpec)
			require.Contains(w, w.ready().Message, "matches nothing")
		})
	}
}
