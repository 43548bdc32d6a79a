package observe

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Explain turns a failed read, or a failure that concerns the whole connection, into a problem.
func Explain(err error, conn *connection.Connection) *problem.Problem {
	if failure, ok := errors.AsType[*problem.Problem](err); ok {
		return failure
	}
	if budget.Exceeded(err) {
		return explainLimit(err, conn)
	}
	if errors.Is(err, quayclient.ErrUnauthorized) || errors.Is(err, quayclient.ErrForbidden) {
		conn.Forget()
	}
	explained := explainCause(err, conn.Host)
	if explained == nil {
		explained = explainKind(err, conn.Host)
	}
	if explained.Advice == problem.RenewToken && conn.HasBootstrapToken() {
		explained = problem.Stall(api.ReasonInvalidCredentials, "Quay at %s does not accept the token in %s: it has expired, or a renewal has replaced it (%v)", conn.Host, connection.KeyTokenFile, err).
			Advise(renewBootstrapToken)
	}
	if reply, ok := errors.AsType[*quayclient.APIError](err); ok {
		explained.Reply = fmt.Sprint(conn.Host, " ", reply.Status, " ", reply.Message)
	}
	return explained
}

// explainCause returns nil unless Quay has said more than its status does.
func explainCause(err error, host string) *problem.Problem {
	switch quayclient.CauseOf(err) {
	case quayclient.CauseReadOnly:
		return problem.Retry("Quay at %s is in read-only mode (REGISTRY_STATE), and takes no changes", host).
			Advise("the operator keeps trying, and goes on when Quay's administrators end it")
	case quayclient.CauseNameReserved:
		return problem.Retry("Quay reserves the name of a deleted organization or user until it has purged that").
			Advise("the operator keeps trying; NAMESPACE_GC_GRACE_PERIOD_SECONDS can make the wait long")
	case quayclient.CausePlanLimit:
		return problem.Stall(api.ReasonPartiallyApplied, "the organization has reached its plan's limit of private repositories (HTTP 402)").
			Advise("buy a larger plan, or have fewer private repositories")
	case quayclient.CauseCaptcha:
		return problem.Stall(api.ReasonForbidden, "FEATURE_RECAPTCHA is on, so Quay at %s wants a captcha for a new organization", host).
			Advise("add the operator's user to Quay's RECAPTCHA_WHITELISTED_USERS")
	case quayclient.CauseNoUserScope:
		return problem.Stall(api.ReasonForbidden, "the token is valid at %s, but lacks the scope user:admin", host).Advise(NewToken)
	case quayclient.CauseUnverified:
		return problem.Stall(api.ReasonInvalidCredentials, "Quay at %s accepts the password, but the user must first verify the account's e-mail address", host).
			Advise("follow the link in Quay's verification mail")
	case quayclient.CauseOtherAccount:
		return problem.Stall(api.ReasonInvalidCredentials,
			"a password cannot work for this user at %s: the account was made in another way, such as an OIDC sign-in with a browser (%v)", host, err).
			Advise("use a token of that user instead")
	case quayclient.CauseSignInCrash:
		return problem.Retry("no usable answer from Quay at %s (%v)", host, err).
			Advise("under OIDC this is also how Quay refuses a password, so check that or use a token; otherwise check the registry")
	default:
		return nil
	}
}

const renewBootstrapToken = "it lasts an hour unless Quay's BOOTSTRAP_TOKEN_EXPIRATION says more, and the operator never renews it. " +
	"Renew an expired one from inside Quay's pod, with POST /api/v1/bootstrap/renew, or give the Secret other credentials"

// NewToken is the advice for a token that Quay does not accept.
const NewToken = "generate one with the scopes org:admin, repo:admin and user:admin"

// scopeAdvice says what a request needs. Quay answers alike to a missing role and a missing scope.
var scopeAdvice = map[quayclient.Scope]problem.Advice{
	quayclient.ScopeOrgAdmin:  "the user must be in an admin team of the organization, and a token needs the scope org:admin",
	quayclient.ScopeRepoAdmin: "the user must be in an admin team of the organization, and a token needs the scope repo:admin",
	quayclient.ScopeUserAdmin: "a token needs the scope user:admin for that",
	quayclient.ScopeSuperUser: problem.BeSuperuser,
}

func explainKind(err error, host string) *problem.Problem {
	reply, isReply := errors.AsType[*quayclient.APIError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	server, path, _ := strings.Cut(host, "/")
	switch {
	case errors.Is(err, quayclient.ErrUnauthorized):
		return problem.Stall(api.ReasonInvalidCredentials, "Quay at %s does not accept the credentials (%v)", host, err).Advise(problem.RenewToken)
	case isReply && errors.Is(err, quayclient.ErrForbidden):
		return problem.Stall(api.ReasonForbidden, "Quay refused (%v)", err).Advise(scopeAdvice[reply.Scope()])
	case untrusted:
		return problem.Retry("cannot trust Quay at %s (%v)", host, err).Advise(problem.TrustCA)
	case path != "" && isReply && reply.Status >= http.StatusOK && reply.Status <= http.StatusNotFound:
		return problem.Retry("no usable answer from Quay at %s, whose address ends in the path %q (%v)", server, "/"+path, err).
			Advise("give the address without that path, unless a proxy serves Quay below it")
	default:
		return problem.Retry("no usable answer from Quay at %s (%v)", host, err).Advise(problem.CheckHost)
	}
}

// NotAboutTheInput are the failures that no change to a spec would mend.
var NotAboutTheInput = []error{
	quayclient.ErrUnauthorized, quayclient.ErrForbidden, quayclient.ErrNoRoute, quayclient.ErrRateLimited, quayclient.ErrUnavailable,
}

// MayLackUser reports whether Quay itself has refused the password. After any other failure, such as a proxy's
// page or a lost reply, nothing is known about the user.
func MayLackUser(err error) bool { return quayclient.CauseOf(err) == quayclient.CauseWrongPassword }
