package specs

import (
	_ "embed" // for the recorded state
	"encoding/json"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

//go:embed testdata/blog-style.state.json
var blogStyleState string

// BlogStyleResult returns the organization and the users that the Ansible role made of schematest.BlogStyle
// in Quay 3.18.0, under other names if asked.
func BlogStyleResult(rename *strings.Replacer) (quaytest.Organization, map[string]quaytest.User, error) {
	var recorded recordedState
	err := json.Unmarshal([]byte(rename.Replace(blogStyleState)), &recorded)
	return recorded.organization(), recorded.Users, err
}

// recordedState is what the Ansible role left in a real Quay.
type recordedState struct {
	Name, Email   string
	TagExpiration int `json:"tag_expiration_s"`
	Applications  []struct {
		Name, Description string
		RedirectURI       string `json:"redirect_uri"`
		ApplicationURI    string `json:"application_uri"`
		AvatarEmail       string `json:"avatar_email"`
	}
	DefaultPerms []quaytest.DefaultPermission `json:"default_perms"`
	Prune        recordedPolicies
	Repositories map[string]struct {
		Description, State string
		Public             bool              `json:"is_public"`
		TeamPerms          map[string]string `json:"team_perms"`
		UserPerms          map[string]string `json:"user_perms"`
		Prune              recordedPolicies
	}
	Robots map[string]quaytest.Robot
	Teams  map[string]quaytest.Team
	Users  map[string]quaytest.User
}

type recordedPolicies []struct {
	quaytest.PrunePolicy
	Value json.RawMessage
}

func (r recordedPolicies) policies() (all []quaytest.PrunePolicy) {
	for _, policy := range r {
		policy.PrunePolicy.Value = strings.Trim(string(policy.Value), `"`)
		all = append(all, policy.PrunePolicy)
	}
	return all
}

func (r recordedState) organization() quaytest.Organization {
	org := quaytest.Organization{
		Email: r.Email, TagExpirationSeconds: r.TagExpiration, Teams: r.Teams, DefaultPermissions: r.DefaultPerms, Prune: r.Prune.policies(),
		Robots: map[string]quaytest.Robot{}, Repositories: map[string]quaytest.Repository{},
	}
	for _, app := range r.Applications {
		org.Applications = append(org.Applications, quaytest.Application(app))
	}
	for name, robot := range r.Robots {
		org.Robots[api.ShortRobotName(name)] = robot
	}
	for name, repo := range r.Repositories {
		org.Repositories[name] = quaytest.Repository{
			Description: repo.Description, Public: repo.Public, State: repo.State, TeamGrants: repo.TeamPerms, UserGrants: repo.UserPerms, Prune: repo.Prune.policies(),
		}
	}
	return org
}
