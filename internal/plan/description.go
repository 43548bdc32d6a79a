package plan

import (
	"crypto/sha256"
	"fmt"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Abridge returns what a plan needs of a team's or a repository's description: enough to tell whether it is the
// declared one. A digest is longer than any description that is kept as it is, so none can pass for another.
func Abridge(team, description string) string {
	if len(description) <= 2*sha256.Size || team == api.MarkerTeam {
		return description
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(description)))
}

// descriptionDiffers reports whether a description is declared, and is not the observed one, abridged or whole.
func descriptionDiffers(want *string, have string) bool {
	return want != nil && *want != have && Abridge("", *want) != have
}
