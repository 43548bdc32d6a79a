package controller

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// signIn returns who a connection's credentials stand for, after creating that user if the spec asks for it.
func (o *Operator) signIn(ctx context.Context, resource *api.QuayConnection, conn *connection.Connection) (connection.Profile, error) {
	profile, err := conn.Profile(ctx)
	first := resource.Spec.FirstUser
	if first != nil && converge.MayLackUser(err) {
		refusal := converge.CreateFirstUser(ctx, conn, *first)
		if refusal == nil {
			log.FromContext(ctx).Info("Created Quay's first user", "host", conn.Host, "user", conn.Username())
		} else if refusal.Transient {
			return profile, refusal
		}
		// Even after a refusal the user may be there, from another connection with the same Secret.
		if profile, err = conn.Profile(ctx); err != nil && refusal != nil {
			return profile, refusal
		} else if converge.MayLackUser(err) {
			return profile, problem.Retry("the first user %q was created, and Quay at %s does not know it yet", conn.Username(), conn.Host)
		}
	}
	if err != nil {
		failure := converge.Explain(err, conn)
		if first != nil && conn.Username() == "" && failure.Reason == api.ReasonInvalidCredentials {
			failure = failure.Advise(failure.Advice + "; spec.firstUser works only with quayUser and quayPassword, and without quayToken")
		}
		return profile, failure
	}
	if first != nil && resource.Status.Identity == "" {
		// Its organizations may have given up until their next resync.
		o.wakeUsers(ctx, snapshot.KindConnection, resource)
	}
	return profile, nil
}

// awaitFirstUser has an organization wait for the user that its connection has yet to create. To call the
// credentials invalid would fail a GitOps sync that applies both at once.
func awaitFirstUser(ctx context.Context, through *api.QuayConnection, conn *connection.Connection) error {
	if through == nil || through.Spec.FirstUser == nil || through.Status.Identity != "" {
		return nil
	}
	// A connection that waited for its Secret has not been refused by Quay.
	if through.Status.Condition(api.ConditionStalled).Status == metav1.ConditionTrue && through.Status.Host != "" {
		return nil
	}
	switch _, err := conn.Profile(ctx); {
	case err == nil:
		return nil
	case converge.MayLackUser(err):
		return problem.Retry("QuayConnection %q has yet to create Quay's first user", through.Name)
	default:
		return converge.Explain(err, conn)
	}
}
