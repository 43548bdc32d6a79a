// Package converge reads organizations from Quay and applies plans to them. It knows no Kubernetes client.
package converge

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Prepared is a plan together with what it was made from. Making one only reads from Quay.
type Prepared struct {
	plan.Input
	Plan *plan.Plan
	conn *connection.Connection
}

// Prepare observes an organization, checks that the claim to it holds, and plans.
func Prepare(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim plan.Claim, now time.Time) (*Prepared, *plan.Problem) {
	for {
		in := plan.Input{Desired: union.Desired, Inventory: union.Inventory, Now: now}
		var problem *plan.Problem
		in.Observed, problem = observe(ctx, conn, in.Desired.Name, func(o *observer) (err error) {
			in.Marker, err = o.forPlan(ctx, in.Desired, in.Inventory, claim)
			return err
		})
		if problem != nil {
			return nil, problem
		}
		reobserve, problem := union.Admit(in.Observed, claim.Owner)
		if problem != nil {
			return nil, problem
		}
		if !reobserve {
			in.Desired = union.Desired
			return &Prepared{Input: in, Plan: plan.Build(in), conn: conn}, nil
		}
	}
}

// forPlan reads no further than it may: an organization that is someone else's costs one request.
func (o *observer) forPlan(ctx context.Context, desired *plan.Desired, inventory plan.Inventory, claim plan.Claim) (plan.Marker, error) {
	if _, refusal := plan.Decide(claim, o.org, o.seen); refusal != nil {
		return plan.Marker{}, refusal
	}
	if !o.seen.Exists {
		if taken, err := o.client.UserExists(ctx, o.org); err != nil {
			return plan.Marker{}, err
		} else if taken {
			return plan.Marker{}, plan.Stall(api.ReasonAlreadyExists, "%q is the name of a user in Quay; choose another name", o.org)
		}
	}
	n := needsOfPlan(desired, inventory, claim.Owner)
	if claim.Held == api.OwnershipCreating {
		n.scopes[plan.Scope(api.KindApplication, "")] = true
	}
	if err := o.contents(ctx, n); err != nil {
		return plan.Marker{}, err
	}
	marker, refusal := plan.Decide(claim, o.org, o.seen)
	if refusal != nil {
		return plan.Marker{}, refusal
	}
	return marker, nil
}

// ObserveAll reads everything about an organization, whoever owns it, at a few requests for each repository.
// Check Exists on the result.
func ObserveAll(ctx context.Context, conn *connection.Connection, name string) (*plan.Observed, *plan.Problem) {
	return observe(ctx, conn, name, func(o *observer) error { return o.contents(ctx, needs{everything: true}) })
}

// ObserveAccess is ObserveAll for who has access to what, at one request for each repository.
func ObserveAccess(ctx context.Context, conn *connection.Connection, name string) (*plan.Observed, *plan.Problem) {
	return observe(ctx, conn, name, func(o *observer) error { return o.contents(ctx, needs{everything: true, accessOnly: true}) })
}

// ReadMarker returns an organization's marker, or the zero Marker if it has none or does not exist.
func ReadMarker(ctx context.Context, conn *connection.Connection, name string) (plan.Marker, *plan.Problem) {
	observed, problem := observe(ctx, conn, name, func(*observer) error { return nil })
	if problem != nil {
		return plan.Marker{}, problem
	}
	marker, _ := observed.Marker()
	return marker, nil
}

// Explain turns a failed read, or a failure that concerns the whole connection, into a problem.
func Explain(err error, conn *connection.Connection) *plan.Problem {
	if problem, ok := errors.AsType[*plan.Problem](err); ok {
		return problem
	}
	switch {
	case errors.Is(err, quayclient.ErrUnauthorized):
		conn.Forget()
		return plan.Stall(api.ReasonInvalidCredentials,
			"Quay at %s does not accept the credentials (%v); give the Secret a live token with the scopes org:admin, repo:admin and user:admin, or a user and password",
			conn.Host, err)
	case errors.Is(err, quayclient.ErrForbidden):
		conn.Forget()
		return plan.Stall(api.ReasonForbidden,
			"Quay refused (%v); the token needs the scopes org:admin, repo:admin and user:admin, and for users, quotas and team sync a superuser's super:user", err)
	case isUntrustedCertificate(err):
		return plan.Retry("cannot trust Quay at %s (%v); put its CA in the Secret's ca.crt, or set quayValidateCerts to false", conn.Host, err)
	default:
		return plan.Retry("no usable answer from Quay at %s (%v); check quayHost and the registry, while the operator keeps trying", conn.Host, err)
	}
}

func isUntrustedCertificate(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}
