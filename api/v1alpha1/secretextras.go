package v1alpha1

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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

// extrasAnnotation holds, on a Secret, the extras as its spec wrote them. So the Secret itself shows what is the
// spec's, and its data can follow a new token when that spec is gone.
const extrasAnnotation = Group + "/extras"

// maxExtrasBytes leaves room among a Secret's annotations, which hold the extras twice at most.
const maxExtrasBytes = 64 << 10

// ExtrasOn returns those that a Secret was last given.
func ExtrasOn(secret metav1.Object) *SecretExtras {
	extras := &SecretExtras{}
	// An annotation that someone has garbled is replaced by the next write.
	if json.Unmarshal([]byte(secret.GetAnnotations()[extrasAnnotation]), extras) != nil || len(extras.Validate(nil)) > 0 {
		return &SecretExtras{}
	}
	return extras
}

// RecordOn lets ExtrasOn find them.
func (e *SecretExtras) RecordOn(secret *metav1.ObjectMeta) {
	delete(secret.Annotations, extrasAnnotation)
	if len(e.Labels)+len(e.Annotations)+len(e.Data) > 0 {
		metav1.SetMetaDataAnnotation(secret, extrasAnnotation, e.encoded())
	}
}

func (e *SecretExtras) encoded() string {
	text, _ := json.Marshal(e) // It holds only strings.
	return string(text)
}

// Login has the values of the variables in data.
// +kubebuilder:object:generate=false
type Login struct{ Registry, Username, Password string }

// variable matches the escape "$$(", and a variable even if it is not closed.
var variable = regexp.MustCompile(`\$\$\(|\$\([^)\n]{0,64}\)?`)

func (l Login) valueOf(variable string) (value string, known bool) {
	value, known = map[string]string{"$(registry)": l.Registry, "$(username)": l.Username, "$(password)": l.Password, "$$(": "$("}[variable]
	return value, known
}

// DataFor returns the data with its variables filled in.
func (e *SecretExtras) DataFor(login Login) map[string][]byte {
	data := map[string][]byte{}
	for key, template := range e.Data {
		data[key] = []byte(variable.ReplaceAllStringFunc(template, func(name string) string {
			value, _ := login.valueOf(name)
			return value
		}))
	}
	return data
}

// Validate refuses what the API server would refuse on the Secret, and what the operator writes there itself.
func (e *SecretExtras) Validate(path *field.Path) field.ErrorList {
	var c canonicalizer
	refuseFor := func(at *field.Path, what string, faults []string) {
		if len(faults) > 0 {
			c.refuse(at, "is not a valid %s: %s", what, faults[0])
		}
	}
	mark := func(at *field.Path, key string) {
		refuseFor(at, "key", validation.IsQualifiedName(key))
		if strings.HasPrefix(key, Group+"/") {
			c.refuse(at, "keys that start with %s/ are the operator's own", Group)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(e.Labels)) {
		mark(path.Child("labels").Key(key), key)
		refuseFor(path.Child("labels").Key(key), "value", validation.IsValidLabelValue(e.Labels[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(e.Annotations)) {
		mark(path.Child("annotations").Key(key), strings.ToLower(key))
	}
	for _, key := range slices.Sorted(maps.Keys(e.Data)) {
		at := path.Child("data").Key(key)
		refuseFor(at, "key", validation.IsConfigMapKey(key))
		if key == corev1.DockerConfigJsonKey {
			c.refuse(at, "the operator writes this key itself")
		}
		for _, name := range variable.FindAllString(e.Data[key], -1) {
			if _, known := (Login{}).valueOf(name); !known {
				c.refuse(at, `%q is none of the variables $(registry), $(username) and $(password); for the text "$(", write "$$("`, name)
				break
			}
		}
	}
	if size := len(e.encoded()); size > maxExtrasBytes {
		c.refuse(path, "labels, annotations and data have %d bytes together; the limit is %d", size, maxExtrasBytes)
	}
	return c.errors
}
