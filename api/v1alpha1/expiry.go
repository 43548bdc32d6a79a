package v1alpha1

// Expiry ends an entry by itself.
type Expiry struct {
	// From this time the entry counts as having left the spec. A date alone means its start in UTC.
	// +optional
	// +kubebuilder:validation:Pattern=`a date such as 2030-01-31, or a time with its zone, such as 2030-01-31T18:00:00Z ^|^ *([0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$`
	ExpiresAt Timestamp `json:"expiresAt,omitempty"`
}
