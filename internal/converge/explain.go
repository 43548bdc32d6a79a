package converge

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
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
	case quayclient.CauseNoUserScope:
		return problem.Stall(api.ReasonForbidden, "the token is valid at %s, but lacks the scope user:admin", host).Advise(newToken)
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

const newToken = "generate one with the scopes org:admin, repo:admin and user:admin"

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
	switch {
	case errors.Is(err, quayclient.ErrUnauthorized):
		return problem.Stall(api.ReasonInvalidCredentials, "Quay at %s does not accept the credentials (%v)", host, err).Advise(problem.RenewToken)
	case isReply && errors.Is(err, quayclient.ErrForbidden):
		return problem.Stall(api.ReasonForbidden, "Quay refused (%v)", err).Advise(scopeAdvice[reply.Scope()])
	case untrusted:
		return problem.Retry("cannot trust Quay at %s (%v)", host, err).Advise(problem.TrustCA)
	default:
		return problem.Retry("no usable answer from Quay at %s (%v)", host, err).Advise(problem.CheckHost)
	}
}

// explain turns a change's failure into a problem of its item.
func (a *applier) explain(change *plan.Change, err error) *problem.Problem {
	_, isProblem := errors.AsType[*problem.Problem](err)
	switch feature := item.FeatureOf(change.Key); {
	case feature != nil && errors.Is(err, quayclient.ErrNoRoute):
		return feature.Unsupported(a.seen.Observed.Config)
	case change.Stage == plan.StageCreate && errors.Is(err, quayclient.ErrAlreadyExists):
		return problem.Stall(api.ReasonAlreadyExists, "the name was taken while the operator was creating it")
	case errors.Is(err, quayclient.ErrAlreadyExists) && change.Key.Kind != api.KindUser, errors.Is(err, quayclient.ErrNotFound):
		return problem.Retry("Quay changed while the operator was at work (%v); it reads the organization again", err)
	case errors.Is(err, quayclient.ErrSyncInProgress):
		return problem.Retry("it waits until the mirror's running sync has ended").Advise("the operator makes the change then")
	case errors.Is(err, quayclient.ErrUnknownUser) && change.Verb == item.Add:
		return noSuchUser
	case isProblem, quayclient.CauseOf(err) != "", slices.ContainsFunc(notAboutTheInput, func(kind error) bool { return errors.Is(err, kind) }):
		return Explain(err, a.conn)
	case change.Stage == plan.StageCreate:
		return problem.Stall(api.ReasonInvalidSpec, "Quay refused to create it (%v)", err).Advise("check quayOrgName and quayOrgEmail")
	default:
		return problem.Stall(api.ReasonPartiallyApplied, "Quay refused to %s it (%v)", change.Verb, err).Advise("correct the spec")
	}
}

var notAboutTheInput = []error{
	quayclient.ErrUnauthorized, quayclient.ErrForbidden, quayclient.ErrNoRoute, quayclient.ErrRateLimited, quayclient.ErrUnavailable,
}

// isRefusal tells Quay's no, which will stand for a while, from a mishap.
func isRefusal(err error, explained *problem.Problem) bool {
	cause := quayclient.CauseOf(err)
	return !explained.Transient || cause == quayclient.CauseReadOnly || cause == quayclient.CauseNameReserved
}

// whyNotCreated replaces Quay's 403 to the creation of an organization, which is the same for three causes, with the one that holds.
func whyNotCreated(ctx context.Context, conn *connection.Connection, refusal error) error {
	conn.FollowSuperuser()
	profile, err := conn.Profile(ctx)
	if err != nil {
		return refusal
	}
	conn.Forget()
	switch user, flags := profile.User, profile.Config.Features; {
	case !user.UserAdmin:
		return problem.Stall(api.ReasonForbidden, "the token lacks the scope user:admin, so it cannot create an organization").Advise(newToken)
	case user.SuperUser:
		return refusal
	case flags["SUPERUSERS_ORG_CREATION_ONLY"]:
		return problem.Stall(api.ReasonForbidden, "FEATURE_SUPERUSERS_ORG_CREATION_ONLY is on, so user %q may not create an organization", user.Username).
			Advise(problem.BeSuperuser + "; or have one create it, add this user to its owners, and set adoptionPolicy: Adopt")
	case flags["RESTRICTED_USERS"]:
		return problem.Stall(api.ReasonForbidden, "FEATURE_RESTRICTED_USERS is on, so user %q may not create an organization", user.Username).
			Advise("add the user to Quay's RESTRICTED_USERS_WHITELIST, or sign in as a superuser, whose token needs the scope super:user")
	default:
		return refusal
	}
}
