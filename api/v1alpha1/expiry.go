package v1alpha1

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Expiry ends an entry by itself.
type Expiry struct {
	// From this time the entry counts as having left the spec. A date alone means its start in UTC.
	// +optional
	// +kubebuilder:validation:Pattern=`a date such as 2030-01-31, or a time with its zone, such as 2030-01-31T18:00:00Z ^|^( *[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ].*([Zz]|UTC|utc|[+-][0-9]{2}:?[0-9]{2}))? *)?$`
	ExpiresAt Timestamp `json:"expiresAt,omitempty"`
}

// End returns when the entry expires, or the zero time if it does not.
func (e Expiry) End() (end time.Time) {
	if e.ExpiresAt != "" {
		end, _ = e.ExpiresAt.Parse()
	}
	return end
}

// Expired reports whether that time has come.
func (e Expiry) Expired(now time.Time) bool {
	end := e.End()
	return !end.IsZero() && !now.Before(end)
}

func (c *canonicalizer) expiry(e Expiry, entry *field.Path) {
	if e.ExpiresAt == "" {
		return
	}
	if _, err := e.ExpiresAt.Parse(); err != nil {
		c.refuse(entry.Child("expiresAt"), "%v", err)
	}
}
