package v1alpha1

import "k8s.io/apimachinery/pkg/util/validation/field"

// Quota limits an organization's storage.
type Quota struct {
	// The size of the quota. It blocks no push unless rejectPercent is set.
	Limit ByteSize `json:"limit"`

	// Quay warns once this share of the quota is used: 1 to 100, as 80 or "80%".
	// +optional
	// +kubebuilder:validation:Type=""
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`a whole percentage from 1 to 100, such as 80 or 80% ^|^ *(100|[1-9][0-9]?) *%? *$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 1 && self <= 100",message="write a whole percentage from 1 to 100, or leave the field out for no limit"
	WarningPercent int32 `json:"warningPercent,omitempty"`

	// Quay rejects pushes once this share of the quota is used: 1 to 100, as 80 or "80%".
	// +optional
	// +kubebuilder:validation:Type=""
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`a whole percentage from 1 to 100, such as 80 or 80% ^|^ *(100|[1-9][0-9]?) *%? *$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 1 && self <= 100",message="write a whole percentage from 1 to 100, or leave the field out for no limit"
	RejectPercent int32 `json:"rejectPercent,omitempty"`
}

func (c *canonicalizer) quota(quota *Quota, path *field.Path) {
	if _, err := quota.Limit.Parse(); err != nil {
		c.refuse(path.Child("limit"), "%v", err)
	}
	const percentage = "a whole percentage from 1 to 100"
	c.number(quota.WarningPercent, path.Child("warningPercent"), percentage)
	c.number(quota.RejectPercent, path.Child("rejectPercent"), percentage)
}
