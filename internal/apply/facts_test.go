package apply_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// fact is one thing that is true of an organization. Teams, robots, users and repositories are named as in "team/devs".
type fact struct{ kind, of, name string }

// facts flattens a spec or a Quay, without the planner's help, so that the two can be compared. Each fact has a value.
type facts map[fact]string

// anyValue is the value of a declared fact that only has to exist.
const anyValue = "*"

func exists(name string) fact { return fact{kind: "item", name: name} }

func (f facts) set(kind, of, name string, value any) {
	f[fact{kind: kind, of: of, name: name}] = fmt.Sprint(value)
}

// given sets a field that a spec may omit.
func given[T comparable](f facts, declared bool, kind, of, name string, value T) {
	if declared {
		f.set(kind, of, name, value)
	}
}

func givenPointer[T comparable](f facts, kind, of, name string, value *T) {
	if value != nil {
		f.set(kind, of, name, *value)
	}
}

func (f facts) has(one fact) bool {
	_, has := f[one]
	return has
}

func account(name string) string {
	if api.IsRobot(name) {
		return "robot/" + api.ShortRobotName(name)
	}
	return "user/" + name
}

func sortedList(list []string) []string { return slices.Sorted(slices.Values(list)) }

func factsOf(org quaytest.Organization) facts {
	f := facts{}
	f.set("setting", "", "email", org.Email)
	f.set("setting", "", "expiration", org.TagExpirationSeconds)
	for name, team := range org.Teams {
		of := "team/" + name
		f[exists(of)] = ""
		f.set("setting", of, "role", team.Role)
		f.set("setting", of, "description", team.Description)
		given(f, team.SyncGroup != "", "sync", of, "", team.SyncGroup)
		for _, member := range team.Members {
			f.set("member", of, account(member), "")
		}
	}
	for name, robot := range org.Robots {
		f[exists("robot/"+name)] = ""
		for _, federation := range robot.Federations {
			f.set("federation", "robot/"+name, federation.Subject, federation.Issuer)
		}
	}
	// Quay allows namesakes among these two kinds, so their settings are part of their names.
	for _, grant := range org.DefaultPermissions {
		who := account(grant.Name)
		if grant.Kind == "team" {
			who = "team/" + grant.Name
		}
		f.set("default", who, grant.Creator, "")
		f.set("default role", who, grant.Creator+"/"+grant.Role, "")
	}
	for _, app := range org.Applications {
		f.set("application", "", app.Name, "")
		f.set("application setting", app.Name, "description="+app.Description, "")
		f.set("application setting", app.Name, "redirect="+app.RedirectURI, "")
		f.set("application setting", app.Name, "avatar="+app.AvatarEmail, "")
	}
	f.policies("", org.Prune, org.Immutability)
	if org.Quota != nil {
		f.set("quota", "", "", org.Quota.Bytes)
		for _, limit := range org.Quota.Limits {
			f.set("quota", "", limit.Type, limit.Percent)
		}
	}
	f.notifications("", org.Notifications)
	if cache := org.ProxyCache; cache != nil {
		f.set("proxy", "", "", cache.Registry)
		f.set("proxy", "", "insecure", cache.Insecure)
		f.set("proxy", "", "expiration", cache.ExpirationSeconds)
		f.set("proxy", "", "credentials", cache.Username+":"+cache.Password)
	}
	if mirror := org.Mirror; mirror != nil {
		f.mirror("", mirror.Mirror, mirror.RegistryType+" "+mirror.URL+" "+mirror.Namespace, mirror.Filters)
		f.set("mirror", "", "visibility", mirror.Visibility)
	}
	for name, repo := range org.Repositories {
		f.repository("repository/"+name, repo)
	}
	return f
}

func (f facts) repository(of string, repo quaytest.Repository) {
	f[exists(of)] = ""
	f.set("setting", of, "public", repo.Public)
	f.set("setting", of, "description", repo.Description)
	f.set("setting", of, "state", repo.State)
	for _, tag := range repo.Tags {
		f.set("tag", of, tag, "")
	}
	for name, role := range repo.UserGrants {
		f.set("grant", of, account(name), role)
	}
	for name, role := range repo.TeamGrants {
		f.set("grant", of, "team/"+name, role)
	}
	f.policies(of, repo.Prune, repo.Immutability)
	f.notifications(of, repo.Notifications)
	if mirror := repo.Mirror; mirror != nil {
		f.mirror(of, mirror.Mirror, mirror.Reference, mirror.Tags)
		f.set("mirror", of, "unsigned", mirror.UnsignedImages)
	}
}

func (f facts) notifications(of string, all []quaytest.Notification) {
	for _, n := range all {
		var config struct {
			URL    string
			Target struct{ Name string }
		}
		if err := json.Unmarshal([]byte(n.Config), &config); err != nil {
			panic(err)
		}
		f[fact{kind: "notification", of: of, name: n.Title}] += n.Event + " " + n.Method + " " + config.URL + config.Target.Name
	}
}

func (f facts) policies(of string, prune []quaytest.PrunePolicy, immutability []quaytest.ImmutabilityPolicy) {
	for _, policy := range prune {
		f.set("prune", of, fmt.Sprint(policy.Value, " ", policy.TagPattern, " ", policy.TagPatternMatches), policy.Method)
	}
	for _, policy := range immutability {
		f.set("immutability", of, policy.TagPattern, policy.TagPatternMatches)
	}
}

func (f facts) mirror(of string, mirror quaytest.Mirror, source string, globs []string) {
	f.set("mirror", of, "", source)
	f.set("mirror", of, "globs", globs)
	f.set("mirror", of, "robot", account(mirror.Robot))
	f.set("mirror", of, "enabled", mirror.Enabled)
	f.set("mirror", of, "interval", mirror.IntervalSeconds)
	f.set("mirror", of, "timeout", mirror.TimeoutSeconds)
	f.set("mirror", of, "verify", mirror.VerifyTLS)
	f.set("mirror", of, "proxy", api.MirrorProxy{HTTPProxy: mirror.HTTPProxy, HTTPSProxy: mirror.HTTPSProxy, NoProxy: mirror.NoProxy})
	f.set("mirror", of, "credentials", mirror.Username+":"+mirror.Password)
}

// declaration is what a spec says. exact holds, by kind and parent, the lists that admit nothing else.
type declaration struct {
	facts
	exact   map[fact]bool
	secrets map[string]map[string][]byte
}

func (w *world) declaration(org *api.QuayOrganization) declaration {
	spec, faults := org.Canonical()
	require.Empty(w.t, faults)
	d := declaration{facts: facts{}, exact: map[fact]bool{}, secrets: map[string]map[string][]byte{}}
	for _, secret := range w.secrets {
		d.secrets[secret.Name] = secret.Data
	}
	given(d.facts, spec.QuayOrgEmail != "", "setting", "", "email", spec.QuayOrgEmail)
	given(d.facts, spec.QuayTagExpiration != "", "setting", "", "expiration", spec.QuayTagExpiration.Seconds())
	for _, team := range spec.QuayTeams {
		of := "team/" + team.Name
		d.facts[exists(of)], d.exact[fact{kind: "member", of: of}] = "", team.Members != nil || len(team.MembersFrom) > 0
		given(d.facts, team.Role != "", "setting", of, "role", team.Role)
		givenPointer(d.facts, "setting", of, "description", team.Description)
		given(d.facts, team.Sync != nil, "sync", of, "", ptr.Deref(team.Sync, api.TeamSync{}).GroupDN)
		for _, from := range team.MembersFrom {
			team.Members = slices.Concat(team.Members, specs.PeopleFrom[from])
		}
		for _, member := range team.Members {
			d.set("member", of, account(member), "")
		}
	}
	for _, robot := range spec.QuayRobots {
		of := "robot/" + robot.Name
		d.facts[exists(of)], d.exact[fact{kind: "federation", of: of}] = "", robot.Federations != nil
		for _, federation := range robot.Federations {
			d.set("federation", of, federation.Subject, federation.Issuer)
		}
	}
	for _, grant := range spec.QuayDefaultPerms {
		d.set("default", string(grant.Type)+"/"+grant.Name, grant.Creator, "")
		d.set("default role", string(grant.Type)+"/"+grant.Name, grant.Creator+"/"+string(grant.Role), "")
	}
	for _, app := range spec.QuayApplications {
		d.set("application", "", app.Name, "")
		for field, value := range map[string]*string{"description=": app.Description, "redirect=": app.RedirectURI, "avatar=": app.AvatarEmail} {
			given(d.facts, value != nil, "application setting", app.Name, field+ptr.Deref(value, ""), "")
		}
	}
	d.policies("", spec.QuayPrune, spec.QuayImmutability)
	if quota := spec.QuayQuota; quota != nil {
		d.set("quota", "", "", quota.Limit.Bytes())
		given(d.facts, quota.WarningPercent > 0, "quota", "", "Warning", quota.WarningPercent)
		given(d.facts, quota.RejectPercent > 0, "quota", "", "Reject", quota.RejectPercent)
	}
	for _, n := range spec.QuayQuotaNotifications {
		d.notification("", n.Notification())
	}
	if cache := spec.QuayProxyCache; cache != nil {
		d.set("proxy", "", "", cache.Registry)
		givenPointer(d.facts, "proxy", "", "insecure", cache.Insecure)
		given(d.facts, cache.Expiration != "", "proxy", "", "expiration", cache.Expiration.Seconds())
		d.credentials("proxy", "", cache.CredentialsSecretRef)
	}
	if mirror := spec.QuayMirror; mirror != nil {
		d.mirror("", mirror.MirrorSettings, mirror.Type+" "+mirror.URL+" "+mirror.Namespace, mirror.Repositories)
		given(d.facts, mirror.Visibility != "", "mirror", "", "visibility", mirror.Visibility)
	}
	for _, repo := range spec.QuayRepositories {
		d.repository("repository/"+repo.Name, repo.RepositorySettings)
	}
	return d
}

func (d declaration) repository(of string, repo api.RepositorySettings) {
	d.facts[exists(of)] = ""
	given(d.facts, repo.Visibility != "", "setting", of, "public", repo.Visibility == api.VisibilityPublic)
	given(d.facts, repo.RepoState != "", "setting", of, "state", repo.RepoState)
	givenPointer(d.facts, "setting", of, "description", repo.Description)
	for _, grant := range repo.Perms {
		d.set("grant", of, string(grant.Type)+"/"+grant.Name, grant.Role)
	}
	d.policies(of, repo.Prune, repo.Immutability)
	for _, n := range repo.Notifications {
		d.notification(of, n)
	}
	if mirror := repo.Mirror; mirror != nil {
		d.mirror(of, mirror.MirrorSettings, mirror.Source, mirror.Tags)
		givenPointer(d.facts, "mirror", of, "unsigned", mirror.UnsignedImages)
	}
}

func (d declaration) notification(of string, n api.Notification) {
	to := cmp.Or(n.URL, ptr.Deref(n.Target, api.NotificationTarget{}).Name)
	if ref := n.URLSecretRef; ref != nil {
		to = string(d.secrets[ref.Name][ref.Key])
	}
	d.set("notification", of, n.Title, n.Event+" "+string(n.Method)+" "+to)
}

func (d declaration) policies(of string, prune []api.PrunePolicy, immutability []api.ImmutabilityPolicy) {
	d.exact[fact{kind: "prune", of: of}] = prune != nil
	for _, policy := range prune {
		d.set("prune", of, fmt.Sprint(policy.Value.StrVal, " ", ptr.Deref(policy.TagPattern, ""), " ", ptr.Deref(policy.TagPatternMatches, true)), anyValue)
	}
	for _, policy := range immutability {
		d.set("immutability", of, policy.TagPattern, ptr.Deref(policy.TagPatternMatches, true))
	}
}

func (d declaration) mirror(of string, mirror api.MirrorSettings, source string, globs []string) {
	d.set("mirror", of, "", source)
	d.set("mirror", of, "robot", "robot/"+mirror.Robot)
	d.set("mirror", of, "enabled", ptr.Deref(mirror.Enabled, true))
	given(d.facts, globs != nil, "mirror", of, "globs", fmt.Sprint(sortedList(globs)))
	given(d.facts, mirror.Interval != "", "mirror", of, "interval", mirror.Interval.Seconds())
	given(d.facts, mirror.Timeout != "", "mirror", of, "timeout", mirror.Timeout.Seconds())
	givenPointer(d.facts, "mirror", of, "verify", mirror.VerifyTLS)
	givenPointer(d.facts, "mirror", of, "proxy", mirror.Proxy)
	d.credentials("mirror", of, mirror.CredentialsSecretRef)
}

func (d declaration) credentials(kind, of string, ref *api.LocalReference) {
	if ref != nil {
		d.set(kind, of, "credentials", string(d.secrets[ref.Name]["username"])+":"+string(d.secrets[ref.Name]["password"]))
	}
}

// unmet returns the declared facts that do not hold.
func (d declaration) unmet(have facts) []fact {
	var unmet []fact
	for one, want := range d.facts {
		if value, exists := have[one]; !exists || want != anyValue && want != value {
			unmet = append(unmet, one)
		}
	}
	return unmet
}

// subject returns the fact whose declaration puts this one under the spec's control.
func (f fact) subject() fact {
	switch f.kind {
	case "quota", "proxy", "mirror":
		return fact{kind: f.kind, of: f.of}
	case "application setting":
		return fact{kind: "application", name: f.of}
	case "default role":
		creator, _, _ := strings.Cut(f.name, "/")
		return fact{kind: "default", of: f.of, name: creator}
	default:
		return f
	}
}
