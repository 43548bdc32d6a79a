package preview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ReasonClusterUnreadable is the plugin's own: the operator has no such condition.
const ReasonClusterUnreadable = "ClusterUnreadable"

var errNoCluster = errors.New("no cluster")

func unreadable(err error) *problem.Problem {
	return problem.Stall(ReasonClusterUnreadable, "%v", err).Advise("to plan without the cluster, give --previous or --no-cluster")
}

// overlay is the cluster, if there is one, with the files' connections laid over it.
type overlay struct {
	client.Reader
	connections map[string]*api.QuayConnection
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if wanted, is := into.(*api.QuayConnection); is && o.connections[key.Name] != nil {
		o.connections[key.Name].DeepCopyInto(wanted)
		return nil
	} else if o.Reader == nil {
		return errNoCluster
	}
	return o.Reader.Get(ctx, key, into, options...)
}

// overlayLive turns a group from files into what the cluster would hold once they are applied.
func (p *previewer) overlayLive(ctx context.Context, given *group) *problem.Problem {
	live := &api.QuayOrganization{}
	switch err := p.Cluster.Get(ctx, p.key, live); {
	case snapshot.Absent(err):
	case err != nil:
		return unreadable(err)
	case given.org == nil:
		if invalid := tenancy.CheckStored(live); invalid != nil {
			return invalid
		}
		given.org = live
	case given.org.OrganizationName() != live.OrganizationName():
		return renamed(live)
	default:
		inherit(given.org, live)
		given.org.Status = live.Status
	}
	if given.org == nil {
		return nil
	}
	attachments, err := snapshot.Candidates(ctx, p.Cluster, given.org)
	if err != nil {
		return unreadable(err)
	}
	replacements := byIdentity(given.attachments)
	for _, attachment := range given.attachments {
		attachment.SetCreationTimestamp(metav1.Now())
	}
	for _, attachment := range attachments {
		if replacement := replacements[label(attachment)]; replacement != nil {
			p.checkIdentity(attachment, replacement)
			inherit(replacement, attachment)
		} else if attachment.Organization() == p.key {
			given.attachments = append(given.attachments, attachment)
		}
	}
	return nil
}

// inherit gives a resource the metadata that applying it would leave in place.
func inherit(resource, live api.Resource) {
	annotations := map[string]string{}
	maps.Copy(annotations, live.GetAnnotations())
	maps.Copy(annotations, resource.GetAnnotations())
	resource.SetAnnotations(annotations)
	resource.SetUID(live.GetUID())
	resource.SetFinalizers(slices.Concat(live.GetFinalizers(), resource.GetFinalizers()))
	resource.SetCreationTimestamp(live.GetCreationTimestamp())
	resource.SetDeletionTimestamp(live.GetDeletionTimestamp())
}

// merge gathers and merges as the operator does, less the rules whose inputs cannot be read. It names those in notes.
func (p *previewer) merge(ctx context.Context, g group, files resources, inventory plan.Inventory) (*tenancy.Union, *problem.Problem) {
	reader := overlay{p.Cluster, files.connections}
	loader := snapshot.Loader{Cached: reader, Live: reader, Skip: func(ref snapshot.Reference, err error) bool {
		return ref.Kind != snapshot.KindConnection || p.Cluster == nil || apierrors.IsForbidden(err)
	}}
	gathered, err := loader.Complete(ctx, g.org, g.attachments)
	if err != nil {
		return nil, unreadable(err)
	}
	gathered.Inventory = inventory.Clone()
	for _, ref := range slices.SortedFunc(maps.Keys(gathered.Skipped), func(a, b snapshot.Reference) int { return cmp.Compare(a.String(), b.String()) }) {
		switch err := gathered.Skipped[ref]; ref.Kind {
		case snapshot.KindNamespace:
			p.note("namespace %q was not read (%v), so it is taken to be selected", ref.Name, err)
		case snapshot.KindSecret:
			p.note("Secret %s/%s was not read (%v), so a change of its value is not shown", ref.Namespace, ref.Name, err)
		case snapshot.KindConnection:
			p.note("QuayConnection %q was not read (%v), so its rules and default quota are not part of this plan; -f can add it", ref.Name, err)
			delete(gathered.Inventory.Items, plan.Key{Kind: api.KindQuota}) // It may be the connection's default, which would stay.
		}
	}
	union := tenancy.Merge(gathered)
	return union, union.Problem
}

// withUnknownPasswords takes passwords to be unchanged where there is no inventory to compare them with, and says so.
func (p *previewer) withUnknownPasswords(in plan.Input) plan.Input {
	desired := *in.Desired
	desired.WriteOnly, in.Desired = maps.Clone(desired.WriteOnly), &desired
	for _, key := range slices.SortedFunc(maps.Keys(desired.WriteOnly), plan.Key.Compare) {
		if key.Kind == api.KindPassword && p.Cluster == nil && p.Previous == nil && !desired.WriteOnly[key].Unknown {
			p.note("%s: Quay does not show it, so a change is not shown", key)
			desired.WriteOnly[key] = plan.WriteOnly{Unknown: true}
		}
	}
	return in
}
