package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
)

// A pattern is a tag pattern, where it was written, and the check for its kind of policy.
type pattern struct {
	text  *string
	path  *field.Path
	check func(string) error
}

// checkPatterns drops each resource with a tag pattern that Quay would misread.
func (l *loader) checkPatterns() {
	l.Resources = slices.DeleteFunc(l.Resources, func(resource Resource) bool {
		refused := false
		for _, pattern := range patternsIn(resource.Resource) {
			if pattern.text == nil || *pattern.text == "" {
				continue
			}
			if err := pattern.check(spelling.Trim(*pattern.text)); err != nil {
				l.refuseField(resource, pattern.path.String(), err.Error())
				refused = true
			}
		}
		return refused
	})
}

// patternsIn reads the spec as written, since the canonical form has lost the role's spelling, and with it the line.
func patternsIn(resource v1alpha1.Resource) []pattern {
	spec := field.NewPath("spec")
	switch object := resource.(type) {
	case *v1alpha1.QuayOrganization:
		contents := object.ContentsInForce()
		patterns := prunePatterns(contents.QuayPrune, spec.Child("quayPrune"))
		patterns = append(patterns, immutabilityPatterns(contents.QuayImmutability, spec.Child("quayImmutability"))...)
		for i, repository := range contents.QuayRepositories {
			patterns = append(patterns, repositoryPatterns(repository.RepositorySettings, spec.Child("quayRepositories").Index(i))...)
		}
		return patterns
	case *v1alpha1.QuayRepository:
		return repositoryPatterns(object.Spec.RepositorySettings, spec)
	case *v1alpha1.QuayConnection:
		if baseline := object.Spec.Baseline; baseline != nil {
			return prunePatterns(baseline.QuayPrune, spec.Child("baseline", "quayPrune"))
		}
	}
	return nil
}

func repositoryPatterns(repository v1alpha1.RepositorySettings, path *field.Path) []pattern {
	return append(prunePatterns(repository.Prune, path.Child("prune")), immutabilityPatterns(repository.Immutability, path.Child("immutability"))...)
}

func prunePatterns(policies []v1alpha1.PrunePolicy, path *field.Path) (patterns []pattern) {
	for i, policy := range policies {
		patterns = append(patterns,
			pattern{policy.TagPattern, path.Index(i).Child("tagPattern"), tagpattern.CheckPrune},
			pattern{policy.RoleTagPattern, path.Index(i).Child("tag_pattern"), tagpattern.CheckPrune})
	}
	return patterns
}

func immutabilityPatterns(policies []v1alpha1.ImmutabilityPolicy, path *field.Path) (patterns []pattern) {
	for i, policy := range policies {
		patterns = append(patterns,
			pattern{&policy.TagPattern, path.Index(i).Child("tagPattern"), tagpattern.CheckImmutability},
			pattern{&policy.RoleTagPattern, path.Index(i).Child("tag_pattern"), tagpattern.CheckImmutability})
	}
	return patterns
}
