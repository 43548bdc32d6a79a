package item

import (
	"slices"
	"strconv"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Feature is something that not every Quay offers.
type Feature struct {
	// Flag is its setting, without the prefix FEATURE_; empty if it has none.
	Flag string
	// Since is the first version that has it.
	Since string
	// onByDefault features count as on when the registry does not mention them.
	onByDefault bool
	// alsoNeeds are further flags, which are on by default.
	alsoNeeds []string
}

// The features that several kinds share, or that other packages ask about.
var (
	FeaturePrune         = Feature{Flag: "AUTO_PRUNE", Since: "3.13"}
	featureImmutability  = Feature{Flag: "IMMUTABLE_TAGS", Since: "3.17"}
	FeatureQuota         = Feature{Flag: "QUOTA_MANAGEMENT", Since: "3.7", alsoNeeds: []string{"EDIT_QUOTA", "SUPER_USERS"}}
	featureRepoMirror    = Feature{Flag: "REPO_MIRROR", Since: "3.5"}
	FeatureOrgMirror     = Feature{Flag: "ORG_MIRROR", Since: "3.17"}
	FeatureArchitectures = Feature{Flag: "SPARSE_INDEX", Since: "3.17"}
	FeatureFullAccess    = Feature{Flag: "SUPERUSERS_FULL_ACCESS", Since: "3.8"}
	FeatureTagExpiration = Feature{Flag: "CHANGE_TAG_EXPIRATION", Since: "3.5", onByDefault: true}
	FeatureNestedNames   = Feature{Flag: "EXTENDED_REPOSITORY_NAMES", Since: "3.6", onByDefault: true}
)

// EnabledFlags returns the flags that are on, of those that matter to a plan.
func EnabledFlags(config quayclient.Config) []string {
	features := []*Feature{&FeatureTagExpiration, &FeatureNestedNames, &FeatureFullAccess, &FeatureArchitectures}
	for _, kind := range kinds {
		features = append(features, kind.Feature)
	}
	var flags []string
	for _, feature := range features {
		if feature != nil && feature.Flag != "" && feature.Enabled(config) {
			flags = append(flags, feature.Flag)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(flags)))
}

// FeatureOf returns the feature that an item needs, or nil.
func FeatureOf(key Key) *Feature { return KindOf(key).Feature }

// Enabled reports whether the feature's flags are on, in a Quay that is not known to be too old. One that hides its version may still lack it.
func (f Feature) Enabled(config quayclient.Config) bool {
	return len(f.flagsOff(config)) == 0 && (config.Version == "" || QuayIsAtLeast(config, f.Since))
}

func (f Feature) flagsOff(config quayclient.Config) (off []string) {
	for _, flag := range append([]string{f.Flag}, f.alsoNeeds...) {
		if on, mentioned := config.Features[flag]; !on && (mentioned || flag == f.Flag && !f.onByDefault) {
			off = append(off, flag)
		}
	}
	return off
}

// Unsupported returns the problem of a spec that needs the feature where Quay lacks it.
func (f Feature) Unsupported(config quayclient.Config) *problem.Problem {
	switch off := f.flagsOff(config); {
	case f.Flag == "":
		return problem.Stall(api.ReasonUnsupported, "needs Quay %s or later", f.Since).Advise(UpgradeOrDrop)
	case len(off) == 0:
		return problem.Stall(api.ReasonUnsupported, "needs Quay %s or later; FEATURE_%s is on, but this Quay does not offer it", f.Since, f.Flag).Advise(UpgradeOrDrop)
	default:
		return problem.Stall(api.ReasonUnsupported, "needs FEATURE_%s, in Quay %s or later", strings.Join(off, " and FEATURE_"), f.Since).
			Advise("turn it on, or drop this from the spec")
	}
}

// UpgradeOrDrop is the advice for what a Quay is too old for.
const UpgradeOrDrop = "upgrade Quay, or drop it from the spec"

// QuayIsAtLeast is false for a Quay that does not tell its version, as none before 3.16 does.
func QuayIsAtLeast(config quayclient.Config, release string) bool {
	running, wanted := majorAndMinor(config.Version), majorAndMinor(release)
	return slices.Compare(running[:], wanted[:]) >= 0
}

// majorAndMinor is zero for an empty release. It is asked for each item, where a regular expression took most of a plan's time.
func majorAndMinor(release string) (numbers [2]int) {
	for i := range numbers {
		var digits string
		digits, release, _ = strings.Cut(release, ".")
		numbers[i], _ = strconv.Atoi(digits)
	}
	return numbers
}

// QuotaLimitsUnsupported is the problem of a quota limit where Quay lets nobody set one.
var QuotaLimitsUnsupported = problem.Stall(api.ReasonUnsupported, "from Quay 3.16, quota limits need FEATURE_%s", FeatureFullAccess.Flag).
	Advise("turn it on, or drop warningPercent and rejectPercent")

// QuotaLimitsRefused reports whether this Quay is known to be such a one.
func QuotaLimitsRefused(config quayclient.Config) bool {
	return QuayIsAtLeast(config, "3.16") && !FeatureFullAccess.Enabled(config)
}

// CheckQuota returns what keeps a user of a registry from applying a quota whole, if anything.
func CheckQuota(quota *api.Quota, config quayclient.Config, user quayclient.Identity) *problem.Problem {
	switch {
	case !FeatureQuota.Enabled(config):
		return FeatureQuota.Unsupported(config)
	case !user.SuperUser:
		return problem.Stall(api.ReasonForbidden, "user %q may not set a quota with these credentials", user.Username).Advise(problem.BeSuperuser)
	case quota.WarningPercent+quota.RejectPercent > 0 && QuotaLimitsRefused(config):
		return QuotaLimitsUnsupported
	default:
		return nil
	}
}
