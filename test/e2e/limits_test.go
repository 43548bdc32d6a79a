package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestASpecAtTheLimitsConverges(t *testing.T) {
	for name, build := range map[string]func(limits) api.Contents{
		"every list at once, and the most items": limits.fullLists,
		"the longest strings":                    limits.longestStrings,
		"the widest organization mirror":         limits.widestMirror,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLimits(t)

			l.applyContents(build(l))

			org := l.awaitAnswer(api.ReasonConverged)
			size := len(got(json.Marshal(org))(l.space))
			t.Logf("%d bytes stored, after %d requests", size, l.quay.Simulator.Counts().Requests)
			assert.Less(t, size, schema.MaxResourceBytes)
			assert.NotEmpty(t, org.ManagedFields, "the API server drops them from an object that is too large")
			assert.Empty(t, org.Status.Unmanaged)
			assert.Empty(t, org.Status.Warnings)
			l.delete(l.org())
		})
	}
}

func TestOneItemTooManyIsRefusedBeforeAnyRequest(t *testing.T) {
	l := newLimits(t)
	members := numbered(api.MaxItems/10-1, "user", func(name string) string { return name })
	teams := numbered(10, "team", func(name string) api.Team {
		return api.Team{Name: name, TeamSettings: api.TeamSettings{Members: members}}
	})

	l.applyContents(api.Contents{QuayTeams: append(teams, api.Team{Name: "one-more"})})

	assert.Contains(t, ready(l.awaitAnswer(api.ReasonInvalidSpec)).Message, "declares 10001 items")
	assert.Zero(t, l.quay.Simulator.Counts().Requests)
	l.delete(l.org())
}

func TestASpecThatLeavesEtcdNoRoomForItsInventoryIsRefusedBeforeAnyWrite(t *testing.T) {
	l := newLimits(t)
	repositories := numbered(600, strings.Repeat("x", 240), func(name string) api.Repository { return api.Repository{Name: name} })
	for i := range 20 {
		repositories[i].Description = new(l.text("quayRepositories.description", ""))
	}
	org := l.org()
	org.Spec = api.QuayOrganizationSpec{QuaySecret: &api.LocalReference{Name: secretName}, Contents: api.Contents{QuayRepositories: repositories}}

	require.NoError(t, cluster.Client.Create(t.Context(), org))

	assert.Contains(t, ready(l.awaitAnswer(api.ReasonInvalidSpec)).Message, "too large for etcd")
	assert.Zero(t, l.quay.Simulator.Counts().Writes)
	l.remove(l.org())
}

// limits builds specs from the bounds of the installed CRD, so that raising one is tested too.
type limits struct {
	*space
	spec apiextensionsv1.JSONSchemaProps
}

func newLimits(t *testing.T) limits {
	s := newSimulatedSpace(t, quaytest.Options{DisableLog: true})
	// Going past the proxy halves the cost of a request.
	direct := s.quay.Simulator.Start()
	t.Cleanup(direct.Close)
	s.patch(named(s, secretName, &corev1.Secret{}), fmt.Sprintf(`{"stringData": {"quayHost": %q}}`, direct.URL))
	s.quay.Simulator.ResetRequests()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: "quayorganizations." + api.Group}, crd))
	return limits{s, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]}
}

func (l limits) applyContents(contents api.Contents) {
	l.Helper()
	org := l.org()
	org.SetGroupVersionKind(api.GroupVersion.WithKind("QuayOrganization"))
	org.Spec = api.QuayOrganizationSpec{QuaySecret: &api.LocalReference{Name: secretName}, DeletionPolicy: api.DeletionOrphan, Contents: contents}
	l.apply(string(got(json.Marshal(org))(l.space)), "--server-side")
}

// awaitAnswer polls seldom, since reading a megabyte of resource at the usual rate would cost more than converging it.
func (l limits) awaitAnswer(reason string) *api.QuayOrganization {
	l.Helper()
	org := l.org()
	require.EventuallyWithT(l, func(c *assert.CollectT) {
		require.NoError(c, cluster.Client.Get(l.Context(), l.key(l.name), org))
		assert.Equal(c, reason, ready(org).Reason, ready(org).Message)
	}, 2*patience, 3*time.Second)
	return org
}

// field returns the schema at a path such as quayTeams.members.
func (l limits) field(path string) apiextensionsv1.JSONSchemaProps {
	at := l.spec
	for name := range strings.SplitSeq(path, ".") {
		if at.Items != nil {
			at = *at.Items.Schema
		}
		at = at.Properties[name]
	}
	return at
}

func (l limits) most(path string) int { return int(*l.field(path).MaxItems) }

// text returns the longest value of a field that begins with start.
func (l limits) text(path, start string) string {
	return start + strings.Repeat("x", int(*l.field(path).MaxLength)-len(start))
}

func numbered[T any](count int, prefix string, item func(name string) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(fmt.Sprintf("%s-%04d", prefix, i))
	}
	return items
}

// fullLists has all the limits on lists in one spec, which is harder on etcd than each in turn, and far quicker.
func (l limits) fullLists() api.Contents {
	same := func(name string) string { return name }
	prune := func(name string) api.PrunePolicy {
		return api.PrunePolicy{Method: api.PruneByTags, Value: api.PruneValueOf("5"), TagPattern: &name}
	}
	immutable := func(name string) api.ImmutabilityPolicy { return api.ImmutabilityPolicy{TagPattern: name} }
	grant := func(name string) api.Permission { return api.Permission{Name: name, Type: api.GranteeTeam} }
	c := api.Contents{
		QuayUsers:        numbered(l.most("quayUsers"), "service", func(name string) api.User { return api.User{Username: name} }),
		QuayRobots:       numbered(l.most("quayRobots"), "pipeline", func(name string) api.Robot { return api.Robot{Name: name} }),
		QuayTeams:        numbered(l.most("quayTeams"), "team", func(name string) api.Team { return api.Team{Name: name} }),
		QuayApplications: numbered(l.most("quayApplications"), "portal", func(name string) api.Application { return api.Application{Name: name} }),
		QuayRepositories: numbered(l.most("quayRepositories"), "application", func(name string) api.Repository { return api.Repository{Name: name} }),
		QuayPrune:        numbered(l.most("quayPrune"), "pr", prune),
		QuayImmutability: numbered(l.most("quayImmutability"), "release", immutable),
		// With a creator, so that they are not copied onto every repository.
		QuayDefaultPerms: numbered(l.most("quayDefaultPerms"), "team", func(name string) api.DefaultPermission {
			return api.DefaultPermission{Permission: grant(name), Creator: "alice"}
		}),
	}
	c.QuayTeams[0].Members = numbered(l.most("quayTeams.members"), "person", same)
	for _, member := range c.QuayTeams[0].Members {
		l.quay.Simulator.AddUser(member)
	}
	c.QuayRobots[0].RobotSettings = api.RobotSettings{
		Federations: numbered(l.most("quayRobots.federations"), "subject", func(name string) api.Federation {
			return api.Federation{Issuer: "https://issuer.example.test", Subject: name}
		}),
		Secret: &api.PullSecret{LocalReference: api.LocalReference{Name: "push"}, ServiceAccounts: numbered(l.most("quayRobots.secret.serviceAccounts"), "account", same)},
	}
	c.QuayRepositories[0].RepositorySettings = api.RepositorySettings{
		Perms:        numbered(l.most("quayRepositories.perms"), "team", grant),
		Prune:        numbered(l.most("quayRepositories.prune"), "tmp", prune),
		Immutability: numbered(l.most("quayRepositories.immutability"), "stable", immutable),
		Notifications: numbered(l.most("quayRepositories.notifications"), "hook", func(name string) api.Notification {
			return api.Notification{Title: name, Event: "repo_push", Method: api.NotifyWebhook, URL: "https://hooks.example.test/" + name}
		}),
	}
	org := l.org()
	org.Spec.Contents = c
	declared, faults := org.Canonical()
	require.Empty(l, faults)
	// The rest is one grant a repository, which takes the most room in the inventory.
	for i := range api.MaxItems - declared.Items {
		c.QuayRepositories[1+i].Perms = []api.Permission{grant(c.QuayTeams[i].Name)}
	}
	return c
}

func (l limits) longestStrings() api.Contents {
	user, team := l.text("quayUsers.username", "user"), l.text("quayTeams.name", "team")
	// A robot's limit includes its organization's name.
	robot := l.text("quayRobots.name", l.name+"+")
	pattern := l.text("quayPrune.tagPattern", "")
	prune := []api.PrunePolicy{{Method: api.PruneByTags, Value: api.PruneValueOf("999999999"), TagPattern: &pattern}}
	immutability := []api.ImmutabilityPolicy{{TagPattern: l.text("quayImmutability.tagPattern", "")}}
	const notification = "quayRepositories.notifications."
	return api.Contents{
		QuayOrgEmail: l.text("quayOrgEmail", "org@example."),
		QuayUsers:    []api.User{{Username: user, Email: l.text("quayUsers.email", "user@example."), Password: l.text("quayUsers.password", "password")}},
		QuayRobots: []api.Robot{{Name: robot, RobotSettings: api.RobotSettings{
			Description: new(l.text("quayRobots.description", "")),
			Federations: []api.Federation{{Issuer: l.text("quayRobots.federations.issuer", "https://"), Subject: l.text("quayRobots.federations.subject", "")}},
			Secret:      &api.PullSecret{LocalReference: api.LocalReference{Name: l.text("quayRobots.secret.name", "")}},
		}}},
		QuayTeams:        []api.Team{{Name: team, TeamSettings: api.TeamSettings{Description: new(l.text("quayTeams.description", "")), Members: []string{user, robot}}}},
		QuayDefaultPerms: []api.DefaultPermission{{Permission: api.Permission{Name: team, Type: api.GranteeTeam}, Creator: user}},
		QuayApplications: []api.Application{{
			Name: l.text("quayApplications.name", ""), Description: new(l.text("quayApplications.description", "")),
			ApplicationURI: new(l.text("quayApplications.applicationUri", "https://")), RedirectURI: new(l.text("quayApplications.redirectUri", "https://")),
			AvatarEmail: new(l.text("quayApplications.avatarEmail", "avatar@example.")),
		}},
		QuayPrune: prune, QuayImmutability: immutability,
		QuayRepositories: []api.Repository{
			{Name: l.text("quayRepositories.name", ""), RepositorySettings: api.RepositorySettings{
				Description: new(l.text("quayRepositories.description", "")),
				Perms:       []api.Permission{{Name: user}, {Name: robot}, {Name: team, Type: api.GranteeTeam}},
				Prune:       prune, Immutability: immutability,
				Notifications: []api.Notification{{
					Title: l.text(notification+"title", ""), Event: "build_start", RefRegex: l.text(notification+"refRegex", ""), Method: api.NotifyWebhook,
					URL: l.text(notification+"url", "https://hooks.example.test/"), Template: l.text(notification+"template", `..{"text":"`)[2:] + `"}`,
				}},
			}},
			{Name: "mirrored", RepositorySettings: api.RepositorySettings{Mirror: &api.RepositoryMirror{
				Source: l.text("quayRepositories.mirror.source", "registry.example.test/"), MirrorSettings: api.MirrorSettings{Robot: robot},
				Tags: numbered(l.most("quayRepositories.mirror.tags"), "v", func(name string) string { return name }),
			}}},
		},
	}
}

func (l limits) widestMirror() api.Contents {
	return api.Contents{
		QuayRobots: []api.Robot{{Name: "copier"}},
		QuayMirror: &api.OrganizationMirror{
			Type: "quay", URL: l.text("quayMirror.url", "https://registry.example.test/"), Namespace: l.text("quayMirror.namespace", ""),
			Repositories:   numbered(l.most("quayMirror.repositories"), "app", func(name string) string { return name }),
			MirrorSettings: api.MirrorSettings{Robot: "copier"},
		},
	}
}
