package organization

import (
	"cmp"
	"context"

	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// followHost refuses another Quay, and saves a new name of the same one. That ends the pass, since the names decide whose deniedUsers apply.
func (r *Reconciler) followHost(ctx context.Context, union *tenancy.Union, quay shared.Access) error {
	org := union.Organization
	if refusal := observe.CheckHost(ctx, quay.Connection, quay.Registries, org, r.claim(union).NamedBy); refusal != nil {
		return refusal
	}
	next := *org
	switch stored := org.Status; {
	case stored.Host != "" && stored.Host != quay.Host:
		next.Status.Host, next.Status.FormerHost = quay.Host, stored.Host
	case stored.FormerHost != "" && !quay.Registries.Include(stored.FormerHost):
		next.Status.FormerHost = ""
	default:
		return nil
	}
	return cmp.Or(r.Cluster.SaveStatus(ctx, org, &next), cluster.ErrOutdated)
}
