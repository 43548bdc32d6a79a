package v1alpha1

// Access gives its team or robot a role on many repositories, now and as they are created. A repository's own perms win over it.
type Access struct {
	// The default is read.
	// +optional
	Role Role `json:"role,omitempty"`

	// A glob such as "release-*", or several with commas. "*" also matches "/". The default is every repository.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`a glob that is not blank, such as release-* ^|\S`
	Repositories string `json:"repositories,omitempty"`

	Expiry `json:",inline"`
}
