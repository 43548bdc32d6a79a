package specs

import (
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// Drift is a change that is made by hand, and a part of what the operator must say about it.
type Drift struct {
	// Edits are separated by "; ", with $ORG for the organization's path and $REPOS for that of its repositories.
	Edits string
	// Repaired is in a DriftRepaired Event. Reported is new in the status or an Event, or names a Secret that is written, and Dropped leaves the status.
	Repaired, Reported, Dropped string
	// Nameless is set for a repair of which Quay's log does not say who made it necessary.
	Nameless bool
}

// Drifting is an organization, and the edits that it suffers one after another. Each is small, so that what a quiet
// resync reads for one kind of item does not cover for another.
type Drifting struct {
	Name string
	// Needs are the features that Quay must have on, or its kind of authentication. QUOTA_LIMITS stands for the right to set those.
	Needs []string
	// Quay is a simulator that has them.
	Quay quaytest.Options
	// Before is done by hand ahead of the spec.
	Before string
	Spec   string
	Drifts []Drift
}

// EditsOf returns the edits in a Drift or Drifting for an organization.
func EditsOf(text, org string) (edits []Edit) {
	text = strings.NewReplacer("$ORG", "/organization/"+org, "$REPOS", "/repository/"+org, "$org", org).Replace(text)
	for edit := range strings.SplitSeq(text, "; ") {
		if edit != "" {
			edits = append(edits, Edit(edit))
		}
	}
	return edits
}

// Suits reports whether a Quay offers what the organization needs.
func (d Drifting) Suits(config quayclient.Config) bool {
	// A Quay that does not tell its release is older than 3.16, and lists flags that it ignores.
	old := config.Version == ""
	for _, need := range d.Needs {
		has := config.Features[need] || config.AuthenticationType == need
		switch need {
		case "QUOTA_LIMITS":
			has = old || config.Features["SUPERUSERS_FULL_ACCESS"]
		case "IMMUTABLE_TAGS", "ORG_MIRROR", "QUOTA_NOTIFICATIONS":
			has = has && !old
		}
		if !has {
			return false
		}
	}
	return true
}

const (
	newUser   = `POST /superuser/users/ {"username":"$org-eve","email":"$org-eve@example.test"}`
	federated = `POST $ORG/robots/ci/federation [{"issuer":"` + issuer + `","subject":"by-hand"}]`
	newRepo   = `POST /repository {"namespace":"$org","repository":"stray","visibility":"private","description":""}`
	newMirror = `{"external_reference":"registry.example.test/ubi","robot_username":"$org+sync","sync_interval":3600,"sync_start_date":"2099-01-01T00:00:00Z",` +
		`"skopeo_timeout_interval":300,"root_rule":{"rule_kind":"tag_glob_csv","rule_value":["latest"]}}`
	slack       = `"method":"slack","config":{"url":"https://registry.example.test/hook"},"eventConfig":{}`
	slackInSpec = `method: slack, urlSecretRef: {name: first, key: url}`
)

// Driftings holds every kind of edit by hand that the operator repairs or reports.
func Driftings() []Drifting {
	database, mailing := Database(), Database()
	mailing.Invitations = true
	return []Drifting{
		{Name: "settings", Quay: database, Spec: `{quayOrgEmail: $org@example.test, quayTagExpiration: 1w, quayPrune: [{method: tags, value: 5}]}`, Drifts: []Drift{
			{Edits: `PUT $ORG {"email":"$org-other@example.test"}`, Repaired: "e-mail"},
			{Edits: `PUT $ORG {"tag_expiration_s":86400}`, Repaired: "tag expiration"},
			{Edits: `PUT $ORG/autoprunepolicy/* {"method":"number_of_tags","value":7}`, Repaired: "add prune policy"},
			{Edits: `DELETE $ORG/autoprunepolicy/*`, Repaired: "add prune policy"},
			{Edits: `POST $ORG/autoprunepolicy/ {"method":"number_of_tags","value":9}`, Reported: "9"},
			{Edits: `DELETE $ORG/team/` + api.MarkerTeam, Repaired: "add marker", Nameless: true},
		}},
		{Name: "teams", Quay: database, Spec: `{quayRobots: [{name: ci}], quayTeams: [{name: devs, role: creator, description: Developers, members: [alice, $org+ci]}]}`, Drifts: []Drift{
			{Edits: `PUT $ORG/team/devs {"role":"admin"}`, Repaired: `change team "devs"`},
			{Edits: `PUT $ORG/team/devs {"role":"creator","description":"By hand"}`, Repaired: `change team "devs"`},
			{Edits: `PUT $ORG/team/devs/members/admin`, Repaired: `remove member "admin"`},
			{Edits: `DELETE $ORG/team/devs/members/$org+ci`, Repaired: `+ci" of team "devs"`},
			{Edits: `DELETE $ORG/team/devs/members/$org+ci; PUT $ORG/team/devs/members/admin`, Repaired: `remove member "admin"`},
			{Edits: `DELETE $ORG/members/alice`, Repaired: `add member "alice"`, Nameless: true},
			{Edits: `DELETE $ORG/team/devs`, Repaired: `add team "devs"`},
			{Edits: `PUT $ORG/team/stray {"role":"member"}`, Reported: `team "stray"`},
		}},
		{Name: "robots", Quay: database, Spec: `quayRobots: [{name: ci, description: Builds, secret: {name: ci}, federations: [{issuer: "` + issuer + `", subject: main}]}]`, Drifts: []Drift{
			{Edits: `POST $ORG/robots/ci/regenerate`, Reported: "Secret shop/ci"},
			{Edits: federated, Repaired: `federation of robot "ci"`},
			{Edits: `DELETE $ORG/robots/ci/federation`, Repaired: `federation of robot "ci"`},
			{Edits: `DELETE $ORG/robots/ci`, Repaired: `add robot "ci"`},
			{Edits: `PUT $ORG/robots/stray {}`, Reported: `robot "stray"`},
			{Edits: `DELETE $ORG/robots/ci; PUT $ORG/robots/ci {"description":"By hand"}`, Reported: "robot's description"},
		}},
		{Name: "federations and applications in no spec", Quay: database, Spec: `quayRobots: [{name: ci}]`, Drifts: []Drift{
			{Edits: federated, Reported: `by-hand" of robot "ci"`},
			{Edits: `DELETE $ORG/robots/ci/federation`, Dropped: `by-hand" of robot "ci"`},
			{Edits: `POST $ORG/applications {"name":"stray"}`, Reported: `application "stray"`},
		}},
		{Name: "federations under Remove", Quay: database, Spec: `{unmanagedAccess: Remove, quayRobots: [{name: ci}]}`, Drifts: []Drift{
			{Edits: federated, Repaired: `federation of robot "ci"`, Nameless: true},
		}},
		{Name: "defaults and applications", Quay: database, Spec: `{quayTeams: [{name: devs}], quayDefaultPerms: [{name: devs, type: team, role: write}],
			quayApplications: [{name: portal, description: Portal, secret: {name: portal}}]}`, Drifts: []Drift{
			{Edits: `PUT $ORG/prototypes/* {"role":"admin"}`, Repaired: `change default permission "team/devs"`},
			{Edits: `DELETE $ORG/prototypes/*`, Repaired: `add default permission "team/devs"`},
			{Edits: `PUT $ORG/applications/* {"name":"portal","description":"By hand","redirect_uri":"","application_uri":""}`, Repaired: `change application "portal"`},
			{Edits: `POST $ORG/applications/*/resetclientsecret`, Reported: "Secret shop/portal"},
			{Edits: `DELETE $ORG/applications/*`, Repaired: `add application "portal"`},
			{Edits: `POST $ORG/prototypes {"role":"read","delegate":{"kind":"user","name":"bob"}}`, Reported: `default permission "user/bob"`},
		}},
		{Name: "repositories", Quay: database, Spec: `{quayRobots: [{name: ci}], quayTeams: [{name: devs}], quayRepositories: [{name: web, visibility: private,
			description: Front end, repoState: NORMAL, perms: [{name: devs, type: team, role: write}, {name: ci, type: robot}], prune: [{method: tags, value: 5}],
			notifications: [{title: pushes, event: repo_push, ` + slackInSpec + `}]}]}`, Drifts: []Drift{
			{Edits: `POST $REPOS/web/changevisibility {"visibility":"public"}`, Repaired: "public to private"},
			{Edits: `PUT $REPOS/web {"description":"By hand"}`, Repaired: "description"},
			{Edits: `PUT $REPOS/web/changestate {"state":"READ_ONLY"}`, Repaired: "READ_ONLY to NORMAL"},
			{Edits: `PUT $REPOS/web/permissions/team/devs {"role":"admin"}`, Repaired: "admin to write"},
			{Edits: `DELETE $REPOS/web/permissions/team/devs`, Repaired: `add grant "team/devs"`},
			{Edits: `PUT $REPOS/web/permissions/user/$org+ci {"role":"write"}`, Repaired: "write to read"},
			{Edits: `DELETE $REPOS/web/permissions/user/$org+ci`, Repaired: `add grant "robot/ci"`},
			{Edits: `PUT $REPOS/web/autoprunepolicy/* {"method":"number_of_tags","value":7}`, Repaired: "add prune policy"},
			{Edits: `DELETE $REPOS/web/autoprunepolicy/*`, Repaired: "add prune policy"},
			{Edits: `DELETE $REPOS/web/notification/*`, Repaired: `add notification "pushes"`},
			{Edits: `POST $REPOS/web/notification/ {"title":"pushes","event":"repo_push",` + slack + `}`, Reported: "a second one"},
			{Edits: `DELETE $REPOS/web`, Repaired: `add repository "web"`},
		}},
		{Name: "people", Needs: []string{"Database"}, Quay: database, Before: newUser,
			Spec: `quayRepositories: [{name: web, perms: [{name: $org-eve, role: write}]}]`, Drifts: []Drift{
				{Edits: `PUT $REPOS/web/permissions/user/$org-eve {"role":"admin"}`, Repaired: "admin to write"},
				{Edits: `DELETE $REPOS/web/permissions/user/$org-eve`, Repaired: "add grant"},
				{Edits: `DELETE $ORG/members/$org-eve`, Repaired: "add grant", Nameless: true},
				{Edits: `DELETE /superuser/users/$org-eve`, Reported: "PartiallyApplied"},
			}},
		{Name: "people in no spec", Quay: database, Spec: `quayRepositories: [{name: web}]`, Drifts: []Drift{
			{Edits: `PUT $REPOS/web/permissions/user/bob {"role":"read"}`, Reported: `grant "user/bob"`},
			{Edits: `DELETE $ORG/members/bob`, Dropped: `grant "user/bob"`},
			{Edits: `POST $REPOS/web/changevisibility {"visibility":"public"}`, Reported: "public"},
			{Edits: `DELETE $ORG`, Repaired: "add organization", Nameless: true},
		}},
		{Name: "a person's default permission", Needs: []string{"Database"}, Quay: database, Before: newUser, Spec: `quayDefaultPerms: [{name: $org-eve}]`, Drifts: []Drift{
			{Edits: `DELETE /superuser/users/$org-eve`, Reported: "PartiallyApplied"},
		}},
		{Name: "users", Needs: []string{"Database"}, Quay: database, Spec: `quayUsers: [{username: $org-dana, email: $org-dana@example.test}]`, Drifts: []Drift{
			{Edits: `PUT /superuser/users/$org-dana {"email":"$org-other@example.test"}`, Repaired: "e-mail", Nameless: true},
			{Edits: `DELETE /superuser/users/$org-dana`, Repaired: "add user", Nameless: true},
		}},
		{Name: "rules and Remove", Quay: database, Spec: `{unmanagedAccess: Remove, quayTeams: [{name: devs}], quayRepositories: [{name: web}],
			quayRepositoryPerms: [{repositories: "*", name: devs, type: team}, {repositories: "*", name: carol}]}`, Drifts: []Drift{
			{Edits: `DELETE $ORG/members/carol`, Repaired: `add grant "user/carol"`, Nameless: true},
			{Edits: newRepo, Reported: `add grant "team/devs" of repository "stray"`},
			{Edits: `PUT $REPOS/web/permissions/user/bob {"role":"read"}`, Repaired: `remove grant "user/bob"`},
			{Edits: `PUT $ORG/robots/stray {}`, Repaired: `remove robot "stray"`},
			{Edits: `PUT $ORG/team/stray {"role":"admin"}`, Repaired: `remove team "stray"`},
			{Edits: `POST $ORG/prototypes {"role":"read","delegate":{"kind":"user","name":"bob"}}`, Repaired: `remove default permission "user/bob"`},
			{Edits: `PUSH $org pushed`, Reported: `add grant "team/devs" of repository "pushed"`},
		}},
		{Name: "pushes by digest", Needs: []string{"QUOTA_MANAGEMENT"}, Quay: database,
			Spec: `{quayTeams: [{name: devs}], quayRepositoryPerms: [{repositories: "*", name: devs, type: team}]}`, Drifts: []Drift{
				{Edits: `PUSH-BY-DIGEST $org first`, Reported: `add grant "team/devs" of repository "first"`},
				{Edits: `PUSH-BY-DIGEST $org second`, Reported: `add grant "team/devs" of repository "second"`},
			}},
		{Name: "quota", Needs: []string{"QUOTA_MANAGEMENT"}, Quay: database, Spec: `quayQuota: {limit: 1Gi}`, Drifts: []Drift{
			{Edits: `PUT /superuser$ORG/quota/* {"limit_bytes":1024}`, Repaired: "change quota", Nameless: true},
			{Edits: `DELETE /superuser$ORG/quota/*`, Repaired: "add quota", Nameless: true},
		}},
		{Name: "quota limits", Needs: []string{"QUOTA_MANAGEMENT", "QUOTA_LIMITS"}, Quay: database, Spec: `quayQuota: {limit: 1Gi, warningPercent: 80}`, Drifts: []Drift{
			{Edits: `PUT $ORG/quota/*/limit/* {"type":"Warning","threshold_percent":50}`, Repaired: "change quota limit", Nameless: true},
			{Edits: `DELETE $ORG/quota/*/limit/*`, Repaired: "add quota limit", Nameless: true},
		}},
		{Name: "quota notifications", Needs: []string{"QUOTA_NOTIFICATIONS"}, Quay: database,
			Spec: `{quayQuota: {limit: 1Gi}, quayQuotaNotifications: [{title: full, event: quota_error, ` + slackInSpec + `}]}`, Drifts: []Drift{
				{Edits: `DELETE $ORG/notifications/*`, Repaired: `add notification "full"`},
			}},
		{Name: "immutability", Needs: []string{"IMMUTABLE_TAGS"}, Quay: database,
			Spec: `{quayImmutability: [{tagPattern: v1}], quayRepositories: [{name: web, immutability: [{tagPattern: v2}]}]}`, Drifts: []Drift{
				{Edits: `PUT $ORG/immutabilitypolicy/* {"tagPattern":"by-hand"}`, Repaired: `add immutability policy "v1"`},
				{Edits: `DELETE $REPOS/web/immutabilitypolicy/*`, Repaired: `add immutability policy "v2"`},
			}},
		{Name: "proxy cache", Needs: []string{"PROXY_CACHE"}, Quay: database, Spec: `quayProxyCache: {registry: registry.example.test}`, Drifts: []Drift{
			{Edits: `DELETE $ORG/proxycache`, Repaired: "add proxy cache"},
			{Edits: `DELETE $ORG/proxycache; POST $ORG/proxycache {"org_name":"$org","upstream_registry":"registry.example.test/by-hand"}`, Repaired: "proxy cache"},
		}},
		{Name: "repository mirror", Needs: []string{"REPO_MIRROR"}, Quay: database, Spec: `{quayRobots: [{name: sync}, {name: ci}],
			quayRepositories: [{name: ubi, mirror: {source: registry.example.test/ubi, tags: [latest], robot: sync, interval: 12h}}]}`, Drifts: []Drift{
			{Edits: `PUT $REPOS/ubi/mirror {"sync_interval":600}`, Repaired: "change mirror"},
			{Edits: `PUT $REPOS/ubi/mirror {"root_rule":{"rule_kind":"tag_glob_csv","rule_value":["by-hand"]}}`, Repaired: "change mirror"},
			{Edits: `POST $REPOS/ubi/mirror/sync-now`, Reported: "SYNC_NOW"},
			// The first gives the robot a grant, and the second finds that there.
			{Edits: `PUT $REPOS/ubi/mirror {"robot_username":"$org+ci"}`, Repaired: "change mirror", Nameless: true},
			{Edits: `PUT $REPOS/ubi/mirror {"robot_username":"$org+ci"}`, Repaired: "change mirror", Nameless: true},
		}},
		{Name: "a mirror's readers", Needs: []string{"REPO_MIRROR"}, Quay: database, Spec: `{quayRobots: [{name: sync}, {name: ci}], quayRepositories: [
			{name: ubi, perms: [{name: ci, type: robot}], mirror: {source: registry.example.test/ubi, tags: [latest], robot: sync}}]}`, Drifts: []Drift{
			{Edits: `PUT $REPOS/ubi/mirror {"robot_username":"$org+ci"}; PUT $REPOS/ubi/mirror {"robot_username":"$org+sync"}`, Repaired: "write to read", Nameless: true},
		}},
		{Name: "undeclared mirror", Needs: []string{"REPO_MIRROR"}, Quay: database,
			Spec: `{quayRobots: [{name: sync}, {name: ci}], quayRepositories: [{name: ubi, perms: [{name: ci, type: robot}]}]}`, Drifts: []Drift{
				{Edits: `PUT $REPOS/ubi/changestate {"state":"MIRROR"}; POST $REPOS/ubi/mirror ` + newMirror, Reported: `grant "robot/sync"`},
				{Edits: `PUT $REPOS/ubi/mirror {"robot_username":"$org+ci"}`, Repaired: "write to read", Nameless: true},
			}},
		{Name: "organization mirror", Needs: []string{"ORG_MIRROR"}, Quay: database, Spec: `{quayRobots: [{name: sync}],
			quayMirror: {type: quay, url: "https://registry.example.test", namespace: one, robot: sync, interval: 12h}}`, Drifts: []Drift{
			{Edits: `PUT $ORG/mirror {"sync_interval":600}`, Repaired: "change mirror"},
			{Edits: `DELETE $ORG/mirror`, Repaired: "add mirror"},
		}},
		{Name: "team sync", Needs: []string{"LDAP", "TEAM_SYNCING"}, Quay: withGroup(Directory()), Spec: `quayTeams: [{name: devs, sync: {groupDN: "cn=devs,ou=groups"}}]`, Drifts: []Drift{
			{Edits: `DELETE $ORG/team/devs/syncing`, Repaired: "add sync of team", Nameless: true},
			{Edits: `DELETE $ORG/team/devs/syncing; POST $ORG/team/devs/syncing {"group_dn":"cn=ops,ou=groups"}`, Repaired: "change sync of team", Nameless: true},
		}},
		{Name: "invitations", Needs: []string{"Database", "MAILING", "REQUIRE_TEAM_INVITE"}, Quay: mailing, Before: newUser,
			Spec: `quayTeams: [{name: devs, members: [$org-eve]}]`, Drifts: []Drift{
				{Edits: `PUT $ORG/team/devs/members/bob`, Repaired: `remove member "bob"`},
				{Edits: `DELETE $ORG/team/devs/members/$org-eve`, Repaired: "add member"},
				{Edits: `DELETE /superuser/users/$org-eve`, Reported: "PartiallyApplied"},
			}},
	}
}

func withGroup(options quaytest.Options) quaytest.Options {
	options.DirectoryGroups = map[string][]string{"cn=devs,ou=groups": {"alice"}, "cn=ops,ou=groups": {"bob"}}
	return options
}
