package item

import (
	"fmt"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// CreatedBy separates the grantee from the creator in the name of a default permission.
const CreatedBy = " when created by "

func DefaultPermission(grantee Grantee, creator string) Key {
	key := Key{Kind: api.KindDefaultPermission, Name: grantee.String()}
	if creator != "" {
		key.Name += CreatedBy + creator
	}
	return key
}

// Rule holds the whole rule, so that one which has left the spec can be read back from the inventory.
func Rule(grantee Grantee, role api.Role, globs string) Key {
	return Key{Kind: api.KindRepositoryRule, Name: fmt.Sprintf("%s %s on %s", grantee, role, globs)}
}

func PrunePolicy(repo string, policy quayclient.PrunePolicy) Key {
	name := "older than " + policy.Value
	if policy.Method == quayclient.PruneByTagCount {
		name = "keep " + policy.Value
	}
	switch {
	case policy.TagPattern == "":
	case policy.TagPatternMatches:
		name += " matching " + policy.TagPattern
	default:
		name += " not matching " + policy.TagPattern
	}
	return Key{api.KindPrunePolicy, repo, name}
}
