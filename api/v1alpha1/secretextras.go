package v1alpha1

// SecretExtras is what a pull Secret holds for programs other than the kubelet.
type SecretExtras struct {
	// Labels for the Secret.
	// +optional
	// +kubebuilder:validation:MaxProperties=50
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations for the Secret.
	// +optional
	// +kubebuilder:validation:MaxProperties=50
	Annotations map[string]string `json:"annotations,omitempty"`

	// Keys beside .dockerconfigjson. A value may hold $(registry), $(username) and $(password).
	// +optional
	// +kubebuilder:validation:MaxProperties=50
	Data map[string]string `json:"data,omitempty"`
}
