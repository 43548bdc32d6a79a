// Package specs holds organizations for tests: stories that use every feature, and a generator of random ones.
package specs

import (
	"embed"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// SecretMark is a part of every password and secret URL in this package, so that a test can look for leaks.
const SecretMark = "hush"

// Organization returns a resource with this spec, in which $org stands for its name. It names no
// credentials and no namespace. It panics on YAML that does not decode.
func Organization(name, spec string) *api.QuayOrganization {
	org := &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(spec, "$org", name)), &org.Spec); err != nil || org.Spec.Malformed != "" {
		panic(fmt.Sprint("specs: ", err, org.Spec.Malformed))
	}
	return org
}

// Secrets returns the Secrets that this package's organizations refer to.
func Secrets(namespace string) []*corev1.Secret {
	var secrets []*corev1.Secret
	for _, name := range []string{"first", "second"} {
		secrets = append(secrets, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Data: map[string][]byte{
				"username": []byte(name + "-user"),
				"password": []byte(name + "-" + SecretMark),
				"url":      []byte("https://registry.example.test/" + name + "-" + SecretMark),
			},
		})
	}
	return secrets
}

// Database is a Quay that offers everything but team sync.
func Database() quaytest.Options {
	return quaytest.Options{Features: map[string]bool{"SUPERUSERS_FULL_ACCESS": true}}
}

// Directory is a Quay that offers everything but the creation of users. The user dora has never signed in.
func Directory() quaytest.Options {
	options := Database()
	options.Authentication, options.DirectoryUsers = quaytest.LDAP, []string{"dora"}
	options.DirectoryGroups = map[string][]string{"cn=one": {"alice"}, "cn=two": {"bob", "carol"}}
	return options
}

// Story is the life of one organization. No single one can hold every feature, since some exclude each other.
type Story struct {
	Name string
	// Quay is a registry on which each step converges without a problem.
	Quay quaytest.Options
}

// Stories together create, change and remove every kind of item.
func Stories() []Story {
	return []Story{{"full", Database()}, {"directory", Directory()}, {"mirror", Database()}}
}

//go:embed testdata/*.yaml
var stories embed.FS

// Steps returns three specs in turn: one that creates everything, one that changes it, and one that removes it.
func (s Story) Steps(org string) []*api.QuayOrganization {
	text, err := stories.ReadFile("testdata/" + s.Name + ".yaml")
	if err != nil {
		panic(err)
	}
	var steps []*api.QuayOrganization
	for spec := range strings.SplitSeq(string(text), "\n---\n") {
		steps = append(steps, Organization(org, spec))
	}
	return steps
}

// Split moves an organization's robots, teams and repositories into resources of their own, in its namespace.
func Split(whole *api.QuayOrganization) (*api.QuayOrganization, []api.Attachment) {
	org := whole.DeepCopy()
	ref := api.OrganizationReference{LocalReference: api.LocalReference{Name: org.Name}}
	meta := func(item string) metav1.ObjectMeta {
		name := org.Name + "-" + strings.NewReplacer("/", "-", "+", "-", "_", "-").Replace(item)
		return metav1.ObjectMeta{Namespace: org.Namespace, Name: name}
	}
	var parts []api.Attachment
	for _, robot := range org.Spec.QuayRobots {
		spec := api.QuayRobotSpec{OrganizationRef: ref, Name: robot.Name, RobotSettings: robot.RobotSettings}
		parts = append(parts, &api.QuayRobot{ObjectMeta: meta(robot.Name), Spec: spec})
	}
	for _, team := range org.Spec.QuayTeams {
		spec := api.QuayTeamSpec{OrganizationRef: ref, Name: team.Name, TeamSettings: team.TeamSettings}
		parts = append(parts, &api.QuayTeam{ObjectMeta: meta(team.Name), Spec: spec})
	}
	for _, repo := range org.Spec.QuayRepositories {
		spec := api.QuayRepositorySpec{OrganizationRef: ref, Name: repo.Name, RepositorySettings: repo.RepositorySettings}
		parts = append(parts, &api.QuayRepository{ObjectMeta: meta(repo.Name), Spec: spec})
	}
	org.Spec.QuayRobots, org.Spec.QuayTeams, org.Spec.QuayRepositories = nil, nil, nil
	return org, parts
}

// WithRepositories returns a copy of an organization whose repositories are repeated, under new names, up to a count.
func WithRepositories(small *api.QuayOrganization, count int) *api.QuayOrganization {
	org := small.DeepCopy()
	org.Spec.QuayRepositories = make([]api.Repository, count)
	for i := range count {
		small.Spec.QuayRepositories[i%len(small.Spec.QuayRepositories)].DeepCopyInto(&org.Spec.QuayRepositories[i])
		org.Spec.QuayRepositories[i].Name = fmt.Sprintf("app%04d", i+1)
	}
	return org
}
