package v1alpha1

// IsReference reports whether the resource only delivers the Secrets of an organization that is managed elsewhere. It may be nil.
func (o *QuayOrganization) IsReference() bool { return o != nil && o.Spec.Mode == ModeReference }

// ContentsInForce returns those that the mode does not ignore. They share memory with the spec.
func (o *QuayOrganization) ContentsInForce() Contents {
	if !o.IsReference() {
		return o.Spec.Contents
	}
	var contents Contents
	for _, robot := range o.Spec.QuayRobots {
		contents.QuayRobots = append(contents.QuayRobots, Robot{Name: robot.Name, RobotSettings: RobotSettings{Secret: robot.Secret, ShareWith: robot.ShareWith, Expiry: robot.Expiry}})
	}
	return contents
}

// Referred lets a reference know its Quay under a new name.
type Referred struct {
	// The registry.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Host string `json:"host,omitempty"`
	// A digest of the owner that the organization's marker named.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Owner string `json:"owner,omitempty"`
}
