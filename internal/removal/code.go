package removal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

const (
	codeLength   = 10
	digestLength = 12
	// maxUsedApprovals bounds the list in status.
	maxUsedApprovals = 100
)

// approvalCode is made of letters, so that YAML never takes it for a number. The same changes get another code once theirs has been used.
func approvalCode(approver string, changes, used []string) string {
	const hexDigits, letters = "0123456789abcdef", "bcdfghjkmnpqrstv"
	changes = sets.List(sets.New(changes...))
	code := func(salt string) string {
		return strings.Map(func(digit rune) rune { return rune(letters[strings.IndexRune(hexDigits, digit)]) }, item.Digest(fmt.Sprint(approver, changes, salt))[:codeLength])
	}
	next := code("")
	for slices.Contains(used, next) {
		next = code(next)
	}
	return next
}

// UseCode returns the used codes with one more.
func UseCode(used []string, code string) []string {
	if len(code) != codeLength || slices.Contains(used, code) {
		return used
	}
	return slices.Concat(used[max(len(used)+1-maxUsedApprovals, 0):], []string{code})
}

// codeFor covers the recent removals too if they count, so that it is the same however a commit is split into batches.
func (p *Policy) codeFor(requests []Request, count tally) string {
	var changes []string
	for _, request := range requests {
		if request.loses() {
			changes = append(changes, p.lossDigest(request.Key))
		}
	}
	if count.waits {
		changes = append(changes, count.digests.UnsortedList()...)
	}
	return approvalCode(p.desired.Name, changes, p.inventory.Safeguards.UsedApprovals)
}

// digest stands for an item's removal in a code and in status.
func (p *Policy) digest(key item.Key) string { return digestOf(key, p.instance(key)) }

// lossDigest stands for what a change loses for good. Letting a removal through while it lost nothing does not approve that.
func (p *Policy) lossDigest(key item.Key) string { return digestOf(key, p.instance(key)+" lost") }

// everyDigest returns all that may stand for an item in status. Release 0.2.0 stored the last, which has no instance.
func (p *Policy) everyDigest(key item.Key) []string {
	return []string{p.digest(key), p.lossDigest(key), digestOf(key, "")}
}

// instance tells a robot or an application from one that is made later under its name.
func (p *Policy) instance(key item.Key) string {
	switch {
	case key.Kind == api.KindRobot && p.observed.Has(key):
		return p.observed.Robots[key.Name].Created.UTC().Format(time.RFC3339)
	case key.Kind == api.KindApplication:
		return strings.Join(p.clientIDs(key.Name), " ")
	default:
		return ""
	}
}

// clientIDs returns, in order, those of the applications that have a name.
func (p *Policy) clientIDs(name string) (ids []string) {
	for _, app := range p.observed.Applications {
		if app.Name == name {
			ids = append(ids, app.ClientID)
		}
	}
	slices.Sort(ids)
	return ids
}

// digestOf is stored, so it spells the key itself.
func digestOf(key item.Key, instance string) string {
	return item.Digest(key.Stored() + instance)[:digestLength]
}

// wholesaleDigest stands for more removals than status can list: all that the resources ask for as they are now, and that a revert can undo.
func (p *Policy) wholesaleDigest() string {
	return item.Digest(fmt.Sprint(p.desired.Revisions, p.desired.Connection.Generation))[:digestLength]
}
