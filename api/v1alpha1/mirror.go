package v1alpha1

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

// MirrorSettings is what repository and organization mirrors have in common.
type MirrorSettings struct {
	// The robot of this organization that pushes the mirrored images.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$`
	Robot string `json:"robot"`

	// The time between syncs; at least 1m. A mirror is created with 1d.
	// +optional
	Interval Duration `json:"interval,omitempty"`

	// The time of the first sync; later ones follow at whole intervals from it. It is sent to Quay only when it changes. Without it, a new mirror runs at once.
	// +optional
	StartAt Timestamp `json:"startAt,omitempty"`

	// false pauses the mirror. The default is true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// Whether Quay checks the source's certificate. A mirror is created with true, and gets it again when false is dropped.
	// +optional
	VerifyTLS *bool `json:"verifyTLS,omitempty"`

	// How long one copy may take: 5m or more for a repository (from Quay 3.15), 30s to 1h for an organization.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// The proxies that Quay reaches the source through. They are cleared when this is dropped.
	// +optional
	Proxy *MirrorProxy `json:"proxy,omitempty"`

	// A Secret with the keys username and password, or a pull Secret with an entry for the source. They are sent to Quay only when they change.
	// +optional
	CredentialsSecretRef *LocalReference `json:"credentialsSecretRef,omitempty"`
}

// MirrorProxy is a mirror's proxy settings. An omitted one is cleared.
type MirrorProxy struct {
	// The proxy for plain HTTP.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	HTTPProxy string `json:"httpProxy,omitempty"`
	// The proxy for HTTPS.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	HTTPSProxy string `json:"httpsProxy,omitempty"`
	// Hosts to reach directly, separated by commas.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	NoProxy string `json:"noProxy,omitempty"`
}

// RepositoryMirror copies tags from another registry. Quay cannot delete one: when it leaves the spec, it is switched off.
type RepositoryMirror struct {
	// The repository to copy, as host[:port]/path, without a scheme or tag.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`a repository with its registry and without a scheme or tag, such as docker.io/library/nginx ^|^ *[-.a-zA-Z0-9]+(:[0-9]+)?/[-._/a-zA-Z0-9]+ *$`
	Source string `json:"source"`

	// The tags to copy, as globs such as "v1.*"; an entry may hold several, with commas. Quay deletes the repository's other tags.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=255
	Tags []string `json:"tags"`

	// The architectures to copy, from Quay 3.17: amd64, arm64, ppc64le and s390x. [] copies all, as a new mirror does.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:Pattern=`amd64, arm64, ppc64le or s390x, or several with commas ^|^ *((linux/)?(amd64|AMD64|x86_64|arm64|ARM64|aarch64|ppc64le|s390x)([ ,]+|$))+$`
	Architectures []string `json:"architectures,omitzero"`

	// Whether unsigned images are copied too. Dropping true ends that.
	// +optional
	UnsignedImages *bool `json:"unsignedImages,omitempty"`

	MirrorSettings `json:",inline"`
}

// OrganizationMirror copies the repositories of a namespace in another registry.
type OrganizationMirror struct {
	// The kind of source registry. Quay cannot change it once the organization has repositories.
	// +kubebuilder:validation:Enum=quay;harbor
	Type string `json:"type"`

	// The source registry's URL, with its scheme.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`a URL with its scheme and without credentials, such as https://quay.example.com ^|^ *https?://[^@\s]+ *$`
	URL string `json:"url"`

	// The organization or project to copy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Namespace string `json:"namespace"`

	// The repositories to copy, as globs; an entry may hold several, with commas. [] copies all, as a new mirror does.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=255
	Repositories []string `json:"repositories,omitzero"`

	// The visibility of the copies; a change also applies to those that exist. A mirror is created with private, and gets it again when public is dropped.
	// +optional
	Visibility Visibility `json:"visibility,omitempty"`

	MirrorSettings `json:",inline"`
}

func (c *canonicalizer) mirrorSettings(mirror *MirrorSettings, minTimeout time.Duration, path *field.Path) {
	c.items++
	mirror.Robot = c.robotName(mirror.Robot, path.Child("robot"))
	c.duration(mirror.Interval, time.Minute, path.Child("interval"))
	c.duration(mirror.Timeout, minTimeout, path.Child("timeout"))
	if _, err := mirror.StartAt.Parse(); mirror.StartAt != "" && err != nil {
		c.refuse(path.Child("startAt"), "%s", err)
	}
}

// globs refuses one that can match nothing, since a mirror deletes the tags that its globs do not match.
func (c *canonicalizer) globs(entries []string, isTag bool, path *field.Path) []string {
	globs := spelling.List(entries)
	if len(entries) > 0 && len(globs) == 0 {
		c.refuse(path, `holds no glob; write "*" for all`)
	}
	for _, glob := range globs {
		if stray := spelling.Unmatchable(glob); stray != "" {
			c.refuse(path, `%q matches nothing, since no name holds %q; write globs such as "v1.*", whose only wildcards are *, ? and [0-9]`, glob, stray)
			break
		}
		if strings.IndexAny(glob, ".-") == 0 || isTag && strings.Contains(glob, "/") {
			c.refuse(path, `%q matches nothing, since no name begins with "." or "-", and no tag holds "/"; for any text write "*", not ".*"`, glob)
			break
		}
	}
	return globs
}

// architectureNames has the names that Quay's form shows beside its own, and those of container tools.
var architectureNames = strings.NewReplacer("linux/", "", "x86_64", "amd64", "aarch64", "arm64")

func (c *canonicalizer) repositoryMirror(mirror *RepositoryMirror, path *field.Path) {
	mirror.Source = strings.TrimSpace(mirror.Source)
	mirror.Tags = c.globs(mirror.Tags, true, path.Child("tags"))
	for i, entry := range mirror.Architectures {
		mirror.Architectures[i] = architectureNames.Replace(strings.ToLower(entry))
	}
	mirror.Architectures = spelling.List(mirror.Architectures)
	c.mirrorSettings(&mirror.MirrorSettings, 5*time.Minute, path)
}

func (c *canonicalizer) organizationMirror(mirror *OrganizationMirror, path *field.Path) {
	mirror.Type = strings.ToLower(mirror.Type)
	mirror.URL = strings.TrimRight(strings.TrimSpace(mirror.URL), "/")
	mirror.Repositories = c.globs(mirror.Repositories, false, path.Child("repositories"))
	c.mirrorSettings(&mirror.MirrorSettings, 30*time.Second, path)
	if mirror.Timeout.Seconds() > 3600 {
		c.refuse(path.Child("timeout"), "must be 1h or less")
	}
}
