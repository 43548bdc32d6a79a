// Package denial finds what denied users have in one organization, and takes it away. It needs no spec and no plan.
package denial

import (
	"cmp"
	"context"
	"errors"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ErrNotAdmin says that the credentials are alive, and may not look into the organization.
var ErrNotAdmin error = problem.Stall(api.ReasonForbidden, "the operator's user is not its admin").Advise("add a connection's user to an admin team there")

var errGrantedAgain error = problem.Retry("Quay shows the user again right after the removal")

// Explain turns an error of this package, or of connecting, into a problem. conn is nil if connecting has failed.
func Explain(err error, conn *connection.Connection) *problem.Problem {
	if _, known := errors.AsType[*problem.Problem](err); !known && conn == nil {
		return problem.Retry("%v", err)
	}
	return observe.Explain(err, conn)
}

// Administered lists the organizations that the credentials' user is an admin of.
func Administered(ctx context.Context, conn *connection.Connection) (names []string, _ error) {
	config, err := conn.Config(ctx)
	if err != nil {
		return nil, err
	}
	user, err := conn.Client.CurrentUser(ctx)
	if user.SuperUser && config.Features["SUPERUSERS_FULL_ACCESS"] {
		return conn.Client.ListAllOrganizations(ctx)
	}
	for _, org := range user.Organizations {
		// Without the scope user:admin, Quay does not tell the role.
		if org.IsAdmin || !user.UserAdmin {
			names = append(names, org.Name)
		}
	}
	return names, err
}

// Organization is one that the credentials administer.
type Organization struct {
	client  *quayclient.Client
	profile connection.Profile
	name    string
	teams   []quayclient.Team
}

// Open takes one request. Its error is quayclient.ErrNotFound if there is no such organization.
func Open(ctx context.Context, conn *connection.Connection, name string) (*Organization, error) {
	profile, err := conn.Profile(ctx)
	if err != nil {
		return nil, err
	}
	signIns := conn.Client.SignIns()
	org, err := conn.Client.GetOrganization(ctx, name)
	if err == nil && !org.IsAdmin {
		// Dead credentials read like a stranger's. The proof renews a session.
		if err = conn.Client.Prove(ctx); err == nil && conn.Client.SignIns() != signIns {
			org, err = conn.Client.GetOrganization(ctx, name)
		}
	}
	if err != nil || !org.IsAdmin {
		return nil, cmp.Or(err, ErrNotAdmin)
	}
	return &Organization{client: conn.Client, profile: profile, name: name, teams: org.Teams}, nil
}

// Marker returns the organization's marker, if it has one.
func (o *Organization) Marker() (ownership.Marker, bool) {
	return ownership.ParseMarker(o.team(api.MarkerTeam).Description)
}

func (o *Organization) team(name string) quayclient.Team {
	if at := slices.IndexFunc(o.teams, func(team quayclient.Team) bool { return team.Name == name }); at >= 0 {
		return o.teams[at]
	}
	return quayclient.Team{}
}

// Outcome is what Enforce has done in an organization.
type Outcome struct {
	Removed []item.Key
	// Lacking is the access that is left, that will come back, or that may be a denied person's.
	Lacking []item.Finding
}

// Enforce removes all that it finds, and then looks again, since a grant may have been on its way.
// A list that cannot be read gives an error, and holds up nothing else.
func (o *Organization) Enforce(ctx context.Context, denied model.Denied) (Outcome, error) {
	found, err := o.Find(ctx, denied)
	if len(found.removals) == 0 {
		return Outcome{Lacking: found.Doubts}, err
	}
	var outcome Outcome
	var refusal error
	for _, removal := range found.removals {
		if failure := removal.send(ctx); failure == nil {
			outcome.Removed = append(outcome.Removed, removal.access...)
		} else {
			refusal = failure
		}
	}
	left, err := o.Find(ctx, denied)
	if outcome.Lacking = found.Doubts; len(left.removals) > 0 {
		err = cmp.Or(refusal, err, errGrantedAgain)
	}
	return outcome, err
}

// Shows reports whether an observation for a plan has met a denied user.
func Shows(org string, observed *model.Observed, denied model.Denied) (shown bool) {
	if len(denied) == 0 {
		return false
	}
	observed.EachReference(org, func(key item.Key, named item.Grantee) {
		shown = shown || key.Kind != api.KindNotification && denied.Bars(named, observed.Self)
	})
	for _, permission := range observed.DefaultPermissions {
		shown = shown || denied.Bars(item.DefaultGrantee(org, permission), observed.Self)
	}
	for _, team := range observed.Teams {
		for email := range team.InvitedAddresses {
			shown = shown || denied.Has(email) && observed.Invites()
		}
	}
	return shown
}
