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

// SameQuay reports whether two lists of hosts have one in common.
func SameQuay(some, others []string) bool {
	return slices.ContainsFunc(some, func(host string) bool {
		return host != "" && slices.ContainsFunc(others, func(other string) bool { return QuayAt(other) == QuayAt(host) })
	})
}

// HostsOf returns each name of these connections' Quay. While it is being renamed, resources reach it by several.
func HostsOf(connections ...*api.QuayConnection) (hosts []string) {
	for _, connection := range connections {
		hosts = append(append(hosts, connection.Status.Host), connection.Status.RegistryHosts...)
	}
	return hosts
}

// ConnectionsAt returns the connections whose quayHost is this one, in order of name. own, if not nil, takes the place of its namesake.
// They are the cache's own, and must not be changed.
func ConnectionsAt(ctx context.Context, cached client.Reader, host string, own *api.QuayConnection) ([]*api.QuayConnection, error) {
	return connectionsWhere(ctx, cached, own, func(other *api.QuayConnection) bool { return SameQuay([]string{host}, []string{other.Status.Host}) })
}

// ConnectionsOf is ConnectionsAt for an organization's Quay, under any of its names. That is unknown for a resource with a
// quaySecret until it has recorded its claim, which it does before its first write to Quay.
func ConnectionsOf(ctx context.Context, cached client.Reader, org *api.QuayOrganization, own *api.QuayConnection) ([]*api.QuayConnection, error) {
	hosts := append(HostsOf(cmp.Or(own, &api.QuayConnection{})), org.Status.Host, org.Status.FormerHost)
	return connectionsWhere(ctx, cached, own, func(other *api.QuayConnection) bool { return SameQuay(hosts, HostsOf(other)) })
}

func connectionsWhere(ctx context.Context, cached client.Reader, own *api.QuayConnection, matches func(*api.QuayConnection) bool) ([]*api.QuayConnection, error) {
	found, err := Select(ctx, cached, []client.ObjectList{&api.QuayConnectionList{}}, func(other *api.QuayConnection) bool {
		return (own == nil || own.Name != other.Name) && matches(other)
	}, client.UnsafeDisableDeepCopy)
	if own != nil {
		found = append(found, own)
	}
	slices.SortFunc(found, func(a, b *api.QuayConnection) int { return cmp.Compare(a.Name, b.Name) })
	return found, err
}

func (l Loader) hostConnections(ctx context.Context, s *Snapshot) (err error) {
	if s.HostConnections, err = ConnectionsOf(ctx, l.Cached, s.Organization, s.Connection); err != nil && l.Skip != nil && l.Skip(Reference{Kind: KindConnection}, err) {
		return nil
	}
	return err
}

// MayDenyMore reports whether the cache shows a list of denied users on the organization's host that a snapshot does not have.
func (l Loader) MayDenyMore(ctx context.Context, s *Snapshot) bool {
	now, err := ConnectionsOf(ctx, l.Cached, s.Organization, s.Connection)
	return err != nil || slices.ContainsFunc(now, func(listed *api.QuayConnection) bool {
		return len(listed.Spec.DeniedUsers) > 0 && !slices.ContainsFunc(s.HostConnections, func(known *api.QuayConnection) bool { return VersionOf(known) == VersionOf(listed) })
	})
}
