package v1alpha1

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ProxyCache is a pull-through cache. Quay cannot change one, so each change removes it and sets it up again; cached repositories stay.
type ProxyCache struct {
	// The upstream registry, as host[:port][/namespace], without a scheme.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`a registry without its scheme, such as docker.io or quay.io/team ^|^ *[-.a-zA-Z0-9]+(:[0-9]+)?(/[-._/a-zA-Z0-9]*)? *$`
	Registry string `json:"registry"`

	// Reach the registry over plain HTTP. Quay's default is false, which applies again when true is dropped.
	// +optional
	Insecure *bool `json:"insecure,omitempty"`

	// How long an unused tag stays cached. Quay's default is 1d.
	// +optional
	Expiration Duration `json:"expiration,omitempty"`

	// A Secret with the keys username and password, or a pull Secret with an entry for the source. They are sent to Quay only when they change.
	// +optional
	CredentialsSecretRef *LocalReference `json:"credentialsSecretRef,omitempty"`
}

func (c *canonicalizer) proxyCache(cache *ProxyCache, path *field.Path) {
	cache.Registry = strings.TrimRight(strings.TrimSpace(cache.Registry), "/")
	c.duration(cache.Expiration, time.Second, path.Child("expiration"))
}
