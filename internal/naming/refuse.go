package naming

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Refusal is an entry that has been left out for a clash.
type Refusal struct {
	item.Problem
	// Grantee is the name of whoever the entry is for. Its list keeps what it has under that name, of any kind.
	Grantee string
}

// Refuse takes the entries that clash out of a declaration. The Key of each refusal is its list.
func (t Taken) Refuse(org string, declaration *api.Declaration) (refusals []Refusal) {
	refused := map[item.Key][]int{}
	for _, clash := range t.Clashes(org, *declaration) {
		list, grantee := item.Scope(clash.Kind, clash.Of), clash.Name
		if clash.IsCreator {
			grantee = declaration.QuayDefaultPerms[clash.Index].Name
		}
		refused[list] = append(refused[list], clash.Index)
		refusals = append(refusals, Refusal{item.Problem{Key: list, Problem: clash.Problem.About("%s", clash.Path)}, strings.ToLower(grantee)})
	}
	declaration.BareNames = nil
	declaration.QuayDefaultPerms = without(declaration.QuayDefaultPerms, refused[item.Scope(api.KindDefaultPermission, "")])
	declaration.QuayRepositoryPerms = without(declaration.QuayRepositoryPerms, refused[item.Scope(api.KindRepositoryRule, "")])
	for i := range declaration.QuayTeams {
		team := &declaration.QuayTeams[i]
		team.Members = without(team.Members, refused[item.Scope(api.KindMember, team.Name)])
	}
	for i := range declaration.QuayRepositories {
		repo := &declaration.QuayRepositories[i]
		repo.Perms = without(repo.Perms, refused[item.Scope(api.KindGrant, repo.Name)])
	}
	return refusals
}

// without keeps a list that was given from becoming nil, since only a given one is exact.
func without[T any](list []T, indexes []int) []T {
	at := -1
	return slices.DeleteFunc(list, func(T) bool {
		at++
		return slices.Contains(indexes, at)
	})
}
