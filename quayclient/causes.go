package quayclient

import (
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Cause narrows down the kind of an error, where that changes what a person has to do.
type Cause string

// The causes, each with the kind of its errors.
const (
	// CauseReadOnly (ErrUnavailable) means that the registry takes no writes for now. The write had no effect.
	CauseReadOnly Cause = "read-only"
	// CausePlanLimit (no kind) means that the organization's paid plan allows no further private repository.
	CausePlanLimit Cause = "plan limit"
	// CauseNameReserved (no kind) means that a deleted organization or user keeps the name until Quay has purged it.
	CauseNameReserved Cause = "name reserved"
	// CauseCaptcha (no kind) means that Quay wants a solved captcha for a new organization.
	CauseCaptcha Cause = "captcha"
	// CauseNoUserScope (ErrForbidden) means that a live token has neither user:read nor user:admin.
	CauseNoUserScope Cause = "no user scope"
	// CauseUnverified (ErrUnauthorized) means that the password is right, and the user's e-mail address is not verified.
	CauseUnverified Cause = "unverified"
	// CauseOtherAccount (ErrUnauthorized) means that the directory accepts the password, and that Quay
	// does not connect it with the account that has the user's e-mail address.
	CauseOtherAccount Cause = "other account"
	// CauseSignInCrash (ErrUnavailable) means a 500 to a sign-in. Under OIDC, that is also how Quay refuses a password.
	CauseSignInCrash Cause = "sign-in crash"
	// CauseWrongPassword (ErrUnauthorized) means that Quay itself has said that it knows no such user with that password.
	CauseWrongPassword Cause = "wrong password"
	// CauseHasUsers (no kind) means that Quay takes no first user, because it has a user.
	CauseHasUsers Cause = "has users"
)

// CauseOf returns the cause of a failed call, or "" if its kind says all that is known.
func CauseOf(err error) Cause {
	if failure, ok := errors.AsType[*APIError](err); ok {
		return failure.reason
	}
	return ""
}

type readOnlyFlag struct {
	ReadOnly bool `json:"is_readonly"`
}

// causeFlags are the fields of an error's body that name its cause.
type causeFlags struct {
	readOnlyFlag
	// Errors is the registry protocol's form, which the API takes on where one process serves both.
	Errors     []readOnlyFlag `json:"errors"`
	Unverified bool           `json:"needsEmailVerification"`
	Invalid    bool           `json:"invalidCredentials"`
}

func findCause(r request, status int, flags causeFlags, text string) Cause {
	switch {
	case flags.ReadOnly, slices.Contains(flags.Errors, readOnlyFlag{true}):
		return CauseReadOnly
	case status == http.StatusPaymentRequired:
		return CausePlanLimit
	case status == http.StatusBadRequest && text == "Username is not available":
		return CauseNameReserved
	case status == http.StatusBadRequest && strings.HasPrefix(text, "Are you a bot?"):
		return CauseCaptcha
	case r.route == firstUserRoute && strings.HasSuffix(text, "in a non-empty database"):
		return CauseHasUsers
	case r.route != signInRoute:
		return ""
	case flags.Unverified:
		return CauseUnverified
	case strings.HasPrefix(text, "Email has already been used"):
		return CauseOtherAccount
	case status == http.StatusInternalServerError:
		return CauseSignInCrash
	case status == http.StatusForbidden && flags.Invalid:
		return CauseWrongPassword
	default:
		return ""
	}
}

// Scope is a scope of an OAuth token.
type Scope string

// The scopes that this client's calls need.
const (
	ScopeOrgAdmin  Scope = "org:admin"
	ScopeRepoAdmin Scope = "repo:admin"
	ScopeUserAdmin Scope = "user:admin"
	ScopeSuperUser Scope = "super:user"
)

// Scope returns the one that the request needs beyond org:admin, or else that. Quay's refusals never name it.
func (e *APIError) Scope() Scope {
	switch route := e.Route; {
	case strings.HasPrefix(route, "/api/v1/superuser/"), strings.HasPrefix(route, quotaLimitsRoute), route == teamRoute+"/syncing":
		return ScopeSuperUser
	case strings.HasPrefix(route, repoRoute):
		return ScopeRepoAdmin
	case route == currentUserRoute, route == organizationsRoute, route == robotRoute+"/permissions":
		return ScopeUserAdmin
	default:
		return ScopeOrgAdmin
	}
}
