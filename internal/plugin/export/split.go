package export

import (
	"encoding/json"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

// maxListedRepositories is the CRD's limit for quayRepositories.
const maxListedRepositories = 2500

// split gives each repository a resource of its own, if the organization's cannot hold them all.
func (e *exporter) split(whole *api.QuayOrganization) ([]api.Resource, error) {
	encoded, err := json.Marshal(whole)
	if err != nil || len(whole.Spec.QuayRepositories) <= maxListedRepositories && len(encoded) <= schema.MaxResourceBytes {
		return []api.Resource{whole}, err
	}
	org := *whole
	org.Spec.QuayRepositories = nil
	resources := []api.Resource{&org}
	for _, repo := range whole.Spec.QuayRepositories {
		resources = append(resources, &api.QuayRepository{
			TypeMeta:   metav1.TypeMeta{APIVersion: org.APIVersion, Kind: "QuayRepository"},
			ObjectMeta: metav1.ObjectMeta{Name: attachmentName(e.org + "/" + repo.Name), Namespace: org.Namespace},
			Spec: api.QuayRepositorySpec{
				OrganizationRef: api.OrganizationReference{LocalReference: api.LocalReference{Name: org.Name}},
				Name:            repo.Name, RepositorySettings: repo.RepositorySettings,
			},
		})
	}
	e.note("its repositories are too much for one resource, so each is a QuayRepository")
	return resources, nil
}

var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

// attachmentName ends in a digest, since Kubernetes allows fewer names than Quay.
func attachmentName(path string) string {
	const longest = 200
	readable := punctuation.ReplaceAllString(path[:min(len(path), longest)], "-")
	return strings.Trim(readable, "-") + "-" + item.Digest(path)
}
