package manifest

import (
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

// noteDoubts notes what the operator warns of, or refuses only if Quay does not have it yet.
func (l *loader) noteDoubts() {
	names := l.organizationNames()
	for _, resource := range l.Resources {
		org, declared := declarationOf(resource, names)
		for i, robot := range declared.QuayRobots {
			for j, federation := range robot.Federations {
				if doubt := spelling.FederationDoubt(federation.Issuer, federation.Subject); doubt != "" {
					l.noteField(resource, declared.Path("quayRobots", i).Child("federations").Index(j).String(), doubt)
				}
			}
		}
		for i, repository := range declared.QuayRepositories {
			if short, doubled := spelling.WithinOrganization(names[org], repository.Name); doubled {
				l.noteField(resource, declared.Path("quayRepositories", i).Child("name").String(),
					"repeats the organization's name, so the operator refuses it unless Quay has that repository; write "+short)
			}
		}
	}
}
