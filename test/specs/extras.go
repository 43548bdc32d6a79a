package specs

import (
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// RandomExtras draws valid labels, annotations and data for a pull Secret.
func RandomExtras(t *rapid.T) api.SecretExtras {
	draw := func(values ...string) map[string]string {
		return rapid.MapOfN(rapid.SampledFrom([]string{"one", "two"}), rapid.SampledFrom(values), 0, 2).Draw(t, "")
	}
	return api.SecretExtras{Labels: draw("", "repository"), Annotations: draw(texts...), Data: draw("", "$(registry)/charts", "$(username):$(password)")}
}

// RandomAssignments draws a connection's entries. One may give an organization to its namespace, and the other is about neither.
func RandomAssignments(t *rapid.T, org, namespace string) []api.Assignment {
	return some(t, []api.Assignment{{Organization: org, Namespace: namespace}, {Organization: "other", Namespace: "other"}}, func(entry api.Assignment) api.Assignment {
		entry.Allow = some(t, []api.Privilege{api.AllowAdminAccess, api.AllowTeamSync}, func(privilege api.Privilege) api.Privilege { return privilege })
		return entry
	})
}
