package item

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The names in this file hold all that there is to say about their items, so that one which has left the spec can be
// read back from the inventory. They are stored, and never change.

const createdBy = " when created by "

// DefaultPermission identifies one, for all repositories or for those of one creator.
func DefaultPermission(grantee Grantee, creator string) Key {
	key := Key{Kind: api.KindDefaultPermission, Name: grantee.String()}
	if creator != "" {
		key.Name += createdBy + creator
	}
	return key
}

// DefaultPermissionIn undoes DefaultPermission.
func DefaultPermissionIn(key Key) (grantee Grantee, creator string) {
	name, creator, _ := strings.Cut(key.Name, createdBy)
	return ParseGrantee(name), creator
}

// Rule identifies an entry of quayRepositoryPerms.
func Rule(grantee Grantee, role api.Role, globs string) Key {
	return Key{Kind: api.KindRepositoryRule, Name: fmt.Sprintf("%s %s on %s", grantee, role, globs)}
}

// RuleIn undoes Rule.
func RuleIn(key Key) api.RepositoryPermission {
	name, rest, _ := strings.Cut(key.Name, " ")
	role, globs, _ := strings.Cut(rest, " on ")
	grantee := ParseGrantee(name)
	return api.RepositoryPermission{Permission: api.Permission{Name: grantee.Name, Type: grantee.Type, Role: api.Role(role)}, Repositories: globs}
}

const (
	byAge       = "older than "
	byCount     = "keep "
	matching    = "matching "
	notMatching = "not matching "
)

// PrunePolicy identifies one of a repository or, if repo is empty, of the organization.
func PrunePolicy(repo string, policy quayclient.PrunePolicy) Key {
	name := byAge + policy.Value
	if policy.Method == quayclient.PruneByTagCount {
		name = byCount + policy.Value
	}
	switch {
	case policy.TagPattern == "":
	case policy.TagPatternMatches:
		name += " " + matching + policy.TagPattern
	default:
		name += " " + notMatching + policy.TagPattern
	}
	return Key{api.KindPrunePolicy, repo, name}
}

// PrunePolicyIn undoes PrunePolicy.
func PrunePolicyIn(key Key) quayclient.PrunePolicy {
	policy := quayclient.PrunePolicy{Method: quayclient.PruneByAge}
	rest, counts := strings.CutPrefix(strings.TrimPrefix(key.Name, byAge), byCount)
	if counts {
		policy.Method = quayclient.PruneByTagCount
	}
	policy.Value, rest, _ = strings.Cut(rest, " ")
	pattern, negated := strings.CutPrefix(rest, notMatching)
	if !negated {
		pattern = strings.TrimPrefix(rest, matching)
	}
	policy.TagPattern, policy.TagPatternMatches = pattern, !negated
	return policy
}

// DeclaredPrunePolicy returns a policy in canonical form as Quay holds it.
func DeclaredPrunePolicy(want api.PrunePolicy) quayclient.PrunePolicy {
	policy := quayclient.PrunePolicy{
		Method: quayclient.PruneByAge, Value: want.Value.StrVal,
		TagPattern: ptr.Deref(want.TagPattern, ""), TagPatternMatches: ptr.Deref(want.TagPatternMatches, true),
	}
	if want.Method == api.PruneByTags {
		policy.Method = quayclient.PruneByTagCount
	}
	return policy
}

// TagExpiration identifies one setting of how long deleted tags can be restored.
func TagExpiration(seconds int64) Key {
	return Key{Kind: KindTagExpiration, Name: strconv.FormatInt(seconds, 10)}
}

// NormalState identifies a repository's being in that state.
func NormalState(repo string) Key { return Key{Kind: KindNormalState, Name: repo} }

// Mirroring identifies what the mirror of a repository copies or, if repo is empty, that of the organization.
func Mirroring(repo, source string, tags []string) Key {
	return Key{KindMirroring, repo, Digest(source + " " + strings.Join(sets.List(sets.New(tags...)), ","))}
}

// PrunePolicies returns the keys of declared ones, each once.
func PrunePolicies(repo string, policies []api.PrunePolicy) (keys []Key) {
	for _, policy := range policies {
		if key := PrunePolicy(repo, DeclaredPrunePolicy(policy)); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// DeclaredNotification returns a declared notification as Quay holds it.
func DeclaredNotification(declared api.Notification, address string) quayclient.Notification {
	notification := quayclient.Notification{
		Title: declared.Title, Event: declared.Event, Method: string(declared.Method),
		Config:      quayclient.NotificationConfig{URL: address, Template: declared.Template, Email: declared.Email},
		EventConfig: quayclient.NotificationEventConfig{Days: int(declared.Days), RefRegex: declared.RefRegex},
	}
	if declared.Target != nil {
		notification.Config.Target = quayclient.NotificationTarget(*declared.Target)
	}
	if declared.Level != nil {
		notification.EventConfig.Level = strconv.Itoa(int(*declared.Level))
	}
	return notification
}

// FailuresToSwitchOff is the number of failed deliveries after which Quay makes no more.
const FailuresToSwitchOff = 3
