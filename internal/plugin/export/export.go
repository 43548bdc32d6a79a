// Package export writes an observed organization as a resource whose application changes nothing in Quay but the marker.
package export

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/naming"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Options holds what a resource needs and Quay cannot tell.
type Options struct {
	// Namespace may be empty.
	Namespace string
	// QuaySecret is used unless ConnectionRef is set.
	QuaySecret, ConnectionRef string
	// Connection is the one that ConnectionRef names, if it is known. It must be valid.
	Connection *api.QuayConnection
}

// Result is an exported organization.
type Result struct {
	// Name is the resource's name, which no other organization's export has.
	Name string
	YAML []byte
	// Notes name what was left out, and why.
	Notes []string
}

const (
	day                  = 24 * 60 * 60
	defaultTagExpiration = 14 * day

	// kubectl's client-side apply keeps a copy of the resource in an annotation, which has this limit.
	maxAnnotationBytes = 256 << 10
)

// exporter turns what was observed into a spec. It decides what the planner would not leave alone; fit
// then takes out what the API's rules refuse.
type exporter struct {
	org      string
	observed *model.Observed
	baseline api.Contents
	denied   model.Denied
	notes    []string
}

// Check fails for an organization that Organization would refuse, whatever each of its repositories holds beside grants.
func Check(name string, observed *model.Observed, options Options) error {
	e, resource := draft(name, observed, options)
	return e.fit(resource)
}

// draft puts all in one resource, however much that is.
func draft(name string, observed *model.Observed, options Options) (*exporter, *api.QuayOrganization) {
	e := &exporter{org: name, baseline: model.WithAccess(tenancy.PolicyOf(options.Connection).Baseline)}
	if options.Connection != nil {
		e.denied = tenancy.DeniedBy([]*api.QuayConnection{options.Connection})
	}
	e.observed = e.withoutDenied(observed)
	resource := &api.QuayOrganization{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "QuayOrganization"},
		ObjectMeta: metav1.ObjectMeta{Name: resourceName(name), Namespace: options.Namespace},
		Spec:       api.QuayOrganizationSpec{AdoptionPolicy: api.AdoptionAdopt, Safeguards: &api.Safeguards{MaxRemovals: new(api.Count(5))}, Contents: e.contents()},
	}
	if resource.Name != name {
		resource.Spec.QuayOrgName = name
	}
	if options.ConnectionRef != "" {
		resource.Spec.ConnectionRef = &api.LocalReference{Name: options.ConnectionRef}
	} else {
		resource.Spec.QuaySecret = &api.LocalReference{Name: options.QuaySecret}
	}
	return e, resource
}

// Organization exports an organization that was observed whole.
func Organization(name string, observed *model.Observed, options Options) (Result, error) {
	e, resource := draft(name, observed, options)
	if marker, marked := ownership.MarkerIn(observed); marked {
		e.note("its marker names the owner %q; any other resource needs that in takeOverFrom", marker.Owner)
	}
	if err := e.fit(resource); err != nil {
		return Result{}, err
	}
	if err := e.confirm(resource); err != nil {
		return Result{}, err
	}
	if options.Connection != nil {
		e.leaveToDefaultQuota(options.Connection, resource)
		if err := e.confirmUnder(options.Connection, resource, observed); err != nil {
			return Result{}, err
		}
	}
	if options.ConnectionRef != "" {
		e.noteNeeds(resource)
	}
	text, err := e.write(resource)
	return Result{Name: resource.Name, YAML: text, Notes: e.notes}, err
}

func (e *exporter) write(whole *api.QuayOrganization) ([]byte, error) {
	resources, err := e.split(whole)
	if err != nil {
		return nil, err
	}
	documents, largest := make([][]byte, len(resources)), 0
	for i, resource := range resources {
		text, size, err := render(resource)
		if err != nil {
			return nil, err
		}
		documents[i], largest = text, max(largest, size)
	}
	if largest > maxAnnotationBytes {
		e.note("at this size it needs kubectl apply --server-side")
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// noteNeeds says what the resource's connection must allow.
func (e *exporter) noteNeeds(resource *api.QuayOrganization) {
	var privileges []string
	for _, privilege := range tenancy.Privileges(resource, e.observed) {
		privileges = append(privileges, string(privilege))
	}
	names := ""
	switch {
	case resource.Namespace == "":
		names = ", and organizationNames: Any unless the organization is named after the resource's namespace"
	case !tenancy.OwnsName(resource.Namespace, e.org):
		names = " in an entry of assignments, or else for all its namespaces with organizationNames: Any"
	}
	e.note("QuayConnection %q needs allow: [%s]%s", resource.Spec.ConnectionRef.Name, strings.Join(privileges, ", "), names)
}

// resourceName spells "_", which Kubernetes refuses, as "--", which Quay refuses, so that no two names meet.
func resourceName(org string) string {
	const longest = 240 // fits in a file's name too
	name := strings.ReplaceAll(org, "_", "--")
	if len(name) > longest {
		name = strings.TrimRight(name[:longest-17], ".-") + "-" + item.Digest(org)
	}
	return name
}

func (e *exporter) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

func (e *exporter) leaveOut(key item.Key, why string) { e.note("left out %s: %s", key, why) }

func (e *exporter) contents() api.Contents {
	contents := api.Contents{
		QuayOrgEmail:           e.email(),
		QuayTagExpiration:      durationUnless(e.observed.TagExpirationSeconds, defaultTagExpiration),
		QuayRobots:             e.robots(),
		QuayTeams:              e.teams(),
		QuayDefaultPerms:       e.defaultPermissions(),
		QuayApplications:       e.applications(),
		QuayPrune:              e.prune("", e.observed.Prune),
		QuayQuota:              e.quota(),
		QuayQuotaNotifications: e.quotaNotifications(),
		QuayMirror:             e.organizationMirror(),
	}
	if contents.QuayMirror == nil {
		contents.QuayImmutability = e.immutability("", e.observed.Immutability)
		contents.QuayProxyCache = e.proxyCache()
		contents.QuayRepositories = e.repositories()
	} else if len(e.observed.Repositories)+len(e.observed.Immutability) > 0 || e.observed.ProxyCache != nil {
		e.note("left out repositories, immutability policies and any proxy cache: quayMirror excludes them")
	}
	e.leaveToBaseline(&contents)
	e.gatherAccess(&contents)
	naming.TakenBy(&contents, &e.baseline).Spell(&contents)
	return contents
}

func (e *exporter) email() string {
	// Up to 3.14, Quay makes up a UUID for an organization without an address.
	const uuidLength = 36
	switch email := e.observed.Email; {
	case len(email) == uuidLength && !strings.Contains(email, "@"):
		return ""
	case padded(email):
		e.note("left out the e-mail address: %s", whyPadded)
		return ""
	default:
		return email
	}
}

func (e *exporter) robots() []api.Robot {
	var robots []api.Robot
	for _, name := range sortedKeys(e.observed.Robots) {
		have := e.observed.Robots[name]
		robot := api.Robot{Name: name, RobotSettings: api.RobotSettings{Description: unlessZero(have.Description)}}
		for _, federation := range have.Federations {
			robot.Federations = append(robot.Federations, api.Federation(federation))
		}
		slices.SortFunc(robot.Federations, func(a, b api.Federation) int {
			return cmp.Or(cmp.Compare(a.Issuer, b.Issuer), cmp.Compare(a.Subject, b.Subject))
		})
		robot.Federations = slices.Compact(robot.Federations)
		if twin := e.observed.Twins[name]; twin != nil {
			robot.RotateOverlap = "24h"
			e.note("robot %q has the twin %q, and Quay does not know its rotateOverlap; check the one that was written", name, twin.Name)
		}
		robots = append(robots, robot)
	}
	return robots
}

func (e *exporter) teams() []api.Team {
	var teams []api.Team
	for _, name := range sortedKeys(e.observed.Teams) {
		if name == api.MarkerTeam {
			continue
		}
		have := e.observed.Teams[name]
		team := api.Team{Name: name, TeamSettings: api.TeamSettings{
			Role: unless(api.TeamRole(have.Role), api.TeamMember), Description: unlessZero(have.Description), Sync: e.teamSync(have),
		}}
		for _, member := range sortedKeys(have.Members) {
			if !have.IsSynced || api.IsRobot(member) {
				team.Members = append(team.Members, member)
			}
		}
		if len(have.InvitedAddresses) > 0 && team.Members != nil {
			team.Members = nil
			e.note("left out the members of %s: a list would withdraw the invitations to %q", item.Team(name), sortedKeys(have.InvitedAddresses))
		}
		asCreated := name == api.OwnersTeam && team.Role == api.TeamAdmin && team.Description == nil && slices.Equal(team.Members, []string{e.observed.Self})
		if !asCreated {
			teams = append(teams, team)
		}
	}
	return teams
}

func (e *exporter) teamSync(team *model.Team) *api.TeamSync {
	if !team.IsSynced {
		return nil
	}
	key := item.Scope(api.KindTeamSync, team.Name)
	feature := item.FeatureOf(key)
	switch directory := e.observed.Config.AuthenticationType; {
	case team.Sync == nil || *team.Sync == quayclient.TeamSync{}:
		e.leaveOut(key, "Quay shows the group only to a superuser with the scope super:user")
	case feature.Enabled(e.observed.Config) && (directory == "LDAP" && team.Sync.GroupName == "" || directory == "OIDC" && team.Sync.GroupDN == ""):
		return new(api.TeamSync(*team.Sync))
	default:
		e.leaveOut(key, "this Quay no longer syncs such groups")
	}
	return nil
}

// permission leaves out the type and role where they are the defaults.
func permission(grantee item.Grantee, role api.Role) api.Permission {
	return api.Permission{Name: grantee.Name, Type: unless(grantee.Type, api.GranteeUser), Role: unless(role, api.RoleRead)}
}

func (e *exporter) defaultPermissions() []api.DefaultPermission {
	rank := []string{string(api.RoleAdmin), string(api.RoleWrite), string(api.RoleRead)}
	grantee := func(p quayclient.DefaultPermission) item.Grantee { return item.DefaultGrantee(e.org, p) }
	sameKey := func(a, b quayclient.DefaultPermission) int {
		return cmp.Or(compareGrantees(grantee(a), grantee(b)), cmp.Compare(a.Creator, b.Creator))
	}
	all := slices.SortedFunc(slices.Values(e.observed.DefaultPermissions), func(a, b quayclient.DefaultPermission) int {
		return cmp.Or(sameKey(a, b), slices.Index(rank, a.Role)-slices.Index(rank, b.Role))
	})
	var permissions []api.DefaultPermission
	for i, have := range all {
		if i > 0 && sameKey(all[i-1], have) == 0 {
			e.leaveOut(item.Key{Kind: api.KindDefaultPermission, Name: grantee(have).String()}, "Quay has it twice; the highest role is exported")
			continue
		}
		permissions = append(permissions, api.DefaultPermission{Permission: permission(grantee(have), api.Role(have.Role)), Creator: have.Creator})
	}
	return permissions
}

func (e *exporter) applications() []api.Application {
	all := slices.SortedFunc(slices.Values(e.observed.Applications), func(a, b quayclient.Application) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ClientID, b.ClientID))
	})
	var applications []api.Application
	for i, have := range all {
		if i > 0 && all[i-1].Name == have.Name {
			e.leaveOut(item.Application(have.Name), "another one has the same name")
			continue
		}
		applications = append(applications, api.Application{
			Name: have.Name, Description: unlessZero(have.Description), AvatarEmail: unlessZero(have.AvatarEmail),
			ApplicationURI: e.publicURL(have.Name, "applicationUri", have.ApplicationURI),
			RedirectURI:    e.publicURL(have.Name, "redirectUri", have.RedirectURI),
		})
	}
	return applications
}

func (e *exporter) publicURL(application, field, url string) *string {
	if hasUserInfo(url) {
		e.note("left out %s of %s: it holds credentials", field, item.Application(application))
		return nil
	}
	return unlessZero(url)
}

func (e *exporter) quota() *api.Quota {
	have := e.observed.Quota
	if have == nil {
		return nil
	}
	percent := func(limitType string) api.Percent {
		limits := slices.DeleteFunc(slices.Clone(have.Limits), func(limit quayclient.QuotaLimit) bool { return limit.Type != limitType })
		if len(limits) == 1 {
			return api.Percent(limits[0].Percent)
		}
		if len(limits) > 1 {
			e.leaveOut(item.Key{Kind: api.KindQuotaLimit, Name: limitType}, "Quay has several, and a resource declares one")
		}
		return 0
	}
	return &api.Quota{Limit: api.ByteSizeOf(have.LimitBytes), WarningPercent: percent(quayclient.QuotaWarning), RejectPercent: percent(quayclient.QuotaReject)}
}

func (e *exporter) quotaNotifications() []api.QuotaNotification {
	var notifications []api.QuotaNotification
	for _, have := range e.notifications("", e.observed.QuotaNotifications) {
		declared := api.QuotaNotification{Title: have.Title, Event: have.Event, Method: have.Method, Email: have.Email, Target: have.Target}
		if declared.Notification() != have {
			e.leaveOut(item.Notification("", have.Title), whyInexpressible)
			continue
		}
		notifications = append(notifications, declared)
	}
	return notifications
}

const whyPadded = "the operator would trim the white space around it"

func padded(text string) bool { return text != spelling.Trim(text) }

// hasUserInfo also looks at addresses without a scheme, as proxies are often given.
func hasUserInfo(address string) bool {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	before, _, found := strings.Cut(address, "@")
	return found && (strings.Contains(before, ":") || !strings.Contains(before, "/"))
}

func compareGrantees(a, b item.Grantee) int { return cmp.Compare(a.String(), b.String()) }

func sortedKeys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }

// unless returns the zero value, which is not written, in place of a default.
func unless[T comparable](value, byDefault T) (given T) {
	if value != byDefault {
		given = value
	}
	return given
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// unlessTrue is for the flags whose default is true.
func unlessTrue(value bool) *bool {
	if value {
		return nil
	}
	return &value
}

func durationUnless(seconds, byDefault int64) api.Duration {
	return unless(api.DurationOf(seconds), api.DurationOf(byDefault))
}
