package ownership

// Cluster is how markers know a cluster.
type Cluster struct {
	// OwnerID is the name that people gave it. Two clusters may have the same, and it may change.
	OwnerID string
	// UID is that of its namespace kube-system.
	UID string
}

// Home is where a resource lives.
type Home struct {
	Cluster
	NamespaceUID string
}

// Marked reports whether a marker, held or released, is this cluster's by either of its names.
// So it includes those of the cluster that this one was rebuilt from.
func (c Cluster) Marked(marker Marker) bool {
	return c.OwnerID != "" && marker.OwnerID() == c.OwnerID || c.wrote(marker)
}

// wrote reports whether this very cluster wrote a marker. One without UIDs has only its owner ID to tell, whose default is the UID.
func (c Cluster) wrote(marker Marker) bool {
	if marker.ClusterUID != "" {
		return marker.ClusterUID == c.UID
	}
	id := marker.OwnerID()
	return id != "" && (id == c.OwnerID || id == c.UID)
}
