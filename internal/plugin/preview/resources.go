package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// resources is one version of the input.
type resources struct {
	groups      map[types.NamespacedName]group
	connections map[string]*api.QuayConnection
	// attachments holds those of every group, by label.
	attachments map[string]api.Attachment
}

// group is the resources that declare one organization. org may be nil.
type group struct {
	org         *api.QuayOrganization
	attachments []api.Attachment
	// pullSecrets only ask, and are never changed.
	pullSecrets []*api.QuayPullSecret
}

func sortOut(all []api.Resource) resources {
	sorted := resources{groups: map[types.NamespacedName]group{}, connections: map[string]*api.QuayConnection{}, attachments: map[string]api.Attachment{}}
	for _, resource := range all {
		switch resource := resource.(type) {
		case *api.QuayConnection:
			sorted.connections[resource.Name] = resource
		case *api.QuayOrganization:
			key := types.NamespacedName{Namespace: resource.Namespace, Name: resource.Name}
			found := sorted.groups[key]
			sorted.groups[key] = group{resource, found.attachments, found.pullSecrets}
		case *api.QuayPullSecret:
			found := sorted.groups[resource.Organization()]
			sorted.groups[resource.Organization()] = group{found.org, found.attachments, append(found.pullSecrets, resource)}
		case api.Attachment:
			sorted.attachments[label(resource)] = resource
			found := sorted.groups[resource.Organization()]
			sorted.groups[resource.Organization()] = group{found.org, append(found.attachments, resource), found.pullSecrets}
		}
	}
	return sorted
}

func (g group) clone() group {
	clone := group{org: g.org.DeepCopy(), pullSecrets: g.pullSecrets}
	for _, attachment := range g.attachments {
		clone.attachments = append(clone.attachments, attachment.DeepCopyObject().(api.Attachment))
	}
	return clone
}

// edits reports whether the group, which is from the files, differs from the earlier version of its resources.
func (g group) edits(earlier group) bool {
	before := byIdentity(earlier.attachments)
	return len(g.attachments) != len(before) || g.org != nil && (earlier.org == nil || !sameSpec(g.org, earlier.org)) ||
		slices.ContainsFunc(g.attachments, func(a api.Attachment) bool { return before[label(a)] == nil || !sameSpec(a, before[label(a)]) })
}

func sameSpec(a, b api.Resource) bool {
	spec := func(resource api.Resource) string {
		var parts struct{ Spec json.RawMessage }
		text, _ := json.Marshal(resource) // It was decoded from JSON.
		_ = json.Unmarshal(text, &parts)
		return string(parts.Spec)
	}
	return spec(a) == spec(b)
}

// connectionsAfterwards also holds the deleted ones, since a finalizer keeps each in force while an organization uses it.
func (p *previewer) connectionsAfterwards() map[string]*api.QuayConnection {
	connections := maps.Clone(p.previous.connections)
	maps.Copy(connections, p.current.connections)
	return connections
}

// label identifies a resource, as "Kind namespace/name".
func label(resource api.Resource) string {
	return cluster.KindName(resource) + " " + resource.GetNamespace() + "/" + resource.GetName()
}

func byIdentity(attachments []api.Attachment) map[string]api.Attachment {
	index := make(map[string]api.Attachment, len(attachments))
	for _, attachment := range attachments {
		index[label(attachment)] = attachment
	}
	return index
}

// checkIdentity refuses what the API server would: an update that points an attachment at another item.
func (p *previewer) checkIdentity(before, now api.Attachment) {
	_, was := before.Item()
	if _, is := now.Item(); is != was || before.Organization() != now.Organization() {
		p.fail(problem.Stall(api.ReasonInvalidSpec, "%s: spec.name and spec.organizationRef cannot change", label(now)))
	}
}

// deleted returns the earlier attachments that are gone, as the operator would meet them.
func (p *previewer) deleted(before []api.Attachment) []api.Attachment {
	return slices.DeleteFunc(before, func(attachment api.Attachment) bool {
		if successor := p.current.attachments[label(attachment)]; successor != nil {
			p.checkIdentity(attachment, successor)
			return true
		}
		attachment.SetDeletionTimestamp(new(metav1.Now()))
		attachment.SetFinalizers([]string{api.Finalizer})
		return false
	})
}

// inventoryOf returns the inventory that the operator would have after creating an organization from these resources.
func (p *previewer) inventoryOf(ctx context.Context, conn *connection.Connection, earlier group) (inventory.Inventory, *problem.Problem) {
	profile, err := conn.Profile(ctx)
	if err != nil {
		return inventory.Inventory{}, observe.Explain(err, conn)
	}
	quiet := *p
	quiet.Report = &Report{}
	// What a suspended resource declares was applied before it was suspended.
	earlier.org = earlier.org.DeepCopy()
	earlier.org.Spec.Suspend = false
	union, failure := quiet.merge(ctx, earlier, p.previous.connections, inventory.New())
	if failure != nil {
		p.note("the previous version was refused (%v), so it is taken to have put nothing in Quay", failure)
		return inventory.New(), nil
	}
	empty := model.NewObserved(profile.User.Username, profile.Config)
	if union, failure = observe.WithShownAccounts(ctx, conn, union, empty); failure != nil {
		return inventory.Inventory{}, failure
	}
	p.enrolled = slices.Collect(maps.Keys(union.Desired.Rosters))
	created := plan.Build(plan.Input{Desired: union.Desired, Observed: empty})
	for _, change := range created.Changes {
		if change.Sent != nil {
			created.Intent.SetSent(change.Key, *change.Sent)
		}
	}
	for _, robot := range union.Desired.QuayRobots {
		created.Intent.Tokens[robot.Name] = api.RobotStatus{Name: robot.Name, RotationRequest: union.Desired.RotationRequests[robot.Name]}
	}
	created.Intent.Safeguards.UsedApprovals = []string{union.Desired.Approval}
	return created.Intent, nil
}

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

// forgivingLoader skips every failure, so it returns none.
func (o overlay) forgivingLoader() snapshot.Loader {
	return snapshot.Loader{Cached: o, Live: o, Skip: func(snapshot.Reference, error) bool { return true }}
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if wanted, is := into.(*api.QuayConnection); is && o.connections[key.Name] != nil {
		o.connections[key.Name].DeepCopyInto(wanted)
		// An approval may have been given with kubectl. Whoever may not read the connection plans without it.
		if live := (&api.QuayConnection{}); o.Reader != nil && o.Reader.Get(ctx, key, live) == nil {
			inheritAnnotations(wanted, live)
		}
		return nil
	} else if o.Reader == nil {
		return errNoCluster
	}
	return o.Reader.Get(ctx, key, into, options...)
}

// List gives the cluster's connections the specs that the files have for them.
func (o overlay) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if o.Reader == nil {
		return errNoCluster
	}
	err := o.Reader.List(ctx, into, options...)
	if list, is := into.(*api.QuayConnectionList); is {
		for i, live := range list.Items {
			list.Items[i].Spec = cmp.Or(o.connections[live.Name], &live).Spec
		}
	}
	return err
}

// overlayLive turns a group from files into what the cluster would hold once they are applied. It returns the live resources that they replace.
func (p *previewer) overlayLive(ctx context.Context, given *group) (replaced group, _ *problem.Problem) {
	live := &api.QuayOrganization{}
	switch err := p.Cluster.Get(ctx, p.key, live); {
	case snapshot.Absent(err):
	case err != nil:
		return replaced, unreadable(err)
	case given.org == nil:
		if len(given.attachments) == 0 {
			p.standing = live.Status.Condition(api.ConditionReady).Reason
		}
		if invalid := tenancy.CheckStored(live); invalid != nil {
			return replaced, invalid
		}
		given.org, replaced.org = live, live
	case given.org.OrganizationName() != live.OrganizationName():
		return replaced, renamed(live)
	default:
		inherit(given.org, live)
		given.org.Status, replaced.org = live.Status, live
	}
	if given.org == nil {
		return replaced, nil
	}
	attachments, err := snapshot.Candidates(ctx, p.Cluster, given.org)
	if err != nil {
		return replaced, unreadable(err)
	}
	replacements := byIdentity(given.attachments)
	for _, attachment := range given.attachments {
		attachment.SetCreationTimestamp(metav1.Now())
	}
	for _, attachment := range attachments {
		if replacement := replacements[label(attachment)]; replacement != nil {
			p.checkIdentity(attachment, replacement)
			inherit(replacement, attachment)
			replaced.attachments = append(replaced.attachments, attachment)
		} else if attachment.Organization() == p.key {
			given.attachments = append(given.attachments, attachment)
		}
	}
	return replaced, nil
}

// inherit gives a resource the metadata that applying it would leave in place.
func inherit(resource, live api.Resource) {
	inheritAnnotations(resource, live)
	resource.SetUID(live.GetUID())
	resource.SetFinalizers(slices.Concat(live.GetFinalizers(), resource.GetFinalizers()))
	resource.SetCreationTimestamp(live.GetCreationTimestamp())
	resource.SetDeletionTimestamp(live.GetDeletionTimestamp())
}

func inheritAnnotations(resource, live api.Resource) {
	annotations := map[string]string{}
	maps.Copy(annotations, live.GetAnnotations())
	maps.Copy(annotations, resource.GetAnnotations())
	resource.SetAnnotations(annotations)
}

// merge gathers and merges as the operator does, less the rules whose inputs cannot be read. It names those in notes.
func (p *previewer) merge(ctx context.Context, g group, connections map[string]*api.QuayConnection, inventory inventory.Inventory) (*tenancy.Union, *problem.Problem) {
	reader := overlay{p.Cluster, connections}
	loader := snapshot.Loader{Cached: reader, Live: reader, Skip: func(ref snapshot.Reference, err error) bool {
		return ref.Kind != snapshot.KindConnection || p.Cluster == nil || apierrors.IsForbidden(err)
	}}
	gathered, err := loader.Complete(ctx, g.org, g.attachments, g.pullSecrets...)
	if err != nil {
		return nil, unreadable(err)
	}
	gathered.Inventory = inventory.Clone()
	for _, ref := range slices.SortedFunc(maps.Keys(gathered.Skipped), func(a, b snapshot.Reference) int { return cmp.Compare(a.String(), b.String()) }) {
		switch err := gathered.Skipped[ref]; ref.Kind {
		case snapshot.KindNamespace:
			p.noteUnreadNamespace(ref.Name, err)
		case snapshot.KindSecret:
			p.note("Secret %s/%s was not read (%v), so a change of its value is not shown", ref.Namespace, ref.Name, err)
		case snapshot.KindConnection:
			p.note("QuayConnection %q was not read (%v), so its rules, default quota and denied users, and any change of its baseline, are not part of this plan; -f can add it", ref.Name, err)
			delete(gathered.Inventory.Items, item.Key{Kind: api.KindQuota}) // It may be the connection's default, which would stay.
		}
	}
	union := tenancy.Merge(gathered)
	if g.org.Spec.ConnectionRef != nil && union.Connection == nil && union.Problem == nil {
		p.noteUnchecked(union)
	}
	return union, union.Problem
}

func (p *previewer) noteUnreadNamespace(name string, err error) {
	p.note("namespace %q was not read (%v), so it is taken to be selected", name, err)
}

// withUnknownPasswords takes passwords to be unchanged where there is no inventory to compare them with, and says so.
func (p *previewer) withUnknownPasswords(in plan.Input) plan.Input {
	desired := *in.Desired
	desired.WriteOnly, in.Desired = maps.Clone(desired.WriteOnly), &desired
	for _, key := range slices.SortedFunc(maps.Keys(desired.WriteOnly), item.Key.Compare) {
		if key.Kind == api.KindPassword && p.Cluster == nil && p.Previous == nil && !desired.WriteOnly[key].Unknown {
			p.note("%s: Quay does not show it, so a change is not shown", key)
			desired.WriteOnly[key] = model.WriteOnly{Unknown: true}
		}
	}
	return in
}
