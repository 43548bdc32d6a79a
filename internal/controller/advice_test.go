package controller_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const threeScopes = "org:admin repo:admin user:admin"

func (w *world) withToken(user, scopes string) *world {
	w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.IssueToken(user, strings.Fields(scopes)...))
	return w
}

func (w *world) withPassword(user, password string) *world {
	w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyUser, user, connection.KeyPassword, password)
	return w
}

// requireQuiet requires resyncs to write nothing to Kubernetes, whatever they try in Quay.
func (w *world) requireQuiet() *world {
	w.Helper()
	for range 3 {
		time.Sleep(resyncPeriod)
		w.forgetRequests().round()
		require.Empty(w, w.writes, w.ready().Message)
	}
	return w
}

func TestTheMessageNamesTheCause(t *testing.T) {
	const (
		items = "quayRobots: [{name: ci}]\nquayRepositories: [{name: web, perms: [{name: ci, type: robot}]}]"
		quota = "quayQuota: {limit: 1Gi}"
	)
	with := func(flag string, on bool) quaytest.Options {
		return quaytest.Options{Features: map[string]bool{flag: on}}
	}
	token := func(user, scopes string) func(*world) { return func(w *world) { w.withToken(user, scopes) } }
	later := func(spec string, change func(*world)) func(*world) {
		return func(w *world) { change(w.declare(spec).converge()) }
	}
	for name, c := range map[string]struct {
		quay               quaytest.Options
		setUp              func(*world)
		spec               string
		reason, says, omit string
		transient          bool
	}{
		"no user scope": {
			setUp: token("admin", "org:admin repo:admin"), reason: api.ReasonForbidden, says: "is valid at .*, but lacks the scope user:admin"},
		"a dead token": {
			setUp: func(w *world) { w.quay.RevokeToken(w.quay.AdminToken()) }, reason: api.ReasonInvalidCredentials, says: "does not accept the credentials"},
		"user:read does not create": {
			quay: with("RESTRICTED_USERS", true), setUp: token("admin", "org:admin repo:admin user:read"),
			reason: api.ReasonForbidden, says: "lacks the scope user:admin", omit: "RESTRICTED"},
		"user:read does not read a robot's grants": {
			setUp: later(items, token("admin", "org:admin repo:admin user:read")), spec: items,
			reason: api.ReasonForbidden, says: "GET /api/v1/organization/acme/robots/ci/permissions.*scope user:admin", omit: "repo:admin"},
		"no repo:admin": {
			setUp: token("admin", "org:admin user:admin"), spec: items,
			reason: api.ReasonForbidden, says: `PUT /api/v1/repository/acme/web/permissions/user/acme\+ci.*scope repo:admin`, omit: "user:admin"},
		"no super:user": {
			setUp: token("admin", threeScopes), spec: quota, reason: api.ReasonForbidden, says: "SUPER_USERS.*scope super:user", omit: "org:admin"},
		"a restricted user": {
			quay: with("RESTRICTED_USERS", true), setUp: token("other", ""), spec: items,
			reason: api.ReasonForbidden, says: `FEATURE_RESTRICTED_USERS is on, so user "other".*RESTRICTED_USERS_WHITELIST`, omit: "org:admin"},
		"only superusers create": {
			quay: with("SUPERUSERS_ORG_CREATION_ONLY", true), setUp: func(w *world) { w.withPassword("other", quaytest.Password("other")) },
			reason: api.ReasonForbidden, says: "FEATURE_SUPERUSERS_ORG_CREATION_ONLY is on", omit: "org:admin"},
		"quotas cannot be edited": {
			quay: with("EDIT_QUOTA", false), spec: quota, reason: api.ReasonUnsupported, says: "needs FEATURE_EDIT_QUOTA", omit: "QUOTA_MANAGEMENT"},
		"there are no superusers": {
			quay: with("SUPER_USERS", false), spec: quota, reason: api.ReasonUnsupported, says: "needs FEATURE_SUPER_USERS", omit: "QUOTA_MANAGEMENT"},
		"a flag is on in a Quay that is too old": {
			quay:  quaytest.Options{Version: quaytest.Version314, Features: map[string]bool{"IMMUTABLE_TAGS": true}},
			setUp: later("{}", func(*world) {}), spec: "quayImmutability: [{tagPattern: v.*}]",
			reason: api.ReasonUnsupported, says: "needs Quay 3.17 or later.*upgrade Quay", omit: "turn it on"},
		"the plan's limit": {
			quay: with("BILLING", true), spec: items, reason: api.ReasonPartiallyApplied, says: `repository "web": .*plan's limit of private repositories`, omit: "correct the spec"},
		"read-only mode, for a new organization": {
			setUp: func(w *world) { w.quay.SetReadOnly(true) }, spec: items,
			reason: api.ReasonQuayUnavailable, transient: true, says: "read-only mode", omit: "quayHost"},
		"read-only mode, for new items": {
			setUp: later("{}", func(w *world) { w.quay.SetReadOnly(true) }), spec: items,
			reason: api.ReasonQuayUnavailable, transient: true, says: "^Quay at .* is in read-only mode", omit: "quayHost"},
		"an unverified user": {
			setUp:  func(w *world) { w.withPassword("bob", quaytest.Password("bob")).quay.Unverify("bob") },
			reason: api.ReasonInvalidCredentials, says: "must first verify the account's e-mail address", omit: "token"},
		"an OIDC user who came by browser": {
			quay: quaytest.Options{Authentication: quaytest.OIDC}, setUp: func(w *world) { w.withPassword("bob", quaytest.Password("bob")).quay.SignInByBrowser("bob") },
			reason: api.ReasonInvalidCredentials, says: "a password cannot work for this user.*use a token"},
		"a password that the OIDC provider refuses": {
			quay: quaytest.Options{Authentication: quaytest.OIDC}, setUp: func(w *world) { w.withPassword("bob", "wrong-one") },
			reason: api.ReasonQuayUnavailable, transient: true, says: "under OIDC this is also how Quay refuses a password", omit: "wrong-one"},
		"a deleted name": {
			quay: quaytest.Options{ReservesDeletedNames: true}, setUp: func(w *world) { w.byHand(createByHand, "DELETE /organization/acme") }, spec: items,
			reason: api.ReasonQuayUnavailable, transient: true, says: `organization "acme": Quay reserves the name .* until it has purged`, omit: "quayOrgName"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, c.quay, func(w *world) {
				if c.setUp != nil {
					c.setUp(w)
				}
				w.declare("\n" + c.spec).round()
				message := w.requireReason(c.reason).ready().Message
				require.Regexp(w, c.says, message)
				require.NotContains(w, message, "{")
				if c.omit != "" {
					require.NotContains(w, message, c.omit)
				}
				require.Equal(w, c.transient, w.org().Status.Condition(api.ConditionReconciling).Type != "")
				w.requireQuiet()
			})
		})
	}
}

func TestADeletedOrganizationComesBackOnceQuayHasPurgedIt(t *testing.T) {
	inWorld(t, quaytest.Options{ReservesDeletedNames: true}, func(w *world) {
		w.remove(w.declare("quayRobots: [{name: ci}]").converge().org())
		require.Positive(w, w.settle().declare("quayRobots: [{name: ci}]").round(), "it retries")
		w.quay.CollectGarbage()
		require.Equal(w, api.OwnershipCreated, w.converge().org().Status.Ownership)
	})
}

func TestAConnectionSaysThatItCannotSetItsDefaultQuota(t *testing.T) {
	run(t, "without super:user", func(w *world) {
		w.withToken("admin", threeScopes).connect("defaultQuota: {limit: 1Gi}")
		w.settle().requireVerdict(kstatus.FailedStatus, w.central())
		ready := w.central().Status.Condition(api.ConditionReady)
		require.Equal(w, api.ReasonForbidden, ready.Reason)
		require.Regexp(w, "^spec.defaultQuota: .*scope super:user", ready.Message)

		w.connect("")
		w.settle().requireVerdict(kstatus.CurrentStatus, w.central())
	})
}

func TestAConflictNamesTheHolderOfASecret(t *testing.T) {
	const wanted = "quayRobots: [{name: ci, secret: {name: pull}}]"
	other := func(spec string) *api.QuayOrganization {
		org := specs.Organization("first", spec)
		org.Namespace, org.Spec.QuaySecret = namespace, &api.LocalReference{Name: "quay"}
		return org
	}
	deliver := func(w *world, org *api.QuayOrganization) {
		w.apply(org)
		_, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, "first"))
		require.NoError(w, err)
	}
	for says, setUp := range map[string]func(*world){
		`is held by QuayOrganization shop/first, for its robot "ci"`: func(w *world) { deliver(w, other(wanted)) },
		`is held by ExternalSecret "vault"`: func(w *world) {
			secret := &corev1.Secret{ObjectMeta: named("pull")}
			secret.OwnerReferences = []metav1.OwnerReference{{Kind: "ExternalSecret", Name: "vault", UID: w.secret("quay").UID, Controller: new(true)}}
			w.add(secret)
		},
		"exists and is not this resource's": func(w *world) { w.setSecret("pull") },
	} {
		run(t, says, func(w *world) {
			setUp(w)
			require.Equal(w, `robot "ci": Secret "pull" `+says+", so it is left alone; choose another name", w.declare(wanted).settle().requireReason(api.ReasonConflict).ready().Message)
		})
	}
}

func TestSeveralFailuresAreAShortList(t *testing.T) {
	run(t, "each cause and each piece of advice stands once", func(w *world) {
		w.quay.Inject(quaytest.Fault{Method: http.MethodPut, Path: orgPath + "/robots/*", Kind: quaytest.FailBefore, Status: 400, Times: quaytest.Always})
		message := w.declare("quayTeams: [{name: devs, members: " + numbered(60, "nobody%d") + "}]\nquayRobots: " + numbered(20, "{name: robot%d}")).settle().ready().Message
		require.Regexp(w, `^(member "nobody\d+" of team "devs"(, )?){10} and 50 more: Quay knows no such user; correct the name, or have the user sign in once\. `+
			`(robot "robot\d+": Quay refused to add it \(PUT /api/v1/organization/acme/robots/robot\d+: HTTP 400: [^)]+\)\. ){5}And 15 more; correct the spec$`, message)
		require.Equal(w, `80 problems, which the Ready condition lists; the first is with member "nobody0" of team "devs"`, w.org().Status.Condition(api.ConditionStalled).Message)
	})
	run(t, "a single one also stands in Stalled, which kstatus shows", func(w *world) {
		w.declare("quayTeams: [{name: devs, members: [nobody]}]").settle()
		require.Equal(w, w.ready().Message, w.org().Status.Condition(api.ConditionStalled).Message)
	})
	run(t, "of reads that fail alike, the same one is named each time", func(w *world) {
		spec := "quayRepositories: " + numbered(20, "{name: repo%d, prune: []}")
		w.declare(spec).converge().withToken("admin", "org:admin user:admin").settle().requireReason(api.ReasonForbidden).requireQuiet()
	})
}

func TestASuspendedResourceClaimsOnlyTheSpecThatWasCompared(t *testing.T) {
	const spec = "suspend: %t\nquayTeams: [{name: devs%s}]"
	for name, c := range map[string]struct{ before, after string }{
		"a member is removed":      {", members: [alice, bob]", ", members: [alice]"},
		"the members become exact": {"", ", members: []"},
		"a fault is corrected":     {", members: [nobody]", ", members: [alice]"},
	} {
		for _, together := range []bool{true, false} {
			run(t, fmt.Sprint(name, ", together: ", together), func(w *world) {
				conditions := w.declare(fmt.Sprintf(spec, false, c.before)).settle().org().Status.Conditions
				if !together {
					w.restart()
					require.Equal(w, conditions, w.declare(fmt.Sprintf(spec, true, c.before)).settle().requireIdle().org().Status.Conditions)
				}
				w.declare(fmt.Sprintf(spec, true, c.after)).settle().requireReason(api.ReasonSuspended).requireIdle()
				require.Equal(w, metav1.ConditionFalse, w.ready().Status)
				require.NotContains(w, w.ready().Message, "matches")
				w.requireVerdict(kstatus.InProgressStatus, w.org())
				w.declare(fmt.Sprintf(spec, false, c.after)).converge()
			})
		}
	}
}

func TestACaptchaIsNamedWithItsSetting(t *testing.T) {
	inWorld(t, specs.Database(), func(w *world) {
		w.relay = func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodPost {
				return w.quay.RoundTrip(request)
			}
			body := strings.NewReader(`{"message": "Are you a bot? If not, please revalidate the captcha."}`)
			return &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(body)}, nil
		}
		assert.Contains(w, w.declare("{}").settle().requireReason(api.ReasonForbidden).ready().Message, "RECAPTCHA_WHITELISTED_USERS")
	})
}
