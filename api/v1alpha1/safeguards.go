package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// Safeguards adjust the protection against a bad commit. Where an organization and its connection both set one, the stricter value applies.
type Safeguards struct {
	// If more than this many things would be removed within ten minutes, all of them wait for approval. 0 means every one. The default is no limit.
	// +optional
	MaxRemovals *Count `json:"maxRemovals,omitempty"`

	// How long a removed robot stays in Quay, with its token and without access. The default is 7d, and 0 deletes at once.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self <= 0 || self >= 3600",message="a number below 3600 needs its unit, as in 30d, 12h or 90s"
	KeepRobotsFor Duration `json:"keepRobotsFor,omitempty"`
}

// Stricter returns the stricter of each value that is written. Either side may be nil.
func (s *Safeguards) Stricter(other *Safeguards) Safeguards {
	var strictest Safeguards
	for _, given := range []*Safeguards{s, other} {
		if given == nil {
			continue
		}
		if given.MaxRemovals != nil && (strictest.MaxRemovals == nil || *given.MaxRemovals < *strictest.MaxRemovals) {
			strictest.MaxRemovals = new(*given.MaxRemovals)
		}
		if strictest.KeepRobotsFor == "" || given.KeepRobotsFor.Seconds() > strictest.KeepRobotsFor.Seconds() {
			strictest.KeepRobotsFor = given.KeepRobotsFor
		}
	}
	return strictest
}

func (c *canonicalizer) safeguards(safeguards *Safeguards) {
	if safeguards != nil {
		c.number(int32(ptr.Deref(safeguards.MaxRemovals, 0)), field.NewPath("spec", "safeguards", "maxRemovals"), "a whole number up to 1000000")
		c.longDuration(safeguards.KeepRobotsFor, 0, field.NewPath("spec", "safeguards", "keepRobotsFor"))
	}
}

// SafeguardsStatus holds the written safeguards that are in force, and what they have counted. Items stand in it as short digests.
type SafeguardsStatus struct {
	Safeguards `json:",inline"`

	// Set while the spec asks for looser values. They apply ten minutes later, unless something is removed or waits meanwhile.
	// +optional
	QuietSince metav1.Time `json:"quietSince,omitzero"`

	// Since when removals have been waiting under maxRemovals. The ten minutes in which earlier removals count end here.
	// +optional
	WaitingSince metav1.Time `json:"waitingSince,omitzero"`

	// When the number of waiting removals fell to maxRemovals or below. They go ahead shortly after, unless a revert takes them back too.
	// +optional
	FewSince metav1.Time `json:"fewSince,omitzero"`

	// The latest removals.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50000
	Recent []RemovalBatch `json:"recent,omitempty"`

	// The removals that were approved, or were few enough, and have yet to be made.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200000
	// +kubebuilder:validation:items:MaxLength=16
	Approved []string `json:"approved,omitempty"`

	// The latest approval codes that were used. They do not work again.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=64
	UsedApprovals []string `json:"usedApprovals,omitempty"`
}

// RemovalBatch is the removals that one reconcile began.
type RemovalBatch struct {
	// When it began them.
	At metav1.Time `json:"at"`
	// What it removed.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200000
	// +kubebuilder:validation:items:MaxLength=16
	Items []string `json:"items"`
	// How many more it removed than are listed.
	// +optional
	More int32 `json:"more,omitempty"`
}

// KeptRobot is a robot that was removed and has no access, but still exists.
type KeptRobot struct {
	// The robot's short name.
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`
	// When it will be deleted.
	DeleteAfter metav1.Time `json:"deleteAfter"`
}
