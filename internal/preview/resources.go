package preview

import (
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// resources is one version of the input.
type resources struct {
	groups      map[types.NamespacedName]group
	connections map[string]*api.QuayConnection
}

// group is the resources that declare one organization. org may be nil.
type group struct {
	org         *api.QuayOrganization
	attachments []api.Attachment
}

func sortOut(all []api.Resource) resources {
	sorted := resources{groups: map[types.NamespacedName]group{}, connections: map[string]*api.QuayConnection{}}
	for _, resource := range all {
		switch resource := resource.(type) {
		case *api.QuayConnection:
			sorted.connections[resource.Name] = resource
		case *api.QuayOrganization:
			key := types.NamespacedName{Namespace: resource.Namespace, Name: resource.Name}
			sorted.groups[key] = group{resource, sorted.groups[key].attachments}
		case api.Attachment:
			found := sorted.groups[resource.Organization()]
			sorted.groups[resource.Organization()] = group{found.org, append(found.attachments, resource)}
		}
	}
	return sorted
}

func (g group) clone() group {
	clone := group{org: g.org.DeepCopy()}
	for _, attachment := range g.attachments {
		clone.attachments = append(clone.attachments, attachment.DeepCopyObject().(api.Attachment))
	}
	return clone
}

// label identifies a resource, as "Kind namespace/name".
func label(resource api.Resource) string {
	return reflect.TypeOf(resource).Elem().Name() + " " + resource.GetNamespace() + "/" + resource.GetName()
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
func (p *previewer) deleted(before, now []api.Attachment) []api.Attachment {
	remaining := byIdentity(now)
	return slices.DeleteFunc(before, func(attachment api.Attachment) bool {
		if successor := remaining[label(attachment)]; successor != nil {
			p.checkIdentity(attachment, successor)
			return true
		}
		attachment.SetDeletionTimestamp(new(metav1.Now()))
		attachment.SetFinalizers([]string{api.Finalizer})
		return false
	})
}

// inventoryOf returns the inventory that the operator would have after creating an organization from these resources.
func (p *previewer) inventoryOf(ctx context.Context, conn *connection.Connection, earlier group) (plan.Inventory, *problem.Problem) {
	profile, err := conn.Profile(ctx)
	if err != nil {
		return plan.Inventory{}, converge.Explain(err, conn)
	}
	quiet := *p
	quiet.Report = &Report{}
	union, failure := quiet.merge(ctx, earlier, p.previous, plan.NewInventory())
	if failure != nil {
		p.note("the previous version was refused (%v), so it is taken to have put nothing in Quay", failure)
		return plan.NewInventory(), nil
	}
	created := plan.Build(plan.Input{Desired: union.Desired, Observed: plan.NewObserved(profile.User.Username, profile.Config)})
	for _, change := range created.Changes {
		if change.Note != nil {
			created.Intent.Note(change.Key, *change.Note)
		}
	}
	for _, robot := range union.Desired.QuayRobots {
		created.Intent.Tokens[robot.Name] = api.RobotStatus{Name: robot.Name, RotationRequest: union.Desired.RotationRequests[robot.Name]}
	}
	return created.Intent, nil
}
