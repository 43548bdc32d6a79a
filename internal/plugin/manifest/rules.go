package manifest

import (
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// errNotInFiles is why a namespace's labels are unknown. Any selector is then taken to select it.
var errNotInFiles = errors.New("it is not in the files")

// dependent is an attachment or a QuayPullSecret.
type dependent interface{ Organization() types.NamespacedName }

// checkRules drops what the operator would refuse for the sake of another resource in the input, such as a connection.
// What the input leaves open counts in a resource's favour: a namespace that is not named, and a resource that is there in two versions.
func (l *loader) checkRules() {
	versions := map[identity]int{}
	for _, resource := range l.Resources {
		versions[resource.identity()]++
	}
	connections, dependents := map[string]*v1alpha1.QuayConnection{}, map[types.NamespacedName][]Resource{}
	for _, resource := range l.Resources {
		if versions[resource.identity()] > 1 {
			continue
		}
		switch object := resource.Resource.(type) {
		case *v1alpha1.QuayConnection:
			connections[object.Name] = object
		case dependent:
			dependents[object.Organization()] = append(dependents[object.Organization()], resource)
		}
	}
	refusals, unchecked := map[v1alpha1.Resource][]*problem.Problem{}, map[v1alpha1.Resource]field.ErrorList{}
	for _, resource := range l.Resources {
		org, is := resource.Resource.(*v1alpha1.QuayOrganization)
		if !is {
			continue
		}
		family := []Resource{resource}
		if versions[resource.identity()] == 1 {
			family = append(family, dependents[client.ObjectKeyFromObject(org)]...)
		}
		union := tenancy.Merge(snapshotOf(family, connections))
		maps.Copy(refusals, refusalsIn(union, family))
		for _, warning := range union.Warnings() {
			l.noteField(resource, "", warning.String())
		}
		if org.Spec.ConnectionRef != nil && union.Connection == nil {
			maps.Copy(unchecked, union.Unchecked(resource.placed))
		}
	}
	// In the order of the input, each document is parsed once for its lines.
	l.Resources = slices.DeleteFunc(l.Resources, func(resource Resource) bool {
		for _, need := range unchecked[resource.Resource] {
			l.noteField(resource, need.Field, need.Detail+"; to check that, add the connection with -f")
		}
		for _, refusal := range refusals[resource.Resource] {
			l.refuseResource(resource, refusal)
		}
		return len(refusals[resource.Resource]) > 0
	})
}

// snapshotOf takes an organization, and then its dependents. It changes them to how they may be applied.
func snapshotOf(family []Resource, connections map[string]*v1alpha1.QuayConnection) *snapshot.Snapshot {
	org := family[0].Resource.(*v1alpha1.QuayOrganization)
	// The spec applies once it is resumed.
	org.Spec.Suspend = false
	s := &snapshot.Snapshot{
		Name: client.ObjectKeyFromObject(org), Time: time.Now(), Organization: org, Inventory: inventory.New(), Skipped: map[snapshot.Reference]error{},
	}
	for _, member := range family {
		if !member.placed {
			member.SetNamespace(org.Namespace)
		}
		s.Skipped[snapshot.Reference{Kind: snapshot.KindNamespace, Name: member.GetNamespace()}] = errNotInFiles
		if attachment, is := member.Resource.(v1alpha1.Attachment); is {
			s.Attachments = append(s.Attachments, attachment)
		}
	}
	if ref := org.Spec.ConnectionRef; ref != nil {
		s.Connection = connections[ref.Name]
	}
	if s.Connection != nil && !family[0].placed {
		s.Connection = s.Connection.DeepCopy()
		s.Connection.Spec.OrganizationNames = v1alpha1.NamesAny
		for i := range s.Connection.Spec.Assignments {
			s.Connection.Spec.Assignments[i].Namespace = org.Namespace
		}
	}
	return s
}

func refusalsIn(union *tenancy.Union, family []Resource) map[v1alpha1.Resource][]*problem.Problem {
	refusals, org := map[v1alpha1.Resource][]*problem.Problem{}, family[0].Resource
	if union.Problem != nil {
		refusals[org] = append(refusals[org], union.Problem)
	}
	for _, refusal := range union.Desired.Refusals {
		refusals[org] = append(refusals[org], refusal.About("%s", refusal.Key))
	}
	for _, verdict := range union.Verdicts {
		if verdict.Problem != nil {
			refusals[verdict.Attachment] = append(refusals[verdict.Attachment], verdict.Problem)
		}
	}
	for _, member := range family {
		pullSecret, is := member.Resource.(*v1alpha1.QuayPullSecret)
		if is && member.placed == family[0].placed && tenancy.ConsentTo(union.Snapshot, pullSecret).Answer == tenancy.Refused {
			refusals[pullSecret] = append(refusals[pullSecret], status.NotShared(pullSecret))
		}
	}
	return refusals
}

func (l *loader) refuseResource(resource Resource, refusal *problem.Problem) {
	for _, fault := range refusal.Fields {
		l.refuseField(resource, fault.Field, fault.Detail)
	}
	if len(refusal.Fields) == 0 {
		l.refuseField(resource, "", refusal.Error())
	}
}
