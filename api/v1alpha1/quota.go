package v1alpha1

import "k8s.io/apimachinery/pkg/util/validation/field"

// Quota limits an organization's storage.
type Quota struct {
	// The size of the quota.
	Limit ByteSize `json:"limit"`

	// Quay warns once this share of the quota is used.
	// +optional
	WarningPercent Percent `json:"warningPercent,omitempty"`

	// Quay rejects pushes once this share of the quota is used.
	// With neither percentage, a quota that the operator creates or resizes gets 100.
	// +optional
	RejectPercent Percent `json:"rejectPercent,omitempty"`
}

func (c *canonicalizer) quota(quota *Quota, path *field.Path) {
	if _, err := quota.Limit.Parse(); err != nil {
		c.refuse(path.Child("limit"), "%v", err)
	}
	const percentage = "a whole percentage from 1 to 100"
	c.number(int32(quota.WarningPercent), path.Child("warningPercent"), percentage)
	c.number(int32(quota.RejectPercent), path.Child("rejectPercent"), percentage)
}
