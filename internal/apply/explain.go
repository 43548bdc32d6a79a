package apply

import (
	"context"
	"errors"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// explain turns a change's failure into a problem of its item.
func (a *applier) explain(change *action.Change, err error) *problem.Problem {
	_, isProblem := errors.AsType[*problem.Problem](err)
	switch feature := item.FeatureOf(change.Key); {
	case feature != nil && errors.Is(err, quayclient.ErrNoRoute):
		return feature.Unsupported(a.seen.Observed.Config)
	case change.Stage == action.StageCreate && errors.Is(err, quayclient.ErrAlreadyExists):
		return problem.Stall(api.ReasonAlreadyExists, "the name was taken while the operator was creating it")
	case errors.Is(err, quayclient.ErrAlreadyExists) && change.Key.Kind != api.KindUser, errors.Is(err, quayclient.ErrNotFound):
		return problem.Retry("Quay changed while the operator was at work (%v); it reads the organization again", err)
	case errors.Is(err, quayclient.ErrSyncInProgress):
		return problem.Retry("it waits until the mirror's running sync has ended").Advise("the operator makes the change then")
	case errors.Is(err, quayclient.ErrUnknownUser) && change.Verb == item.Add:
		return observe.NoSuchUser
	case isProblem, quayclient.CauseOf(err) != "", slices.ContainsFunc(observe.NotAboutTheInput, func(kind error) bool { return errors.Is(err, kind) }):
		return observe.Explain(err, a.conn)
	case change.Stage == action.StageCreate:
		return problem.Stall(api.ReasonInvalidSpec, "Quay refused to create it (%v)", err).Advise("check quayOrgName and quayOrgEmail")
	default:
		return problem.Stall(api.ReasonPartiallyApplied, "Quay refused to %s it (%v)", change.Verb, err).Advise("correct the spec")
	}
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
		return problem.Stall(api.ReasonForbidden, "the token lacks the scope user:admin, so it cannot create an organization").Advise(observe.NewToken)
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
