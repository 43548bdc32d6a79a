package snapshot

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
)

// QuayAt returns one name for all spellings of a host.
func QuayAt(host string) string {
	if host == "" {
		return ""
	}
	server, path := connection.SplitHost(host)
	return server + "/" + path
}

// ConnectionsAt returns the connections of a host in order of name. own, if not nil, takes the place of its namesake.
// They are the cache's own, and must not be changed.
func ConnectionsAt(ctx context.Context, cached client.Reader, host string, own *api.QuayConnection) ([]*api.QuayConnection, error) {
	found, err := Select(ctx, cached, []client.ObjectList{&api.QuayConnectionList{}}, func(other *api.QuayConnection) bool {
		return host != "" && QuayAt(other.Status.Host) == QuayAt(host) && (own == nil || own.Name != other.Name)
	}, client.UnsafeDisableDeepCopy)
	if own != nil {
		found = append(found, own)
	}
	slices.SortFunc(found, func(a, b *api.QuayConnection) int { return cmp.Compare(a.Name, b.Name) })
	return found, err
}

// host is empty for a resource with a quaySecret until it has recorded its claim, which it does before its first write to Quay.
func (s *Snapshot) host() string {
	return cmp.Or(s.Organization.Status.Host, cmp.Or(s.Connection, &api.QuayConnection{}).Status.Host)
}

func (l Loader) hostConnections(ctx context.Context, s *Snapshot) (err error) {
	if s.HostConnections, err = ConnectionsAt(ctx, l.Cached, s.host(), s.Connection); err != nil && l.Skip != nil && l.Skip(Reference{Kind: KindConnection}, err) {
		return nil
	}
	return err
}

// MayDenyMore reports whether the cache shows a list of denied users on the organization's host that a snapshot does not have.
func (l Loader) MayDenyMore(ctx context.Context, s *Snapshot) bool {
	now, err := ConnectionsAt(ctx, l.Cached, s.host(), s.Connection)
	return err != nil || slices.ContainsFunc(now, func(listed *api.QuayConnection) bool {
		return len(listed.Spec.DeniedUsers) > 0 && !slices.ContainsFunc(s.HostConnections, func(known *api.QuayConnection) bool { return revisionOf(known) == revisionOf(listed) })
	})
}
