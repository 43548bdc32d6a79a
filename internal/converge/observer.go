package converge

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// parallelism bounds the goroutines of one organization. The host's limiter bounds their requests.
const parallelism = 32

// observer fills in one observation.
type observer struct {
	client *quayclient.Client
	org    string
	// mu guards seen while a batch runs.
	mu   sync.Mutex
	seen *model.Observed
}

// observe reads the organization itself, then whatever more reads. A dead session reads as an empty
// organization, so an observation during which anyone signed in again is thrown away. It replaces what the context's account held.
func observe(ctx context.Context, conn *connection.Connection, org string, more func(*observer) error) (*model.Observed, error) {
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
		o := &observer{client: conn.Client, org: org, seen: model.NewObserved(self, config)}
		err := o.organization(ctx)
		if err == nil {
			err = more(o)
		}
		renewed := conn.Client.SignIns() != signIns
		if err == nil && !renewed {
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
	o.seen.Listed.Quotas = org.Quotas
	for _, team := range org.Teams {
		o.seen.Teams[team.Name] = &model.Team{Team: team, Members: map[string]model.Membership{}}
	}
	return nil
}

// batch is a set of reads that do not depend on each other. They are all chosen before the first one starts.
type batch struct {
	*observer
	reads []func(context.Context) error
}

func (b *batch) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, read := range b.reads {
		group.Go(func() error { return read(ctx) })
	}
	return group.Wait()
}

// read adds a request about the organization to a batch; keep stores its reply.
func read[T any](b *batch, request func(context.Context, string) (T, error), keep func(T)) {
	b.reads = append(b.reads, func(ctx context.Context) error {
		reply, err := request(ctx, b.org)
		if err == nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			keep(reply)
		}
		return err
	})
}

// scopes adds the reads of the optional scopes that are needed.
func (b *batch) scopes(n needs) {
	for scope, read := range b.seen.Readable() {
		if !n.has(scope) {
			continue
		}
		b.reads = append(b.reads, func(ctx context.Context) error {
			err := read(ctx, b.client, b.org, scope.Of, b.seen)
			if feature := item.FeatureOf(scope); feature != nil && errors.Is(err, quayclient.ErrNoRoute) {
				b.mu.Lock()
				defer b.mu.Unlock()
				b.seen.Unreadable[scope] = feature.Unsupported(b.seen.Config)
				return nil
			}
			return err
		})
	}
}

// readItem is read for one of the organization's teams, robots or repositories.
func readItem[T any](b *batch, request func(context.Context, string, string) (T, error), name string, keep func(T)) {
	read(b, func(ctx context.Context, org string) (T, error) {
		reply, err := request(ctx, org, name)
		if err != nil {
			return reply, err
		}
		return reply, chargeKeys(ctx, name, meter.SizeOf(reply).Entries)
	}, keep)
}
