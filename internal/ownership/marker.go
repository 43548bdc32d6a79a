package ownership

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// Marker says who holds an organization. It is kept in the description of api.MarkerTeam.
type Marker struct {
	// Owner is <owner-id>/<namespace>/<name>.
	Owner string
	// Adopted is set unless the owner created the organization.
	Adopted bool
	// Released is set once the owner is gone and no successor may take its place unasked.
	Released bool
	// Archived is set beside Released if the owner took away every right to write before it went.
	Archived bool
	// ClusterUID and NamespaceUID tell the owner from a namesake. Version 0.2.0 and earlier wrote none.
	ClusterUID, NamespaceUID string
}

// Only the bracket is read, so the sentence may change, and later releases may add fields at the bracket's end.
var markerShape = regexp.MustCompile(`\[owner=(\S+) origin=(created|adopted) state=(held|released)(?: cluster=([^\s\]]+) namespace=([^\s\]]+))?( archived=true)?(?: [^\]]*)?\]`)

// ParseMarker reads a marker team's description.
func ParseMarker(description string) (Marker, bool) {
	fields := markerShape.FindStringSubmatch(description)
	if fields == nil {
		return Marker{}, false
	}
	return Marker{
		Owner: fields[1], Adopted: fields[2] == "adopted", Released: fields[3] == "released",
		ClusterUID: fields[4], NamespaceUID: fields[5], Archived: fields[6] != "",
	}, true
}

// String returns the description for the marker team.
func (m Marker) String() string {
	sentence, origin, state := "This organization is managed from Kubernetes: change it there, and keep this team.", "created", "held"
	if m.Adopted {
		origin = "adopted"
	}
	if m.Released {
		sentence, state = "This organization is no longer managed from Kubernetes. Keep this team.", "released"
	}
	more := ""
	if m.ClusterUID != "" && m.NamespaceUID != "" {
		more = fmt.Sprintf(" cluster=%s namespace=%s", m.ClusterUID, m.NamespaceUID)
	}
	if m.Archived {
		more += " archived=true"
	}
	return fmt.Sprintf("%s [owner=%s origin=%s state=%s%s]", sentence, m.Owner, origin, state, more)
}

// OwnerID returns the owner without its namespace and name.
func (m Marker) OwnerID() string {
	id, _ := splitOwner(m.Owner)
	return id
}

// Resource returns the QuayOrganization that the owner names.
func (m Marker) Resource() types.NamespacedName {
	_, namespace := splitOwner(m.Owner)
	return types.NamespacedName{Namespace: namespace, Name: path.Base(m.Owner)}
}

// splitOwner reads from the end, since an owner ID may hold slashes.
func splitOwner(owner string) (id, namespace string) {
	parts := strings.Split(owner, "/")
	if len(parts) < 3 {
		return "", ""
	}
	return strings.Join(parts[:len(parts)-2], "/"), parts[len(parts)-2]
}

// Ownership returns how the marker's owner holds the organization.
func (m Marker) Ownership() api.Ownership {
	if m.Adopted {
		return api.OwnershipAdopted
	}
	return api.OwnershipCreated
}

// MarkerIn returns the organization's marker, if it has one.
func MarkerIn(o *model.Observed) (Marker, bool) {
	if team := o.Teams[api.MarkerTeam]; team != nil {
		return ParseMarker(team.Description)
	}
	return Marker{}, false
}
