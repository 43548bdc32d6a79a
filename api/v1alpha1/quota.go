package v1alpha1

import "k8s.io/apimachinery/pkg/util/validation/field"

// Quota limits an organization's storage.
type Quota struct {
	// The size of the quota. It blocks no push unless rejectPercent is set.
	Limit ByteSize `json:"limit"`

	// Quay warns once this share of the quota is used.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	WarningPercent int32 `json:"warningPercent,omitempty"`

	// Quay rejects pushes once this share of the quota is used.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	RejectPercent int32 `json:"rejectPercent,omitempty"`
}

func (c *canonicalizer) quota(quota *Quota, path *field.Path) {
	if _, err := quota.Limit.Parse(); err != nil {
		c.refuse(path.Child("limit"), "%v", err)
	}
}
