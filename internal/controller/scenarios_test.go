package controller_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// scenario is the life of an organization, for the crash sweep.
type scenario struct {
	name  string
	quay  quaytest.Options
	steps []step
}

type step struct {
	name   string
	change func(*world)
	// rotates names the robot whose token the step asks to replace.
	rotates string
	adopted bool
	// waits is set when the step ends with changes that wait for approval.
	waits bool
	// mayRepeat is set if a fault may repeat the rotation, and assignedAway if the resource ends without its organization.
	mayRepeat, assignedAway bool
}

var (
	deletion = step{name: "delete", change: func(w *world) { w.remove(w.org()) }}
	approval = step{name: "approve", change: func(w *world) { w.approve() }}
	nextWeek = step{name: "delete the kept robots in their time", change: func(w *world) { w.sleepDays(7) }}
)

func scenarios() []scenario {
	all := []scenario{deliveredSecrets(), movedAndRenamed(), copies(), selfService(), safeguarded(), credentialsByDefault(), imagesByDefault(), platformPolicy(), boundPeople(), firstUserScenario(), takeOverFromAnsible()}
	all = append(all, temporaryAccess())
	for _, story := range specs.Stories() {
		steps := story.Steps(orgName)
		if story.Name == "full" {
			all = append(all, scenarioOf("settings", story.Quay, takeSettings(steps)))
		}
		all = append(all, scenarioOf(story.Name, story.Quay, steps))
	}
	return all
}

func scenarioOf(name string, quay quaytest.Options, orgs []*api.QuayOrganization) scenario {
	s := scenario{name: name, quay: quay}
	for i, org := range orgs {
		// Each later step of a story that has applications drops one.
		waits := i > 0 && len(orgs[i-1].Spec.QuayApplications) > 0
		s.steps = append(s.steps, step{name: []string{"create", "update", "remove items"}[i], waits: waits, change: func(w *world) { w.use(org) }})
		if waits {
			s.steps = append(s.steps, approval)
		}
	}
	s.steps = append(s.steps, deletion)
	return s
}

// takeSettings moves what no other item refers to into specs of its own, since a sweep's cost is the square of a spec's size.
func takeSettings(orgs []*api.QuayOrganization) (settings []*api.QuayOrganization) {
	for _, org := range orgs {
		apart := org.DeepCopy()
		rest := &apart.Spec
		org.Spec.Contents = api.Contents{
			QuayUsers: rest.QuayUsers, QuayRobots: rest.QuayRobots, QuayTeams: rest.QuayTeams,
			QuayDefaultPerms: rest.QuayDefaultPerms, QuayRepositories: rest.QuayRepositories,
		}
		rest.QuayUsers, rest.QuayRobots, rest.QuayTeams, rest.QuayDefaultPerms, rest.QuayRepositories = nil, nil, nil, nil, nil
		settings = append(settings, apart)
	}
	return settings
}

func (w *world) addAccounts(names ...string) *world {
	for _, name := range names {
		w.add(&corev1.ServiceAccount{ObjectMeta: named(name)})
	}
	return w
}

func deliveredSecrets() scenario {
	return scenario{name: "delivered Secrets", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) {
			w.addAccounts("builder", "deployer").declare(`quayRobots:
- {name: ci, secret: {name: push, serviceAccounts: [builder]}}
- {name: old, secret: {name: pull, serviceAccounts: [builder]}}`)
		}},
		{name: "rotate, relink and remove", rotates: "ci", change: func(w *world) {
			w.declare(`quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [deployer]}}]`).annotate(w.org(), api.RotateAnnotation, "ci@1")
		}},
		{name: "rotate on schedule", rotates: "ci", change: func(w *world) {
			w.declare(`quayRobots: [{name: ci, rotateEvery: 30d, secret: {name: push, serviceAccounts: [deployer]}}]`).sleepDays(30)
		}},
		deletion,
	}}
}

func copies() scenario {
	dev, prod := func(w *world) consumer { return consumer{w: w, name: "dev"} }, func(w *world) consumer { return consumer{w: w, name: "prod"} }
	return scenario{name: "copies", quay: specs.Database(), steps: []step{
		{name: "share", change: func(w *world) {
			w.declare(sharedRobot).consumer("dev").asks(`serviceAccounts: ["*"]`)
			w.consumer("prod").asks("")
		}},
		{name: "withdraw from one, and rotate", rotates: "pull", change: func(w *world) {
			dev(w).label("no")
			w.annotate(w.org(), api.RotateAnnotation, "pull@1")
		}},
		{name: "share again, and delete the other", change: func(w *world) {
			dev(w).label("enabled")
			w.remove(prod(w).resource())
		}},
		deletion,
	}}
}

func selfService() scenario {
	const through = "connectionRef: {name: central}\n"
	const robot = "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]\n"
	return scenario{name: "self-service", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) {
			w.connect("defaultQuota: {limit: 1Gi}")
			w.addAccounts("builder").declare(through + robot + "quayTeams: [{name: devs, members: [alice]}]").
				attach("quayRepositories: [{name: web, perms: [{name: ci, type: robot}]}]")
		}},
		{name: "move items out of the organization, and delete a repository", change: func(w *world) {
			w.declare(through).attach(robot + "quayTeams: [{name: devs, members: [bob]}]")
			w.remove(find[*api.QuayRepository](w, "acme-web"))
		}},
		{name: "rotate, and move a team back", rotates: "ci", change: func(w *world) {
			w.declare(through+"quayTeams: [{name: devs, members: [bob]}]").annotate(find[*api.QuayRobot](w, "acme-ci"), api.RotateAnnotation, "1")
			w.remove(find[*api.QuayTeam](w, "acme-devs"))
		}},
		{name: "delete everything", change: func(w *world) {
			for _, resource := range all[api.Resource](w.store) {
				w.remove(resource)
			}
		}},
	}}
}

func safeguarded() scenario {
	const (
		guarded = "safeguards: {maxRemovals: 1}\nquayRepositories: [{name: web, perms: [{name: bob}%s]}]\n"
		robots  = "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]\n"
	)
	return scenario{name: "safeguards", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) {
			w.addAccounts("builder").declare(fmt.Sprintf(guarded, ", {name: ci, type: robot}") + robots).attach("quayRobots: [{name: cd, secret: {name: pull}}]")
		}},
		{name: "wait", waits: true, change: func(w *world) {
			w.declare(fmt.Sprintf(guarded, "")).remove(find[*api.QuayRobot](w, "acme-cd"))
		}},
		{name: "approve, and keep the robots", change: approval.change},
		{name: "another namespace takes a kept robot", rotates: "cd", change: func(w *world) {
			heir := w.declare(fmt.Sprintf(guarded, "")+openToAdoption).addTenant("heir", "cd")
			heir.Spec.Secret = nil
			w.apply(heir)
		}},
		nextWeek,
		{name: "a deletion waits", waits: true, change: func(w *world) {
			w.remove(w.org())
			w.remove(all[*api.QuayRobot](w.store)[0])
		}},
		{name: "approve the deletion", change: approval.change},
	}}
}

func credentialsByDefault() scenario {
	const whole = `quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}, {name: cd, secret: {name: pull}}]
quayRepositories: [{name: web, perms: [{name: ci, type: robot}]}]
quayApplications: [{name: portal, secret: {name: portal}}]`
	const cut = "quayRobots: [{name: cd, secret: {name: pull}}]\nquayRepositories: [{name: web}]"
	return scenario{name: "credentials by default", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) { w.addAccounts("builder").declare(whole) }},
		{name: "keep a robot, while an application waits", waits: true, change: func(w *world) { w.declare(cut) }},
		{name: "revert", change: func(w *world) { w.declare(whole) }},
		{name: "cut again", waits: true, change: func(w *world) { w.declare(cut) }},
		approval,
		nextWeek,
		{name: "delete a robot at once", change: func(w *world) { w.declare(keepNoRobots) }},
		deletion,
	}}
}

func imagesByDefault() scenario {
	const (
		plain = "deletionPolicy: Delete\n" + mirrorRobot + "quayRepositories: [{name: web}, {name: base}]"
		harsh = "deletionPolicy: Delete\nquayTagExpiration: 1d\n" + mirrorRobot +
			"quayRepositories: [{name: web, prune: [{method: tags, value: 1}]}, {name: base, mirror: {source: quay.io/a/b, tags: [a], robot: sync}}]"
	)
	return scenario{name: "images by default", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) { w.declare(plain) }},
		{name: "a prune policy, a mirror and a shorter expiration wait", waits: true, change: func(w *world) { w.byHand("PUSH acme web", "PUSH acme base").declare(harsh) }},
		approval,
		{name: "drop them", change: func(w *world) { w.declare(plain) }},
		{name: "revert", change: func(w *world) { w.declare(harsh) }},
		deletion,
	}}
}

func platformPolicy() scenario {
	const (
		tenant   = viaCentral + "deletionPolicy: Delete\nquayRepositories: [{name: web, perms: [{name: bob}]}]\n"
		baseline = `baseline: {quayTeams: [{name: security, members: [%s]}], quayRepositoryPerms: [{name: security, type: team, role: %s}],
quayPrune: [{method: tags, value: 5}]}`
	)
	return scenario{name: "platform policy", quay: specs.Database(), steps: []step{
		{name: "create", change: func(w *world) {
			w.under(fmt.Sprintf(baseline, "alice", "write")).declare(tenant + "quayRepositoryPerms: [{name: carol}]\n" + ownPolicy)
		}},
		{name: "change the baseline, drop a rule and deny a user", change: func(w *world) {
			w.under("deniedUsers: [bob], " + fmt.Sprintf(baseline, "carol", "read")).declare(tenant + ownPolicy)
		}},
		{name: "the baseline's prune policy waits", waits: true, change: func(w *world) { w.byHand("PUSH acme web").declare(tenant) }},
		{name: "approve it on the connection", change: func(w *world) { w.approveOnConnection() }},
		{name: "drop the policy", change: func(w *world) { w.under("") }},
		deletion,
	}}
}

// takeOverFromAnsible also signs in with a password.
func takeOverFromAnsible() scenario {
	return scenario{name: "from the Ansible operator", quay: specs.Database(), steps: []step{
		{name: "adopt", adopted: true, change: func(w *world) {
			w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyUser, "admin", connection.KeyPassword, quaytest.Password("admin"))
			w.byHand(createByHand, `PUT /organization/acme/robots/ci {}`, `PUT /organization/acme/team/stray {"role":"member"}`)
			org := specs.Organization(orgName, "{deletionPolicy: Delete, unmanagedAccess: Remove, quayRobots: [{name: ci}]}")
			org.Finalizers = []string{api.AnsibleFinalizer}
			w.use(org)
		}},
		deletion,
	}}
}
