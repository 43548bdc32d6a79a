package item

import (
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Declared is an item of a spec, or only its scope, with what it refers to.
type Declared struct {
	Key Key
	// Names is the user, team or robot that the item depends on, if any.
	Names Grantee
	// User points to that name, if it is a user's and no part of the key.
	User  *string
	Value ValueSource
	// Outbound names the field that has Quay contact a host of the spec's choosing, if one does. It is a path from
	// the item's repository, or else from the spec.
	Outbound string
}

// ValueSource says where a spec keeps a secret value. The zero value stands for none.
type ValueSource struct {
	// Literal is the value, if it stands in the spec itself.
	Literal string
	// Secret names the Secret that holds it otherwise. Without a Key, the value is a username and password.
	Secret api.SecretKeyReference
	// Valid checks the value under a Key, and Rule says what it demands.
	Valid func(string) bool
	Rule  string
	// Registry is where a username and password are for, as [scheme://]host[/path]. It picks the entry of a pull Secret.
	Registry string
}

func credentialsIn(secret *api.LocalReference, registry string) ValueSource {
	return ValueSource{Secret: api.SecretKeyReference{LocalReference: ptr.Deref(secret, api.LocalReference{})}, Registry: registry}
}

// EachDeclared visits what contents declare, canonical or not.
func EachDeclared(contents *api.Contents, visit func(Declared)) {
	for _, kind := range kinds {
		if kind.declared != nil {
			kind.declared(contents, visit)
		}
	}
}

// Roots returns the robots, teams and repositories that contents declare, canonical or not.
func Roots(contents *api.Contents) map[Key]bool {
	roots := map[Key]bool{}
	for _, robot := range contents.QuayRobots {
		roots[Robot(api.ShortRobotName(robot.Name))] = true
	}
	for _, team := range contents.QuayTeams {
		roots[Team(team.Name)] = true
	}
	for i := range contents.QuayRepositories {
		roots[Repository(contents.QuayRepositories[i].Name)] = true
	}
	return roots
}

func inRepositories(declared func(*api.Repository, func(Declared))) func(*api.Contents, func(Declared)) {
	return func(contents *api.Contents, add func(Declared)) {
		for i := range contents.QuayRepositories {
			declared(&contents.QuayRepositories[i], add)
		}
	}
}

// organizationHas and repositoryHas are for kinds that refer to nothing.
func organizationHas(name api.ItemKind, has func(*api.Contents) bool) func(*api.Contents, func(Declared)) {
	return func(contents *api.Contents, add func(Declared)) {
		if has(contents) {
			add(Declared{Key: Key{Kind: name}})
		}
	}
}

func repositoryHas(name api.ItemKind, has func(*api.Repository) bool) func(*api.Contents, func(Declared)) {
	return inRepositories(func(repo *api.Repository, add func(Declared)) {
		if has(repo) {
			add(Declared{Key: Scope(name, repo.Name)})
		}
	})
}
