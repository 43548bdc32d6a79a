// Package observe reads organizations from Quay, and says what it could not read. It changes nothing there, and knows no Kubernetes client.
package observe

import (
	"context"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ForPlan reads what a plan needs, and checks that the claim to the organization holds. It only reads from Quay.
// It reads until the review of the resources asks for nothing more.
func ForPlan(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, settled Settled) (Observation, *problem.Problem) {
	seen := beginObservation(union, claim)
	ctx, cancel := context.WithTimeoutCause(WithAccount(ctx, seen.Declared), readingTime, errReadingTime)
	defer cancel()
	seen.account, seen.settled = budget.Of(ctx), settled
	for reobserve := true; reobserve && seen.Union.Problem == nil; {
		var err error
		seen.Observed = nil
		seen.Observed, err = observeWith(ctx, conn, union.Desired.Name, func(o *observer) (err error) {
			seen.noteClaim(o.seen)
			if seen.marked {
				// Without the marker, the claim itself may rest on all that the organization holds.
				o.tolerates = anyFault
			}
			if seen.resumes(o.seen) {
				seen.Union = seen.Union.Resumed()
			}
			seen.Marker, err = o.forPlan(ctx, seen.Union, claim, settled)
			return err
		})
		if err != nil {
			return seen, Explain(err, conn)
		}
		seen.Union, reobserve = seen.Union.Review(seen.Observed, claim.Owner)
	}
	return seen, seen.Union.Problem
}

// All reads everything about an organization, whoever owns it, at a few requests for each repository.
// Before those, it shows proceed the rest, without the roles of users. Check Exists on the result.
func All(ctx context.Context, conn *connection.Connection, name string, proceed func(*model.Observed) *problem.Problem) (*model.Observed, *problem.Problem) {
	ctx = budget.Open(ctx, anySpec)
	return ifItExists(ctx, conn, name, func(o *observer) error { return o.contents(ctx, demand{everything: true, proceed: proceed}) })
}

// Access is All for who has access to what, at one request for each repository.
func Access(ctx context.Context, conn *connection.Connection, name string) (*model.Observed, *problem.Problem) {
	ctx = WithAccount(ctx, anySpec)
	return ifItExists(ctx, conn, name, func(o *observer) error { return o.contents(ctx, demand{everything: true, accessOnly: true}) })
}

// Observation is an organization as it was read for a plan.
type Observation struct {
	// Union is the one that was given, once it has been reviewed against Quay.
	Union    *tenancy.Union
	Observed *model.Observed
	// Marker is the one that the organization must carry.
	Marker ownership.Marker
	// Contradicted is set if the resource held the organization, and Quay denies that. It is known even if the organization is refused.
	Contradicted bool
	// Began is a time before the first read.
	Began time.Time
	Claim ownership.Claim
	// marked is set if the organization carries the claimant's marker.
	marked   bool
	Declared budget.Declared
	// account is charged with Observed.
	account *budget.Account
	settled Settled
	// unidentified is what Identify could not settle.
	unidentified plan.Unidentified
	awaited      awaited
	// presumesAbsent is set if some of those were taken from the last pass.
	presumesAbsent bool
}

func beginObservation(union *tenancy.Union, claim ownership.Claim) Observation {
	return Observation{Union: union, Began: time.Now(), Claim: claim, Declared: declaredBy(union)}
}

// noteClaim keeps what the organization says about the claim, which holds even if its contents cannot be read.
func (o *Observation) noteClaim(observed *model.Observed) {
	_, marked := ownership.MarkerIn(observed)
	_, ours := o.Claim.Proven(observed)
	o.Contradicted, o.marked = o.Claim.Contradicted(observed), marked && ours
}

// resumes reports whether the organization has a marker, and the resource has no record of it.
func (o Observation) resumes(observed *model.Observed) bool {
	_, marked := ownership.MarkerIn(observed)
	return marked && o.Claim.Held == "" && removal.Applies(o.Union.Organization)
}

// Input returns what the planner takes. The union is the observation's own, or one that refuses more.
func (o Observation) Input(union *tenancy.Union, now time.Time) plan.Input {
	return plan.Input{
		Desired: union.Desired, Inventory: union.Managed, Observed: o.Observed, Marker: o.Marker, Unidentified: o.unidentified,
		Earlier: o.settled.findings, EarlierMirrors: o.settled.mirrors, Now: now, Resumed: o.resumes(o.Observed),
	}
}

// forPlan reads no further than it may: an organization that is someone else's costs one request.
func (o *observer) forPlan(ctx context.Context, union *tenancy.Union, claim ownership.Claim, settled Settled) (ownership.Marker, error) {
	if _, refusal := ownership.Decide(claim, o.org, o.seen); refusal != nil {
		return ownership.Marker{}, refusal
	}
	if !o.seen.Exists {
		if taken, err := o.client.UserExists(ctx, o.org); err != nil {
			return ownership.Marker{}, err
		} else if taken {
			return ownership.Marker{}, problem.Stall(api.ReasonAlreadyExists, "%q is the name of a user in Quay", o.org).Advise("choose another name")
		}
	}
	n := demand{union: union, owner: claim.Owner, settled: settled, scopes: needs.Scopes(union.Desired, union.Managed)}
	if err := o.contents(ctx, n); err != nil {
		return ownership.Marker{}, err
	}
	marker, refusal := ownership.Decide(claim, o.org, o.seen)
	if refusal != nil {
		return ownership.Marker{}, refusal
	}
	return marker, nil
}

// ReadMarker returns an organization's marker, or the zero Marker if it has none or does not exist.
func ReadMarker(ctx context.Context, conn *connection.Connection, name string) (ownership.Marker, *problem.Problem) {
	observed, err := observeWith(WithAccount(ctx, anySpec), conn, name, func(*observer) error { return nil })
	if err != nil {
		return ownership.Marker{}, Explain(err, conn)
	}
	marker, _ := ownership.MarkerIn(observed)
	return marker, nil
}
