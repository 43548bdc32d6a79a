package removal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// This file decides on the changes that have Quay delete images later: a prune policy, a mirror, a shorter tag expiration, a state that the pruner reaches.

const (
	// revertWindow is how long something that was in force can be put back without approval.
	revertWindow = 7 * 24 * time.Hour
	// maxFormer bounds what status remembers of that. Forgetting only makes a revert wait.
	maxFormer = 5000
)

// deleter is something that would have Quay delete images.
type deleter struct {
	key item.Key
	// coversImages is set if there is an image that it could delete.
	coversImages bool
	// milder is set if Quay has something in force that deletes at least as much.
	milder bool
	// ofBaseline is set for a prune policy of the connection's baseline.
	ofBaseline bool
}

// harmless lists the reasons for which a deleter needs no approval of the organization's own.
var harmless = []func(*Policy, deleter) bool{coversNoImages, milderThanQuays, wasInForce, approvedOnConnection}

func coversNoImages(_ *Policy, d deleter) bool  { return !d.coversImages }
func milderThanQuays(_ *Policy, d deleter) bool { return d.milder }

// wasInForce lets reverts and the repair of drift through.
func wasInForce(p *Policy, d deleter) bool {
	return slices.ContainsFunc(p.inForce[item.Scope(d.key.Kind, d.key.Of)], func(earlier item.Key) bool { return atMostAsHarsh(d.key, earlier) })
}

// approvedOnConnection holds for an organization that was without a policy of its own before it saw the approval.
func approvedOnConnection(p *Policy, d deleter) bool {
	connection, before := p.desired.Connection, p.inventory.Following
	return d.ofBaseline && connection.Approval == p.ConnectionCode() && before.Connection == connection.Name && before != p.Following()
}

func (p *Policy) judgeDeleter(d deleter, format string, args ...any) Decision {
	if slices.ContainsFunc(harmless, func(holds func(*Policy, deleter) bool) bool { return holds(p, d) }) {
		return Decision{Verdict: Now}
	}
	return p.ifApproved(d.key, format, args...)
}

// PrunePolicy decides on creating one, beside or in place of those that its repository or organization has in Quay.
func (p *Policy) PrunePolicy(key item.Key, inQuay []quayclient.PrunePolicy, ofBaseline bool) Decision {
	milder := slices.ContainsFunc(inQuay, func(have quayclient.PrunePolicy) bool { return atMostAsHarsh(key, item.PrunePolicy(key.Of, have)) })
	subject := key.String()
	if ofBaseline {
		subject = "the baseline's " + subject
	}
	return p.judgeDeleter(deleter{key: key, coversImages: p.hasTags(key.Of), milder: milder, ofBaseline: ofBaseline}, "%s makes Quay delete the tags that it does not keep", subject)
}

// Mirror decides on having a repository's mirror copy these tags from this source.
func (p *Policy) Mirror(repo, source string, tags []string) Decision {
	have := p.observed.Repositories[repo]
	milder := have != nil && have.Mirrors() && have.Mirror.ExternalReference == source && sets.New(tags...).HasAll(have.Mirror.Tags...)
	return p.judgeDeleter(deleter{key: item.Mirroring(repo, source, tags), coversImages: p.hasTags(repo), milder: milder},
		"the mirror of %s makes Quay delete every tag there that is not among %s of %s", item.Repository(repo), strings.Join(tags, ","), source)
}

// OrganizationMirror decides on having that copy a source. It deletes no tag, but another source's images take the place of the present ones.
func (p *Policy) OrganizationMirror(source string) Decision {
	have := p.observed.Mirror
	milder := have == nil || strings.TrimRight(have.RegistryURL, "/")+"/"+have.Namespace == source
	return p.judgeDeleter(deleter{key: item.Mirroring("", source, nil), coversImages: p.hasTags(""), milder: milder},
		"the organization's mirror makes Quay replace images with those of %s", source)
}

// NormalState decides on putting a repository in that state, the only one in which the organization's prune policies reach it.
func (p *Policy) NormalState(repo string) Decision {
	return p.judgeDeleter(deleter{key: item.NormalState(repo), coversImages: p.hasTags(repo) && p.organizationPrunes()},
		"repoState NORMAL lets the organization's prune policies delete the tags of %s", item.Repository(repo))
}

// TagExpiration decides on setting how long deleted tags can be restored.
func (p *Policy) TagExpiration(seconds int64) Decision {
	d := deleter{key: item.TagExpiration(seconds), coversImages: p.observed.HoldsImages(), milder: seconds >= p.observed.TagExpirationSeconds}
	return p.judgeDeleter(d, "quayTagExpiration %s makes Quay purge deleted tags that can still be restored under %s",
		api.DurationOf(seconds), api.DurationOf(p.observed.TagExpirationSeconds))
}

// hasTags asks of one repository or, if its name is empty, of all. The pruner and the mirrors reach nothing but live tags.
func (p *Policy) hasTags(name string) bool {
	if name != "" {
		return p.observed.Repositories[name] != nil && p.observed.Repositories[name].HasTags
	}
	for _, repo := range p.observed.Repositories {
		if repo.HasTags {
			return true
		}
	}
	return p.observed.IsUnknown(model.RepositoryList)
}

// atMostAsHarsh reports whether an item provably deletes nothing that another of its kind spares.
func atMostAsHarsh(key, other item.Key) bool {
	switch key.Kind {
	case api.KindPrunePolicy:
		a, b := item.PrunePolicyIn(key), item.PrunePolicyIn(other)
		return a.Method == b.Method && a.TagPattern == b.TagPattern && a.TagPatternMatches == b.TagPatternMatches && atLeast(a.Value, b.Value)
	case item.KindTagExpiration:
		return atLeast(key.Name, other.Name)
	default:
		return key == other
	}
}

// atLeast compares two ages, or two plain numbers. One that cannot be read is at least only itself.
func atLeast(value, other string) bool {
	a, errA := api.Duration(value).Parse()
	b, errB := api.Duration(other).Parse()
	return value == other || errA == nil && errB == nil && a >= b
}

// lateInForce leaves out a mirror whose repository has had a push since it stopped.
func (p *Policy) lateInForce() map[item.Key][]item.Key {
	inForce := map[item.Key][]item.Key{}
	add := func(key item.Key, lastPush int64) {
		if _, unchanged := p.followPushes(key, lastPush); unchanged {
			inForce[item.Scope(key.Kind, key.Of)] = append(inForce[item.Scope(key.Kind, key.Of)], key)
		}
	}
	for key, record := range p.inventory.Items {
		if item.KindOf(key).DeletesImages {
			add(key, record.LastPush)
		}
	}
	for key, former := range p.inventory.Former {
		if p.now.Before(former.Until) {
			add(key, former.LastPush)
		}
	}
	return inForce
}

// followPushes returns the time of the newest tag that a mirror has made, and whether nobody else has pushed since.
// While a repository is in the state MIRROR, Quay takes pushes only from its mirror.
func (p *Policy) followPushes(key item.Key, lastPush int64) (int64, bool) {
	repo := p.observed.Repositories[key.Of]
	switch {
	case key.Kind != item.KindMirroring || repo == nil:
		return lastPush, true
	case repo.State == string(api.StateMirror) && (p.inventory.Has(key) || !mirrorsOtherwise(repo, key)):
		return repo.LastPush, true
	default:
		return lastPush, repo.LastPush <= lastPush
	}
}

// mirrorsOtherwise reports whether another mirror than this one is at work in a repository.
func mirrorsOtherwise(repo *model.Repository, mirroring item.Key) bool {
	return repo.Mirrors() && item.Mirroring(repo.Name, repo.Mirror.ExternalReference, repo.Mirror.Tags) != mirroring
}

// Remember returns what a revert may put back once a plan has been applied. stays reports whether the plan leaves an item in force.
func (p *Policy) Remember(stays func(item.Key) bool) map[item.Key]inventory.Former {
	remembered := map[item.Key]inventory.Former{}
	add := func(key item.Key, former inventory.Former) {
		lastPush, unchanged := p.followPushes(key, former.LastPush)
		if unchanged && p.now.Before(former.Until) && !stays(key) {
			remembered[key] = inventory.Former{Until: former.Until, LastPush: lastPush}
		}
	}
	for key, record := range p.inventory.Items {
		if item.KindOf(key).DeletesImages {
			add(key, inventory.Former{Until: p.now.Add(revertWindow).UTC().Truncate(time.Second), LastPush: record.LastPush})
		}
	}
	for key, former := range p.inventory.Former {
		add(key, former)
	}
	newestFirst := slices.SortedFunc(maps.Keys(remembered), func(a, b item.Key) int {
		return cmp.Or(remembered[b].Until.Compare(remembered[a].Until), a.Compare(b))
	})
	for _, key := range newestFirst[min(len(newestFirst), maxFormer):] {
		delete(remembered, key)
	}
	return remembered
}

// Following is the record of an organization that has no prune policy of its own now.
func (p *Policy) Following() inventory.Following {
	following := inventory.Following{Connection: p.desired.Connection.Name}
	if approval := p.desired.Connection.Approval; approval != "" {
		following.Approval = item.Digest(approval)
	}
	return following
}

// ConnectionCode is the code that approves the baseline's prune policies on the connection.
func (p *Policy) ConnectionCode() string {
	var policies []string
	for _, policy := range p.desired.Baseline.QuayPrune {
		policies = append(policies, item.PrunePolicy("", item.DeclaredPrunePolicy(policy)).Name)
	}
	return approvalCode("QuayConnection "+p.desired.Connection.Name, policies, nil)
}
