package controller_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	editors        = "quayTeams: [{name: devs, membersFrom: [{role: edit}]}]\n"
	baselineGroup  = "baseline: {quayTeams: [{name: security, role: admin, membersFrom: [{group: auditors}]}]}"
	accountLookups = "/api/v1/users/"
)

var noGroupAPI = &meta.NoKindMatchError{GroupKind: snapshot.GroupKind.GroupKind()}

func groupSubject(name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name}
}

// bind has these users, and nobody else, bound to edit.
func (w *world) bind(users ...string) *world { return w.bindSubjects(specs.Users(users...)...) }

func (w *world) bindSubjects(subjects ...rbacv1.Subject) *world {
	w.put(specs.Binding(namespace, "editors", "edit", subjects...))
	return w
}

func (w *world) group(name string, users ...string) *world {
	w.put(specs.Group(name, users...))
	return w
}

func (w *world) requireTeam(team string, members ...string) *world {
	w.Helper()
	require.ElementsMatch(w, members, w.inQuay().Teams[team].Members)
	return w
}

func (w *world) warningText() string { return strings.Join(w.org().Status.Warnings, "\n") }

// ownRequests leaves out the one that all organizations of a host share.
func (w *world) ownRequests() quaytest.Requests {
	return w.quay.Requests().Where(func(r quaytest.Request) bool { return r.Path != "/config" })
}

func (w *world) accountLookups() int {
	return len(w.quay.Requests().Where(func(r quaytest.Request) bool { return strings.HasPrefix(r.Path, accountLookups) }))
}

func boundPeople() scenario {
	const tenant = viaCentral + "safeguards: {maxRemovals: 0}\ndeletionPolicy: Delete\n" + editors
	return scenario{name: "membersFrom", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) {
			w.connect("allow: [TeamSync], " + baselineGroup)
			w.group("auditors", "carol").bind("alice", "dana").declare(tenant)
		}},
		{name: "one leaves, one joins and one signs in", change: func(w *world) {
			w.quay.AddUser("dana")
			w.group("auditors").bind("bob", "dana")
		}},
	}}
}

func TestMembersFromFollowsTheCluster(t *testing.T) {
	t.Parallel()
	run(t, "it adds to members, and makes the list exact", func(w *world) {
		w.add(specs.Binding(namespace, "viewers", "view", specs.Users("admin")...))
		w.add(specs.Binding("elsewhere", "editors", "edit", specs.Users("admin")...))
		w.group("pay", "bob", "system:admin").group("system:authenticated", "admin")
		w.bindSubjects(append(specs.Users("alice", "system:serviceaccount:shop:builder"),
			groupSubject("pay"), groupSubject("system:authenticated"), rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: "admin"})...)
		w.declare("quayTeams: [{name: devs, members: [carol, alice], membersFrom: [{role: edit}]}]").converge().requireTeam("devs", "alice", "bob", "carol")
		assert.Empty(w, w.warningText())

		w.bind().declare(editors).converge().byHand("PUT /organization/acme/team/devs/members/bob").converge().requireTeam("devs")
	})
	run(t, "no removal waits, and none is drift", func(w *world) {
		w.bind("alice", "bob").declare(editors + "safeguards: {maxRemovals: 0}").converge()
		w.bind("carol").converge().requireTeam("devs", "carol")
		assert.NotContains(w, w.events(), "DriftRepaired")
	})
	run(t, "a QuayTeam takes the bindings of its own namespace", func(w *world) {
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "guest"}})
		w.add(specs.Binding("guest", "editors", "edit", specs.Users("bob", "dana")...))
		team := &api.QuayTeam{ObjectMeta: metav1.ObjectMeta{Namespace: "guest", Name: "guests"}}
		team.Spec.OrganizationRef.Name, team.Spec.OrganizationRef.Namespace, team.Spec.MembersFrom = orgName, namespace, []api.MemberSource{{Role: "edit"}}
		w.add(team)
		w.bind("alice").declare(editors+"allowAttachments: {namespaceSelector: {}}").converge().requireTeam("devs", "alice").requireTeam("guests", "bob")
		assert.Contains(w, all[*api.QuayTeam](w.store)[0].Progress().Condition(api.ConditionReady).Message, `"dana"`)
	})
	run(t, "a missing group is empty", func(w *world) {
		w.group("pay", "bob").declare("quayTeams: [{name: devs, membersFrom: [{group: pay}, {group: /sso}]}]").converge().requireTeam("devs", "bob")
		w.remove(specs.Group("pay"))
		w.converge().requireTeam("devs")
		assert.Contains(w, w.warningText(), `group "pay" does not exist`)
	})
	run(t, "a quiet resync takes two requests, and misses no change", func(w *world) {
		w.group("pay", "bob").bindSubjects(groupSubject("pay")).declare(editors).converge()
		for _, step := range []struct {
			change func()
			want   string
		}{{func() { w.group("pay", "carol") }, "carol"}, {func() { w.bind("alice") }, "alice"}} {
			require.True(w, w.quietWithin(4))
			w.add(specs.Binding(namespace, step.want, "view", specs.Users("bob")...))
			require.True(w, w.resync())
			assert.Len(w, w.ownRequests(), 2)
			step.change()
			require.False(w, w.resync())
			w.requireTeam("devs", step.want)
		}
	})
	run(t, "too many people keep newcomers out, and no leaver in", func(w *world) {
		w.bind("alice", "bob").declare(editors).converge()
		crowd := []string{"alice", "carol"}
		for i := range api.MaxItems {
			crowd = append(crowd, fmt.Sprint("user", i))
		}
		w.bind(crowd...).settle().requireReason(api.ReasonPartiallyApplied).requireTeam("devs", "alice")
	})
}

func TestANameFromTheClusterIsAlwaysAUser(t *testing.T) {
	t.Parallel()
	odd := []string{"acme+ci", "ci", "devs", "user/bob", "Bob", "bob@corp.test", "kube:admin", "https://sso.example.test/#bob", "..", "b", "Zoë", strings.Repeat("x", 300)}
	for _, authentication := range []quaytest.Authentication{quaytest.Database, quaytest.LDAP, quaytest.OIDC} {
		t.Run(string(authentication), func(t *testing.T) {
			inWorld(t, quaytest.Options{Authentication: authentication}, func(w *world) {
				w.quay.AddUser("ci")
				w.bind("alice").declare(editors + "quayRobots: [{name: ci}]").converge()
				w.bind(append(odd, "carol")...).settle().requireReason(api.ReasonConverged)
				members := w.inQuay().Teams["devs"].Members
				assert.Subset(w, members, []string{"carol", "ci"})
				assert.NotContains(w, members, "alice")
				assert.NotContains(w, members, "acme+ci")
				assert.Len(w, w.org().Status.Warnings, len(odd)+1-len(members), w.warningText())
				if authentication != quaytest.LDAP { // A directory ignores case.
					assert.NotContains(w, members, "bob")
				}
			})
		})
	}
	t.Run("a directory's person gets an account", func(t *testing.T) {
		inWorld(t, quaytest.Options{Authentication: quaytest.LDAP, DirectoryUsers: []string{"Frank.Jones"}}, func(w *world) {
			w.bind("Frank.Jones").declare(editors).converge().requireTeam("devs", "frank_jones")
			w.bind().converge().requireTeam("devs")
		})
	})
}

func TestAPersonWithoutAnAccountIsAddedOnceItExists(t *testing.T) {
	t.Parallel()
	const listed = "quayTeams: [{name: devs, members: [alice, dana]}]"
	for name, c := range map[string]struct {
		quay quaytest.Options
		spec string
	}{
		"bound":                       {quaytest.Options{}, editors},
		"listed, with OIDC":           {quaytest.Options{Authentication: quaytest.OIDC}, listed},
		"listed, with LDAP":           {quaytest.Options{Authentication: quaytest.LDAP}, listed},
		"listed, with a second login": {quaytest.Options{ExternalLogin: "keycloak"}, listed},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, c.quay, func(w *world) {
				w.bind("alice", "dana").declare(c.spec).converge().requireTeam("devs", "alice")
				assert.Equal(w, `member "dana" of team "devs": not added yet: Quay knows no such user`, w.warningText())
				require.True(w, w.quietWithin(4))
				assert.Len(w, w.ownRequests(), 3)

				w.quay.AddUser("dana")
				w.resync()
				w.requireTeam("devs", "alice", "dana")
				assert.Empty(w, w.warningText())
				assert.NotContains(w, w.events(), "DriftRepaired")
			})
		})
	}
	run(t, "listed without external sign-in is a slip", func(w *world) {
		w.declare(listed).settle().requireReason(api.ReasonPartiallyApplied)
	})
	run(t, "an account that the spec creates is not waited for", func(w *world) {
		w.bind("dana").declare(editors).converge().declare(editors + "quayUsers: [{username: dana}]").reconcile()
		w.requireTeam("devs", "dana")
	})
	run(t, "many of them cost a resync little, and a revocation nothing", func(w *world) {
		var absent []string
		for i := range 50 {
			absent = append(absent, fmt.Sprint("user", i))
		}
		w.bind(append(absent, "alice")...).declare(editors).converge()
		require.True(w, w.quietWithin(4))
		assert.Equal(w, 20, w.accountLookups())

		w.quay.AddUser("user9")
		w.resync()
		w.resync()
		w.requireTeam("devs", "alice", "user9")

		w.bind(absent...).declare(editors).forgetRequests().reconcile()
		w.requireTeam("devs", "user9")
		assert.Zero(w, w.accountLookups())
	})
	run(t, "a failed lookup is a fault, and holds up no removal", func(w *world) {
		w.bind("alice").declare(editors).converge()
		w.quay.Inject(quaytest.Fault{Method: http.MethodGet, Path: accountLookups + "erin.smith", Kind: quaytest.FailBefore})
		w.bind("erin.smith").reconcile()
		w.requireReason(api.ReasonPartiallyApplied).requireTeam("devs")
	})
}

func TestAnUnknownSourceCostsNobodyTheirPlace(t *testing.T) {
	t.Parallel()
	const both = "quayRobots: [{name: ci}]\nquayTeams: [{name: devs, members: [%s], membersFrom: [{role: edit}, {group: pay}]}]"
	for name, c := range map[string]struct {
		hide   func(*world)
		reason string
	}{
		"the bindings cannot be read":  {func(w *world) { w.refuse("list", "RoleBinding", errRefused) }, api.ReasonPartiallyApplied},
		"the group cannot be read":     {func(w *world) { w.refuse("get", "Group", errRefused) }, api.ReasonPartiallyApplied},
		"the cluster has no Group API": {func(w *world) { w.refuse("get", "Group", noGroupAPI) }, api.ReasonUnsupported},
		"the namespace is being deleted": {func(w *world) {
			w.bind().terminateNamespace()
		}, api.ReasonConverged},
	} {
		run(t, name, func(w *world) {
			w.bind("alice").group("pay", "bob").declare(fmt.Sprintf(both, "acme+ci")).converge()
			c.hide(w)
			w.declare(fmt.Sprintf(both, "carol")).reconcile()
			w.requireReason(c.reason).requireTeam("devs", "alice", "bob", "carol")
		})
	}
	run(t, "but an expiry does", func(w *world) {
		const owners = "quayTeams: [{name: owners, membersFrom: [{role: edit}], expiresAt: '2000-01-02'}]"
		w.bind("admin", "alice").declare(owners).converge().refuse("list", "RoleBinding", errRefused)
		w.sleepDays(2).converge().requireTeam("owners", "admin")
	})
	run(t, "without the Group API, a binding's group is only a warning", func(w *world) {
		w.bind("alice").declare(editors).converge().refuse("get", "Group", noGroupAPI)
		w.bindSubjects(groupSubject("pay")).converge().requireTeam("devs")
		assert.Contains(w, w.warningText(), `group "pay"`)
	})
}

func TestMembersFromUnderAConnection(t *testing.T) {
	t.Parallel()
	run(t, "a binding's group needs TeamSync, and the rest goes on", func(w *world) {
		w.connect("")
		w.group("pay", "bob").bind("alice").declare(viaCentral + editors).converge()
		w.bindSubjects(append(specs.Users("carol"), groupSubject("pay"))...).settle().requireReason(api.ReasonNotAllowed).requireTeam("devs", "carol")
		w.connect("allow: [TeamSync]")
		w.converge().requireTeam("devs", "bob", "carol")
		w.connect("")
		w.settle().requireTeam("devs", "carol")
	})
	run(t, "a denied user stays out", func(w *world) {
		w.connect("deniedUsers: [bob]")
		w.bind("alice", "bob").declare(viaCentral+editors).converge().requireTeam("devs", "alice")
	})
	run(t, "a baseline takes a group without TeamSync, and no role", func(w *world) {
		w.connect(baselineGroup)
		w.group("auditors", "carol").declare(viaCentral).converge().requireTeam("security", "carol")
		require.True(w, w.quietWithin(4))
		w.group("auditors", "bob").resync()
		w.requireTeam("security", "bob")
		w.connect("baseline: {quayTeams: [{name: security, membersFrom: [{role: edit}]}]}")
		w.bind("alice").settle().requireReason(api.ReasonNotAllowed).requireTeam("security", "bob")
	})
	run(t, "a tenant cannot create the account of someone in a baseline's group", func(w *world) {
		w.connect("allow: [Users], " + baselineGroup)
		w.group("auditors", "dana").declare(viaCentral + "quayUsers: [{username: dana}]").settle().requireReason(api.ReasonPartiallyApplied)
		w.refuse("get", "Group", errRefused)
		w.reconcile()
		assert.NotContains(w, w.quay.Users(), "dana")
	})
	run(t, "a tenant's team gets no role from a baseline while its group is unknown", func(w *world) {
		w.connect("")
		w.declare(viaCentral + "quayTeams: [{name: security, members: [alice]}]").converge()
		w.connect(baselineGroup)
		w.refuse("get", "Group", errRefused)
		w.reconcile()
		assert.Equal(w, "member", w.inQuay().Teams["security"].Role)
	})
}

func TestAChangeOfPeopleArrivesByWatch(t *testing.T) {
	t.Parallel()
	run(t, "of a binding, of its group, and of a baseline's", func(w *world) {
		w.connect("allow: [TeamSync], " + baselineGroup)
		r := w.group("auditors").group("pay").start()
		org := specs.Organization(orgName, viaCentral+editors)
		org.Namespace = namespace
		r.arrive(org)
		setUsers := func(group string, users ...string) {
			edit(r, specs.Group(group), func(stored *unstructured.Unstructured) {
				stored.Object["users"] = specs.Group(group, users...).Object["users"]
			})
		}

		r.arrive(specs.Binding(namespace, "editors", "edit", append(specs.Users("alice"), groupSubject("pay"))...))
		w.requireTeam("devs", "alice")
		setUsers("pay", "bob")
		w.requireTeam("devs", "alice", "bob")
		setUsers("auditors", "carol")
		w.requireTeam("security", "carol")

		w.forgetRequests()
		edit(r, specs.Group("pay"), func(stored *unstructured.Unstructured) { stored.SetAnnotations(map[string]string{"synced": "now"}) })
		r.arrive(specs.Binding(namespace, "viewers", "view", specs.Users("carol")...), specs.Binding("elsewhere", "editors", "edit", specs.Users("carol")...),
			specs.Binding(namespace, "robots", "edit", rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: "builder"}))
		assert.Empty(w, w.quay.Requests(), "none of these moves anybody")
	})
}

func TestTheCacheKeepsOnlyTheNamesOfBindingsAndGroups(t *testing.T) {
	binding := specs.Binding(namespace, "editors", "edit", append(specs.Users("alice"), groupSubject("system:unwanted"))...)
	for _, object := range []client.Object{binding, specs.Group("pay", "alice")} {
		object.SetLabels(map[string]string{"a": "unwanted"})
		object.SetAnnotations(map[string]string{"a": "unwanted"})
		object.SetUID("unwanted")
		kept := fmt.Sprint(asWatched(object))
		assert.Contains(t, kept, "alice")
		assert.NotContains(t, kept, "unwanted")
	}
}

// An API server that cannot stream a list sends pages, which must reach the cache in its own form too.
func TestBindingsAreListedInPages(t *testing.T) {
	server := &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page := &rbacv1.RoleBindingList{Items: []rbacv1.RoleBinding{*specs.Binding(namespace, "page"+options.Continue, "edit", specs.Users("alice")...)}}
			if options.Continue == "" {
				page.Continue = "2"
			}
			return page, nil
		},
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			if options.SendInitialEvents != nil {
				return nil, errRefused
			}
			return apiwatch.NewFake(), nil
		},
	}
	informer := watch.CacheOptions(scheme).NewInformer(server, &rbacv1.RoleBinding{}, 0, nil)
	go informer.RunWithContext(t.Context())
	require.True(t, toolscache.WaitForCacheSync(t.Context().Done(), informer.HasSynced))
	assert.ElementsMatch(t, []string{"shop/page", "shop/page2"}, informer.GetStore().ListKeys())
	assert.IsType(t, asWatched(&rbacv1.RoleBinding{}), informer.GetStore().List()[0])
}
