package converge

import (
	"context"
	"errors"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// MayLackUser reports whether Quay itself has refused the password. After any other failure, such as a proxy's
// page or a lost reply, nothing is known about the user.
func MayLackUser(err error) bool { return quayclient.CauseOf(err) == quayclient.CauseWrongPassword }

// CreateFirstUser creates the user of a connection whose password was refused. Only Quay can tell a missing user from
// a wrong password, and it takes the request only while it has no user at all. So a repeat is harmless.
func CreateFirstUser(ctx context.Context, conn *connection.Connection, user api.FirstUser) *problem.Problem {
	config, err := conn.Client.GetConfig(ctx)
	if err != nil {
		return Explain(err, conn)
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
		return Explain(err, conn).About("creating the first user")
	case errors.Is(err, quayclient.ErrNoRoute), errors.Is(err, quayclient.ErrForbidden), errors.Is(err, quayclient.ErrUnauthorized):
		return refused(api.ReasonUnsupported, err.Error(), "check that FEATURE_USER_INITIALIZE is on in all of Quay's pods, and that no proxy blocks the request")
	default:
		return refused(api.ReasonInvalidCredentials, "Quay refused ("+err.Error()+")", "correct quayUser, quayPassword or spec.firstUser.email")
	}
}
