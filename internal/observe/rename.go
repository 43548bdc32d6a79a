package observe

import (
	"context"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

const leaveHost = "set deletionPolicy to Orphan, delete this resource and apply it again"

// CheckHost refuses credentials that lead to another Quay than the resource's. Under a new name it is the same Quay if they list
// the former name, and it shows the resource's marker, as isOwn tells. An unchanged name and an unlisted one cost no request.
func CheckHost(ctx context.Context, conn *connection.Connection, registries connection.Registries, org *api.QuayOrganization, isOwn func(ownership.Marker) bool) *problem.Problem {
	former := org.Status.Host
	// A reference has claimed nothing, and may go to any Quay. But no other Quay's tokens may go into its Secrets under the former name.
	if last := org.Status.Referred; former == "" && org.IsReference() && registries.Include(last.Host) {
		former, isOwn = last.Host, func(marker ownership.Marker) bool { return item.Digest(marker.Owner) == last.Owner }
	}
	if former == "" || former == conn.Host {
		return nil
	}
	changed := problem.Stall(api.ReasonHostChanged, "the organization is on %s, and quayHost now names %s", former, conn.Host)
	if !registries.Include(former) {
		return changed.Advise("if that is the same Quay, add the former name to the key " + connection.KeyRegistryHosts + "; otherwise change it back, or move: " + leaveHost)
	}
	switch marker, failure := ReadMarker(ctx, conn, org.OrganizationName()); {
	case failure != nil:
		changed.Cause += ", where its marker cannot be read, though " + connection.KeyRegistryHosts + " lists the former name: " + failure.Cause
		changed.Transient = failure.Transient
		return changed.Advise(failure.Advice)
	case !isOwn(marker):
		changed.Cause += ", which lacks its marker and so is another Quay, though " + connection.KeyRegistryHosts + " lists the former name"
		return changed.Advise("change it back, or move: " + leaveHost)
	default:
		return nil
	}
}
