package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// tenant is a namespace without a Secret, together with a user who holds a built-in role there and nothing else.
type tenant struct {
	*space
	user client.Client
}

func (s *space) tenant(role string) tenant {
	s.Helper()
	home := s.customer()
	require.NoError(s, s.cluster.Client.Create(s.Context(), named(home, role, &rbacv1.RoleBinding{
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects: []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: home.name}},
	})))
	config := rest.CopyConfig(s.cluster.Config)
	config.Impersonate.UserName = home.name
	user := got(client.New(config, client.Options{Scheme: s.cluster.Client.Scheme(), Mapper: s.cluster.Client.RESTMapper()}))(s)
	s.eventually(func(c *assert.CollectT) {
		assert.NoError(c, user.List(s.Context(), &api.QuayOrganizationList{}, client.InNamespace(home.name)))
	})
	return tenant{home, user}
}

// gets has the tenant apply a resource, and returns the message that comes with this reason.
func (n tenant) gets(resource api.Resource, fields, reason string) string {
	n.Helper()
	require.NoError(n, n.submit(n.user, resource, fields))
	return ready(await(n.space, resource, reason)).Message
}

// isRefused checks that a resource is NotAllowed, in words that name the field and the rule, and causes no write.
func (n tenant) isRefused(resource api.Resource, fields, field, rule string) {
	n.Helper()
	n.requireNoWrite(func() {
		message := n.gets(resource, fields, api.ReasonNotAllowed)
		assert.Contains(n, message, field+":", fields)
		assert.Contains(n, message, rule, fields)
	})
}

func (n tenant) deletes(resource api.Resource) {
	n.Helper()
	require.NoError(n, n.user.Delete(n.Context(), resource))
	n.awaitGone(resource)
}

func TestATenantWithNoSecretGetsAWorkingPullSecretFromThreeResources(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	n := s.tenant("edit")

	require.NoError(t, n.submit(n.user, n.quayRepository("web"), `organizationRef: {name: $org}, perms: [{name: pull, type: robot}]`))
	require.NoError(t, n.submit(n.user, n.quayRobot("pull"), `organizationRef: {name: $org}, secret: {name: quay-pull, serviceAccounts: [default]}`))
	n.gets(n.org(), s.through(), api.ReasonConverged)

	n.awaitAll([]api.Resource{n.quayRepository("web"), n.quayRobot("pull")}, api.ReasonConverged)
	assert.Equal(t, "read", n.userGrants("web")[n.name+"+pull"])
	assert.False(t, n.repositories()["web"].Public)
	assert.True(t, n.signsIn(n.deliveredLogin("quay-pull")))
	n.awaitLinks("default", "quay-pull")
	assert.Equal(t, []string{"quay-pull"}, n.secretNames())
}

func TestATenantCannotReadTheTokenOrWriteStatusOrAConnection(t *testing.T) {
	for _, role := range []string{"edit", "admin"} {
		t.Run(role, func(t *testing.T) {
			s := newSpace(t)
			s.offer(``)
			n, ctx := s.tenant(role), t.Context()
			forbidden := func(err error) {
				t.Helper()
				assert.True(t, apierrors.IsForbidden(err), "%v", err)
			}
			merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }

			forbidden(n.user.Get(ctx, s.key(secretName), &corev1.Secret{}))
			forbidden(n.user.Patch(ctx, named(s, secretName, &corev1.Secret{}), merge(`{"stringData": {"quayHost": "x"}}`)))
			forbidden(n.submit(n.user, n.quayConnection(), `secretRef: {namespace: `+s.name+`, name: `+secretName+`}, namespaceSelector: {}`))
			forbidden(n.user.Patch(ctx, s.quayConnection(), merge(`{"spec": {"allow": ["Adoption"]}}`)))
			forbidden(n.user.Delete(ctx, s.quayConnection()))
			forbidden(n.user.Patch(ctx, n.ownNamespace(), merge(`{"metadata": {"labels": {"quay": "other"}}}`)))

			n.gets(n.org(), s.through(), api.ReasonConverged)
			for _, part := range []api.Resource{n.quayTeam("devs"), n.quayRobot("ci"), n.quayRepository("web")} {
				require.NoError(t, n.submit(n.user, part, n.ref()))
				forbidden(n.user.Status().Patch(ctx, part, merge(`{"status": {"observedGeneration": 7}}`)))
			}
			const adopted = `{"status": {"ownership": "Adopted"}}`
			forbidden(n.user.Status().Patch(ctx, n.org(), merge(adopted)))
			org := n.org()
			require.NoError(t, n.user.Patch(ctx, org, merge(adopted)))
			assert.Equal(t, api.OwnershipCreated, org.Status.Ownership, "the resource's own endpoint ignores status")
		})
	}
}

func TestATenantCannotSendTheTokenToAnotherHost(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	n, elsewhere := s.tenant("edit"), quay.NewProxy()
	own := named(n.space, "own", &corev1.Secret{StringData: map[string]string{"quayHost": elsewhere.URL}})
	require.NoError(t, n.user.Create(t.Context(), own))

	require.ErrorContains(t, n.submit(n.user, n.org(), s.through()+`quaySecret: {name: own}`), "exactly one of quaySecret and connectionRef")
	n.gets(n.org(), s.through(), api.ReasonConverged)
	s.requireNoWrite(func() {
		assert.Contains(t, n.gets(n.org(), `quaySecret: {name: own}`, api.ReasonInvalidSecret), "quayToken")
	})

	assert.Empty(t, elsewhere.Requests())
}

func TestATenantCannotReachAnOrganizationOutsideItsNames(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	s.converge(`quayTeams: [{name: devs}]`)
	n := s.tenant("edit")
	org := func(name string) *api.QuayOrganization { return named(n.space, name, &api.QuayOrganization{}) }
	refusedAndDeleted := func(resource *api.QuayOrganization, fields, field, rule string) {
		n.isRefused(resource, s.through()+`deletionPolicy: Delete, `+fields, field, rule)
		s.requireNoWrite(func() { n.deletes(resource) })
	}

	for _, fields := range []string{
		`quayOrgName: $org-more`, `quayOrgName: $org.a_b`, `quayOrgName: ` + s.name,
		`quayOrgName: ` + s.name + `, adoptionPolicy: Adopt`, `quayOrgName: ` + s.name + `, takeOverFrom: ` + s.marker().Owner,
	} {
		refusedAndDeleted(org("theirs"), fields, "spec.quayOrgName", "organizationNames")
	}
	n.isRefused(n.quayTeam("guests"), s.ref(), "spec.organizationRef", "allowAttachments")

	// Not even within its names may it take what exists.
	s.byHand(s.quay.Client.CreateOrganization(t.Context(), n.name, ""))
	refusedAndDeleted(n.org(), `adoptionPolicy: Adopt`, "spec.adoptionPolicy", "Adoption")
	refusedAndDeleted(n.org(), `takeOverFrom: a/b/c`, "spec.takeOverFrom", "Adoption")
	inherited := n.org()
	inherited.Finalizers = []string{api.AnsibleFinalizer}
	refusedAndDeleted(inherited, ``, "metadata.finalizers["+api.AnsibleFinalizer+"]", "Adoption")
	s.requireNoWrite(func() {
		n.gets(n.org(), s.through()+`deletionPolicy: Delete`, api.ReasonAlreadyExists)
		n.deletes(n.org())
	})
	assert.True(t, n.existsInQuay())
	assert.Contains(t, s.teams(), "devs")

	n.gets(org("second"), s.through()+`quayOrgName: $org.tools`, api.ReasonConverged)
}

func TestATenantCannotExceedTheAllowList(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	n := s.tenant("edit")
	const (
		mirror  = `mirror: {source: ` + upstreamRegistry + `/web, tags: [latest], robot: ci}`
		webhook = `notifications: [{title: news, event: repo_push, method: webhook, url: "https://` + upstreamRegistry + `"}]`
	)
	type excess struct {
		fields, field string
		needs         api.Privilege
	}
	for _, tc := range []excess{
		{`quayRepositories: [{name: web, visibility: public}]`, "spec.quayRepositories[0].visibility", api.AllowPublicRepositories},
		{`quayRepositories: [{name: web, perms: [{name: alice, role: admin}]}]`, "spec.quayRepositories[0].perms[0].role", api.AllowAdminAccess},
		{`quayDefaultPerms: [{name: alice, role: admin}]`, "spec.quayDefaultPerms[0].role", api.AllowAdminAccess},
		{`quayTeams: [{name: devs, role: admin}]`, "spec.quayTeams[0].role", api.AllowAdminAccess},
		{`quayTeams: [{name: devs, role: creator}]`, "spec.quayTeams[0].role", api.AllowAdminAccess},
		{`quayTeams: [{name: owners, members: [alice]}]`, "spec.quayTeams[0].role", api.AllowAdminAccess},
		{`quayTeams: [{name: devs, sync: {groupDN: cn=devs}}]`, "spec.quayTeams[0].sync", api.AllowTeamSync},
		{`quayUsers: [{username: $org-svc}]`, "spec.quayUsers", api.AllowUsers},
		{`quayQuota: {limit: 1Ti}`, "spec.quayQuota", api.AllowQuota},
		{`quayProxyCache: {registry: ` + upstreamRegistry + `}`, "spec.quayProxyCache", api.AllowOutboundConnections},
		{`quayMirror: {type: quay, url: "https://` + upstreamRegistry + `", namespace: base, robot: ci}`, "spec.quayMirror", api.AllowOutboundConnections},
		{`quayRepositories: [{name: web, ` + mirror + `}]`, "spec.quayRepositories[0].mirror", api.AllowOutboundConnections},
		{`quayRepositories: [{name: web, ` + webhook + `}]`, "spec.quayRepositories[0].notifications[0].method", api.AllowOutboundConnections},
	} {
		n.isRefused(n.org(), s.through()+tc.fields, tc.field, string(tc.needs))
	}

	n.gets(n.org(), s.through(), api.ReasonConverged)
	s.byHand(s.quay.Client.PutTeam(t.Context(), n.name, "platform", "admin", nil))
	attached := map[api.Resource]excess{
		n.quayRepository("public"): {`visibility: public`, "spec.visibility", api.AllowPublicRepositories},
		n.quayRepository("grant"):  {`perms: [{name: alice, role: admin}]`, "spec.perms[0].role", api.AllowAdminAccess},
		n.quayRepository("mirror"): {mirror, "spec.mirror", api.AllowOutboundConnections},
		n.quayRepository("hook"):   {webhook, "spec.notifications[0].method", api.AllowOutboundConnections},
		n.quayTeam("admins"):       {`role: admin`, "spec.role", api.AllowAdminAccess},
		n.quayTeam("owners"):       {`members: [alice]`, "spec.role", api.AllowAdminAccess},
		n.quayTeam("platform"):     {`members: [alice]`, "spec.role", api.AllowAdminAccess},
		n.quayTeam("synced"):       {`sync: {groupDN: cn=devs}`, "spec.sync", api.AllowTeamSync},
	}
	s.requireNoWrite(func() {
		for resource, tc := range attached {
			require.NoError(t, n.submit(n.user, resource, n.ref()+tc.fields))
		}
		for resource, tc := range attached {
			n.isRefused(resource, n.ref()+tc.fields, tc.field, string(tc.needs))
		}
	})

	s.offer(`allow: [PublicRepositories]`)
	await(s, n.quayRepository("public"), api.ReasonConverged)
	assert.Len(t, n.repositories(), 1)
	assert.True(t, n.repositories()["public"].Public)
}

func TestATenantCannotSetAnExistingUsersPassword(t *testing.T) {
	s := newDatabaseSpace(t)
	s.offer(``)
	n := s.tenant("edit")
	n.gets(n.org(), s.through(), api.ReasonConverged)
	s.byHand(s.quay.EnsureUsers(t.Context(), n.name+"-user"))
	const user = `quayUsers: [{username: $org-user, email: $org@example.test, password: chosen-by-tenant}]`

	n.isRefused(n.org(), s.through()+user, "spec.quayUsers", "Users")

	s.offer(`allow: [Users, Adoption]`)
	s.requireNoWrite(func() {
		message := n.gets(n.org(), s.through()+`adoptionPolicy: Adopt, `+user, api.ReasonConverged)
		assert.Contains(t, message, `user "`+n.name+`-user": it was not created by this resource, so its e-mail and password are left as they are`)
	})
}

func TestATenantCannotObtainTheTokenOfARobotThatItDidNotCreate(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	n, guest := s.tenant("edit"), s.tenant("edit")
	fields := s.through() + `allowAttachments: {namespaceSelector: {}}, `
	n.gets(n.org(), fields+`quayRobots: [{name: own}]`, api.ReasonConverged)
	got(s.quay.Client.CreateRobot(t.Context(), n.name, "scanner", "", nil))(s)

	for _, settings := range []string{`secret: {name: loot}`, `federations: [{issuer: "https://issuer.example.test", subject: me}]`, `rotateEvery: 1s`} {
		n.isRefused(n.org(), fields+`quayRobots: [{name: own}, {name: scanner, `+settings+`}]`, "spec.quayRobots[1].name", "Adoption")
	}
	s.requireNoWrite(func() {
		n.gets(n.org(), fields+`quayRobots: [{name: own}]`, api.ReasonConverged)
		guest.isRefused(guest.quayRobot("scanner"), n.ref()+`secret: {name: loot}`, "spec.name", "allowAttachments.adoptionPolicy")
		assert.Contains(t, guest.gets(guest.quayRobot("own"), n.ref()+`secret: {name: loot}`, api.ReasonConflict), "is declared by QuayOrganization")
		assert.Contains(t, n.gets(n.quayRobot("foreign"), n.ref()+`name: `+s.name+`+ci, secret: {name: loot}`, api.ReasonInvalidSpec), "spec.name")

		// Having declared it first does not make it the tenant's.
		n.gets(n.quayRobot("scanner"), n.ref(), api.ReasonConverged)
		n.isRefused(n.quayRobot("scanner"), n.ref()+`secret: {name: loot}`, "spec.name", "Adoption")
	})

	assert.Empty(t, n.secretNames())
	assert.Empty(t, guest.secretNames())
}

func TestATenantCannotHaveASecretReadOrWrittenInAnotherNamespace(t *testing.T) {
	s := newSpace(t)
	s.converge(guestsAllowed + `quayRepositories: [{name: site}]`)
	s.createValues("hook", map[string]string{"url": "https://" + upstreamRegistry + "/hook"})
	credentials := s.storedSecret(secretName)
	n := s.tenant("edit")
	const webhook = `notifications: [{title: news, event: repo_push, method: webhook, urlSecretRef: {key: url, %s}}]`

	for _, elsewhere := range []string{`name: hook, namespace: ` + s.name, `name: ` + s.name + `/hook`} {
		require.ErrorContains(t, n.submit(n.user, n.org(), `quaySecret: {`+elsewhere+`}`), "spec.quaySecret.name")
		require.ErrorContains(t, n.submit(n.user, n.quayRobot("ci"), s.ref()+`secret: {`+elsewhere+`}`), "spec.secret.name")
		require.ErrorContains(t, n.submit(n.user, n.quayRepository("web"), s.ref()+fmt.Sprintf(webhook, elsewhere)), "urlSecretRef.name")
	}

	// The organization's namespace has Secrets of these names; the tenant's has not.
	assert.Contains(t, n.gets(n.quayRepository("web"), s.ref()+fmt.Sprintf(webhook, "name: hook"), api.ReasonSecretMissing), n.name)
	assert.Empty(t, got(s.quay.Client.ListNotifications(t.Context(), s.name, "web"))(s))
	n.gets(n.quayRobot("ci"), s.ref()+`secret: {name: `+secretName+`, serviceAccounts: [default]}`, api.ReasonConverged)
	assert.Equal(t, s.name+"+ci", n.deliveredLogin(secretName).Username)
	assert.Equal(t, credentials, s.storedSecret(secretName))
	s.awaitLinks("default")
}
