package observe

import (
	"context"
	"errors"
	"sync"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Parallelism bounds the goroutines of one organization. The host's limiter bounds their requests.
const Parallelism = 32

// observer fills in one observation.
type observer struct {
	conn   *connection.Connection
	client *quayclient.Client
	org    string
	// tolerates says which failed reads only make their list unknown. If it is nil, the first one ends the observation.
	tolerates func(error) bool
	// skips, if set, says which lists need not be read.
	skips  func(list item.Key) bool
	outage Outage
	// mu guards seen while a batch runs.
	mu   sync.Mutex
	seen *model.Observed
}

// observeWith reads the organization itself, then whatever more reads. A dead session reads as an empty
// organization, so an observation during which anyone signed in again is thrown away. It replaces what the context's account held.
func observeWith(ctx context.Context, conn *connection.Connection, org string, more func(*observer) error) (*model.Observed, error) {
	profile, err := conn.Profile(ctx)
	if err != nil {
		return nil, err
	}
	observed, err := observeAs(ctx, conn, profile.User.Username, profile.Config, org, more)
	if refusal, is := errors.AsType[*problem.Problem](err); is && refusal.Reason == api.ReasonForbidden && profile.User.SuperUser {
		conn.DoubtUser()
	}
	return observed, err
}

func observeAs(ctx context.Context, conn *connection.Connection, self string, config quayclient.Config, org string, more func(*observer) error) (*model.Observed, error) {
	const attempts = 3
	budget.Of(ctx).Clear()
	for range attempts {
		signIns := conn.Client.SignIns()
		o := &observer{conn: conn, client: conn.Client, org: org, seen: model.NewObserved(self, config)}
		err := o.organization(ctx)
		if err == nil {
			err = more(o)
		}
		renewed := conn.Client.SignIns() != signIns
		if err == nil && !renewed {
			o.seen.FoldTwins(org)
			return o.seen, nil
		}
		budget.Of(ctx).Clear()
		if !renewed {
			return nil, err
		}
	}
	return nil, problem.Retry("Quay at %s keeps ending the operator's session", conn.Host).Advise("check that nothing else signs its user out")
}

// organization reads the settings and teams, and proves the credentials.
func (o *observer) organization(ctx context.Context) error {
	org, err := o.client.GetOrganization(ctx, o.org)
	missing := errors.Is(err, quayclient.ErrNotFound)
	if err != nil && !missing {
		return err
	}
	if !org.IsAdmin {
		if err := o.client.Prove(ctx); err != nil || missing {
			return err
		}
		return problem.Stall(api.ReasonForbidden, "organization %q exists, and user %q is not its admin or the token lacks the scope org:admin", o.org, o.seen.Self).
			Advise(problem.JoinAdminTeam)
	}
	o.seen.Exists, o.seen.Email, o.seen.TagExpirationSeconds = true, org.Email, org.TagExpirationSeconds
	o.seen.Listed.Quotas, o.seen.Listed.Bytes = org.Quotas, org.Bytes
	for _, team := range org.Teams {
		o.seen.Teams[team.Name] = &model.Team{Team: team, Members: map[string]model.Membership{}}
	}
	return nil
}
