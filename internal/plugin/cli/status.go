package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
)

// state says whether a resource looks after an organization.
type state string

const (
	stateManaged   state = "Managed"
	stateArchived  state = "Archived"
	stateOrphaned  state = "Orphaned"
	stateUnmanaged state = "Unmanaged"
)

// reasonUnknown stands for the reason of a resource that could not be looked up.
const reasonUnknown = "Unknown"

// standing is one row of the command status.
type standing struct {
	Organization string `json:"organization"`
	State        state  `json:"state"`
	// Owner is the marker's, so it is the last one of an archived or orphaned organization.
	Owner  string `json:"owner,omitempty"`
	Reason string `json:"reason,omitempty"`
}

type statusCommand struct {
	*selection
	here ownership.Cluster
	// reachable is set if the cluster answers, if only with a refusal.
	reachable bool
	warnOnce  sync.Once
}

func newStatus(process Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "List every organization with its owner and state",
		Long: `List every organization that the credentials' user is an admin of.

  Managed     a resource holds it, and REASON is that of its condition Ready. The reason is
              OwnedElsewhere for another cluster's, and Unknown if the cluster does not tell
  Archived    its resource is gone, and has left it readable
  Orphaned    its resource is gone, and has left it as it was
  Unmanaged   it has no marker

Exit status: 0, or 2 if any organization could not be read.`,
		Example: `  kubectl quay status --connection central`,
		Args:    cobra.NoArgs,
	}
	s, output := &statusCommand{selection: newSelection(command, process)}, addListingFlag(command)
	s.all = true
	command.Flags().StringVar(&s.here.OwnerID, "owner-id", "", "The operator's --owner-id, for markers from before this cluster was rebuilt, or from release 0.2.0")
	command.RunE = func(command *cobra.Command, _ []string) error {
		s.findCluster(command.Context())
		list := newListing(s.stdout, output, "ORGANIZATION", "STATE", "OWNER", "REASON")
		failed := readEach(command.Context(), s.selection, nil, s.read, func(_ target, found standing) error { return list.add(found) })
		return cmp.Or(list.close(), failed)
	}
	return command
}

func (s standing) rows(add func(...string)) { add(s.Organization, string(s.State), s.Owner, s.Reason) }

func (s standing) writeJSON(w io.Writer, indent string) { fmt.Fprintf(w, "%s", indented(s, indent)) }

func (s *statusCommand) findCluster(ctx context.Context) {
	var system corev1.Namespace
	err := s.get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	s.here.UID = string(system.UID)
	if s.reachable = err == nil || apierrors.IsForbidden(err); !s.reachable {
		s.warn(err)
	}
}

func (s *statusCommand) warn(err error) {
	s.warnOnce.Do(func() {
		s.tell("warning", fmt.Sprintf("an organization with the reason %s may be orphaned, since its resource was not read (%v)", reasonUnknown, err))
	})
}

func (s *statusCommand) read(ctx context.Context, conn *connection.Connection, of target) (standing, error) {
	marker, failure := observe.ReadMarker(ctx, conn, of.org)
	found := standing{Organization: of.org, Owner: marker.Owner}
	switch {
	case failure != nil:
		return found, failure
	case marker.Owner == "":
		found.State = stateUnmanaged
	case marker.Archived:
		found.State = stateArchived
	case marker.Released:
		found.State = stateOrphaned
	default:
		found.State, found.Reason = s.lookUp(ctx, of.org, marker)
	}
	return found, nil
}

// lookUp asks the cluster about a marker that is held, since the deletion policy Orphan leaves it so.
func (s *statusCommand) lookUp(ctx context.Context, org string, marker ownership.Marker) (state, string) {
	if !s.reachable {
		return stateManaged, reasonUnknown
	}
	var resource api.QuayOrganization
	if err := s.get(ctx, marker.Resource(), &resource); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		s.warn(err)
		return stateManaged, reasonUnknown
	}
	reason, claimed := "", false
	if resource.OrganizationName() == org {
		reason = cmp.Or(resource.Status.Condition(api.ConditionReady).Reason, api.ReasonProgressing)
		claimed = resource.Status.Ownership != "" && (marker.ClusterUID == "" || marker.ClusterUID == resource.Status.ClusterUID)
	}
	switch {
	case claimed:
		return stateManaged, reason
	case s.here.Marked(marker):
		return stateOrphaned, reason
	case s.here.UID != "" && (marker.ClusterUID != "" || s.here.OwnerID != ""):
		return stateManaged, api.ReasonOwnedElsewhere
	default:
		s.warn(fmt.Errorf("this cluster lacks it, and may not be the one called %q; --owner-id settles that", marker.OwnerID()))
		return stateManaged, reasonUnknown
	}
}
