package connection

import (
	"context"
	"errors"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// createFirstUser creates the user of a connection whose password was refused. Only Quay can tell a missing user from
// a wrong password, and it takes the request only while it has no user at all. So a repeat is harmless.
func createFirstUser(ctx context.Context, conn *connection.Connection, user api.FirstUser) *problem.Problem {
	config, err := conn.Client.GetConfig(ctx)
	if err != nil {
		return observe.Explain(err, conn)
	}
	refused := func(reason, why string, advice problem.Advice) *problem.Problem {
		return problem.Stall(reason, "user %q cannot sign in to Quay at %s, and spec.firstUser cannot create it: %s", conn.Username(), conn.Host, why).Advise(advice)
	}
	switch {
	case config.HasDirectory():
		return refused(api.ReasonUnsupported, "Quay's AUTHENTICATION_TYPE is not Database", "give the Secret a user and password that the directory knows, or a token")
	case !config.Features["USER_INITIALIZE"]:
		return refused(api.ReasonUnsupported, "FEATURE_USER_INITIALIZE is off", "if Quay has no user yet, turn that on and restart Quay; otherwise correct quayUser and quayPassword")
	}
	switch err := conn.CreateFirstUser(ctx, strings.TrimSpace(user.Email)); {
	case err == nil:
		return nil
	case quayclient.CauseOf(err) == quayclient.CauseHasUsers:
		return refused(api.ReasonInvalidCredentials, "Quay already has a user, and takes a first one only while it has none", "correct quayUser and quayPassword, or give the Secret a token")
	case errors.Is(err, quayclient.ErrUnavailable), errors.Is(err, quayclient.ErrRateLimited):
		return observe.Explain(err, conn).About("creating the first user")
	case errors.Is(err, quayclient.ErrNoRoute), errors.Is(err, quayclient.ErrForbidden), errors.Is(err, quayclient.ErrUnauthorized):
		return refused(api.ReasonUnsupported, err.Error(), "check that FEATURE_USER_INITIALIZE is on in all of Quay's pods, and that no proxy blocks the request")
	default:
		return refused(api.ReasonInvalidCredentials, "Quay refused ("+err.Error()+")", "correct quayUser, quayPassword or spec.firstUser.email")
	}
}

// signIn returns who a connection's credentials stand for, after creating that user if the spec asks for it.
func (r *Reconciler) signIn(ctx context.Context, resource *api.QuayConnection, conn *connection.Connection) (connection.Profile, error) {
	profile, err := conn.Profile(ctx)
	first := resource.Spec.FirstUser
	if first != nil && observe.MayLackUser(err) {
		refusal := createFirstUser(ctx, conn, *first)
		if refusal == nil {
			log.FromContext(ctx).Info("Created Quay's first user", "host", conn.Host, "user", conn.Username())
		} else if refusal.Transient {
			return profile, refusal
		}
		// Even after a refusal the user may be there, from another connection with the same Secret.
		if profile, err = conn.Profile(ctx); err != nil && refusal != nil {
			return profile, refusal
		} else if observe.MayLackUser(err) {
			return profile, problem.Retry("the first user %q was created, and Quay at %s does not know it yet", conn.Username(), conn.Host)
		}
	}
	if err != nil {
		failure := observe.Explain(err, conn)
		if first != nil && conn.Username() == "" && failure.Reason == api.ReasonInvalidCredentials {
			failure = failure.Advise(failure.Advice + "; spec.firstUser works only with quayUser and quayPassword, and without quayToken")
		}
		return profile, failure
	}
	if first != nil && resource.Status.Identity == "" {
		// Its organizations may have given up until their next resync.
		r.Prompter.WakeUsers(ctx, snapshot.KindConnection, resource)
	}
	return profile, nil
}
