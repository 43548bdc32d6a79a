package apply_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestDriftInEachFeatureIsRepaired(t *testing.T) {
	for story, edits := range map[int][]specs.Edit{
		0: {
			`PUT /organization/acme {"email":"other@example.org","tag_expiration_s":0}`, `PUT /superuser/users/acme-dana {"email":"x@example.org"}`,
			`DELETE /organization/acme/team/devs`, `PUT /organization/acme/team/devs {"role":"admin"}`, `DELETE /organization/acme/robots/ci`,
			`POST /organization/acme/robots/ci/federation []`, `DELETE /organization/acme/prototypes/*`, `PUT /organization/acme/prototypes/* {"role":"admin"}`,
			`DELETE /organization/acme/applications/*`, `DELETE /organization/acme/autoprunepolicy/*`, `DELETE /organization/acme/immutabilitypolicy/*`,
			`DELETE /organization/acme/quota/*`, `PUT /organization/acme/quota/* {"limit_bytes":5}`, `DELETE /organization/acme/proxycache`,
			`DELETE /organization/acme/notifications/*`,
			`POST /repository/acme/web/changevisibility {"visibility":"private"}`, `PUT /repository/acme/web/changestate {"state":"NORMAL"}`,
			`PUT /repository/acme/web/permissions/user/carol {"role":"admin"}`, `DELETE /repository/acme/web/notification/*`,
			`DELETE /repository/acme/web/immutabilitypolicy/*`, `POST /repository/acme/web/autoprunepolicy/ {"method":"number_of_tags","value":1}`,
			`PUT /repository/acme/base/ubi/mirror {"is_enabled":false,"external_reference":"quay.io/other"}`,
			`PUT /repository/acme/base/ubi/mirror {"external_registry_username":null,"external_registry_password":null}`,
			`PUT /repository/acme/base/ubi/changestate {"state":"NORMAL"}`, `DELETE /repository/acme/base/ubi`, `DELETE /organization/acme`,
		},
		1: {`DELETE /organization/acme/team/devs/syncing`, `DELETE /organization/acme/team/devs`},
		2: {`DELETE /organization/acme/mirror`, `DELETE /organization/acme/robots/sync`, `PUT /organization/acme/mirror {"external_namespace":"other"}`},
	} {
		story := specs.Stories()[story]
		w := newWorld(t, story.Quay).use(story.Steps("acme")[0])
		w.converge()
		declared := w.declaration(w.org)
		for _, edit := range edits {
			require.NotEmpty(t, w.byHand(edit).converge().changes(), edit)
			require.Empty(t, declared.unmet(factsOf(w.state())), edit)
		}
	}
}

func TestAFeatureThatIsOffOrTooNewIsUnsupportedAndTheRestConverges(t *testing.T) {
	const orgMirror = `quayRobots: [{name: ci}], quayMirror: {type: quay, url: "https://quay.io", namespace: one, robot: ci}`
	off := func(flag string) quaytest.Options { return quaytest.Options{Features: map[string]bool{flag: false}} }
	old := quaytest.Options{Version: quaytest.Version314}
	boastful := quaytest.Options{Version: quaytest.Version314, Features: map[string]bool{"IMMUTABLE_TAGS": true, "ORG_MIRROR": true, "QUOTA_NOTIFICATIONS": true}}
	for i, c := range []struct {
		quay       quaytest.Options
		spec, says string
	}{
		{off("AUTO_PRUNE"), `quayPrune: [{method: tags, value: 5}]`, "FEATURE_AUTO_PRUNE"},
		{off("AUTO_PRUNE"), `quayRepositories: [{name: web, prune: [{method: tags, value: 5}]}]`, "FEATURE_AUTO_PRUNE"},
		{off("QUOTA_MANAGEMENT"), `quayQuota: {limit: 1Gi}`, "FEATURE_QUOTA_MANAGEMENT"},
		{off("SUPERUSERS_FULL_ACCESS"), `quayQuota: {limit: 1Gi, rejectPercent: 90}`, "FEATURE_SUPERUSERS_FULL_ACCESS"},
		{off("QUOTA_NOTIFICATIONS"), mailWhenFull, "FEATURE_QUOTA_NOTIFICATIONS"},
		{off("PROXY_CACHE"), `quayProxyCache: {registry: quay.io}`, "FEATURE_PROXY_CACHE"},
		{off("REPO_MIRROR"), `quayRobots: [{name: ci}], ` + mirrored, "FEATURE_REPO_MIRROR"},
		{off("REPO_MIRROR"), `quayRepositories: [{name: web, repoState: READ_ONLY}]`, "FEATURE_REPO_MIRROR"},
		{off("ORG_MIRROR"), orgMirror, "FEATURE_ORG_MIRROR"},
		{off("IMMUTABLE_TAGS"), `quayImmutability: [{tagPattern: v1}]`, "FEATURE_IMMUTABLE_TAGS"},
		{off("TEAM_SYNCING"), `quayTeams: [{name: devs, sync: {groupDN: cn=one}}]`, "FEATURE_TEAM_SYNCING"},
		{off("CHANGE_TAG_EXPIRATION"), `quayTagExpiration: 1d`, "FEATURE_CHANGE_TAG_EXPIRATION"},
		{off("EXTENDED_REPOSITORY_NAMES"), `quayRepositories: [{name: a/b}]`, "FEATURE_EXTENDED_REPOSITORY_NAMES"},
		{quaytest.Options{}, `quayTagExpiration: 3d`, "0s, 1d, 1w, 2w, 4w"},
		{quaytest.Options{}, `quayTeams: [{name: devs, sync: {groupName: one}}]`, "AUTHENTICATION_TYPE OIDC"},
		{specs.Directory(), `quayUsers: [{username: svc}]`, "AUTHENTICATION_TYPE Database"},
		{quaytest.Options{AbsentRoutes: []string{"federation"}}, `quayRobots: [{name: cd}, {name: ci, federations: [{issuer: "https://a", subject: b}]}]`, "Quay 3.13"},
		{old, orgMirror, "Quay 3.17"},
		{old, `quayImmutability: [{tagPattern: v1}]`, "Quay 3.17"},
		{old, mailWhenFull, "Quay 3.18"},
		{boastful, mailWhenFull, "Quay 3.18"},
		{boastful, orgMirror, "Quay 3.17"},
		{boastful, `quayImmutability: [{tagPattern: v1}]`, "Quay 3.17"},
		{boastful, `quayRepositories: [{name: web, immutability: [{tagPattern: v1}]}]`, "Quay 3.17"},
	} {
		t.Run(fmt.Sprint(i, " ", c.says), func(t *testing.T) {
			w := newWorld(t, c.quay).declare(`{quayApplications: [{name: portal}], ` + c.spec + `}`)
			for _, done := range []run{w.reconcile(), w.requireIdle()} {
				requireProblems(t, done, api.ReasonUnsupported)
				assert.Contains(t, done.problems()[0], c.says)
			}
			assert.Len(t, w.state().Applications, 1)
			w.declare(`{}`).converge()
		})
	}
}

func TestWhatAFeatureLeftBehindGoesOnceItIsOnAgain(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.declare(`quayPrune: [{method: tags, value: 5}]`).converge()
	for _, on := range []bool{false, true} {
		w.quay.SetFeature("AUTO_PRUNE", on)
		w.conn.Forget()
		w.declare(`{}`).converge()
		assert.Equal(t, on, len(w.state().Prune) == 0)
	}
}

func TestWriteOnlyValuesAreSentOnlyWhenTheyChange(t *testing.T) {
	w := newWorld(t, specs.Database()).use(specs.Stories()[0].Steps("acme")[0])
	w.converge()
	first := w.secrets[0]
	first.Data["password"] = append(first.Data["password"], '\n')
	w.requireIdle()

	w.secrets = nil
	missing := w.reconcile()
	requireProblems(t, missing, "SecretMissing: mirror", "SecretMissing: notification", "SecretMissing: notification", "SecretMissing: password", "SecretMissing: proxy cache")
	assert.Empty(t, missing.changes())

	w.secrets = append(w.secrets, first)
	w.requireIdle()
	first.Data["password"] = []byte("another-hush")
	assert.Equal(t, []string{`change proxy cache (credentials)`, `change password of user "acme-dana"`, `change mirror of repository "base/ubi" (credentials)`},
		w.converge().changes())
	assert.Equal(t, "another-hush", w.quay.Users()["acme-dana"].Password)
	assert.Empty(t, w.declaration(w.org).unmet(factsOf(w.state())))
}

func TestCredentialsDoNotFollowAMirrorToAnotherRegistry(t *testing.T) {
	const spec = `{quayRobots: [{name: ci}], quayRepositories: [{name: web, mirror: {source: %s/web, tags: [v1], robot: ci}}]}`
	w := newWorld(t, specs.Database())
	w.declare(fmt.Sprintf(spec, "quay.io")).converge()
	w.byHand(`PUT /repository/acme/web/mirror {"external_registry_username":"me","external_registry_password":"mine"}`).requireIdle()
	w.declare(fmt.Sprintf(spec, "docker.io")).converge()
	assert.Empty(t, w.state().Repositories["web"].Mirror.Password)
}

func TestWhatQuayDoesByItself(t *testing.T) {
	w := newWorld(t, specs.Database()).use(specs.Stories()[0].Steps("acme")[0])
	assert.Equal(t, map[string]string{"base/ubi": "NEVER_RUN"}, w.converge().outcome.Mirrors)
	require.NoError(t, w.quay.SetMirrorStatus("acme", "base/ubi", "FAIL"))
	assert.Equal(t, map[string]string{"base/ubi": "FAIL"}, w.requireIdle().outcome.Mirrors)

	require.NoError(t, w.quay.FailNotification("acme", "web", "pushes", 3))
	assert.Equal(t, []string{`change notification "pushes" of repository "web" (switch on after failed deliveries)`}, w.converge().changes())
}

func TestTheOutcomeHoldsTheCredentialsThatQuayHas(t *testing.T) {
	w := newWorld(t, specs.Database()).declare(`{quayRobots: [{name: ci}], quayApplications: [{name: portal}]}`)
	for _, done := range []run{w.reconcile(), w.byHand(`POST /organization/acme/applications {"name":"portal"}`).requireIdle()} {
		id, secret := w.quay.ApplicationCredentials("acme", "portal")
		assert.Equal(t, id, done.outcome.Applications["portal"].ClientID)
		assert.Equal(t, secret, done.outcome.Applications["portal"].ClientSecret)
		assert.Equal(t, w.quay.RobotTokens("acme"), done.outcome.Tokens)
	}
}

func TestATokenIsRotatedExactlyOnce(t *testing.T) {
	triggers := map[string]func(*world){
		"on request":  func(w *world) { w.org.Annotations = map[string]string{api.RotateAnnotation: "ci@1"} },
		"on schedule": func(w *world) { w.now = w.now.Add(time.Hour) },
	}
	for name, trigger := range triggers {
		for _, kind := range []quaytest.FaultKind{"", quaytest.DropBefore, quaytest.DropAfter} {
			t.Run(name+" "+string(kind), func(t *testing.T) {
				w := newWorld(t, specs.Database()).declare(`quayRobots: [{name: ci, rotateEvery: 1d}, {name: cd}]`)
				w.converge()
				w.now = w.now.Add(23 * time.Hour)
				w.requireIdle()
				old := w.quay.RobotTokens("acme")
				trigger(w)
				w.quay.Inject(quaytest.Fault{Path: "*/regenerate", Kind: kind})
				w.reconcile()

				again := w.converge()
				assert.Equal(t, kind == quaytest.DropBefore, len(again.writes()) == 1)
				assert.NotEqual(t, old["ci"], again.outcome.Tokens["ci"])
				assert.Equal(t, old["cd"], again.outcome.Tokens["cd"])
			})
		}
	}
}

func TestAQuayThatRefusesAQuotasOwnLimitCausesOnlyAWarning(t *testing.T) {
	w := newWorld(t, specs.Database()).declare(`quayQuota: {limit: 1Gi}`)
	w.quay.Inject(quaytest.Fault{Method: "POST", Path: "*/limit", Kind: quaytest.FailBefore, Status: 403, Times: quaytest.Always})
	assert.Regexp(t, "quota: it blocks no push.*FEATURE_SUPERUSERS_FULL_ACCESS", w.converge().warnings())
	assert.Regexp(t, "quota: it blocks no push", w.requireIdle().warnings())
}
