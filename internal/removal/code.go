package removal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

const (
	codeLength = 10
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

// digest stands for an item in a code and in status. A robot or an application that is made again under its name has another.
func (p *Policy) digest(key item.Key) string {
	var instance string
	if robot := p.observed.Robots[key.Name]; key.Kind == api.KindRobot && robot != nil {
		instance = robot.Created.UTC().Format(time.RFC3339)
	}
	for _, app := range p.observed.Applications {
		if key == item.Application(app.Name) {
			instance = max(instance, app.ClientID)
		}
	}
	return digestOf(key, instance)
}

func (p *Policy) digests(requests []Request) (all []string) {
	for _, request := range requests {
		all = append(all, p.digest(request.Key))
	}
	return all
}

// digestOf is stored, so it spells the key itself.
func digestOf(key item.Key, instance string) string {
	return item.Digest(key.Stored() + instance)[:12]
}

// wholesaleDigest stands for more removals than status can list: all that the resources ask for as they are now, and that a revert can undo.
func (p *Policy) wholesaleDigest() string {
	return item.Digest(fmt.Sprint(p.desired.Revisions, p.desired.Connection.Generation))[:12]
}

// Done takes a removal that has been made off the approved ones, so that the same removal needs approval again.
func (p *Policy) Done(managed *inventory.Inventory, key item.Key) {
	if len(managed.Safeguards.Approved) > 0 {
		endApprovals(managed, p.digest(key), digestOf(key, ""))
	}
}

// AllDone is Done for the removals that were too many to list, once the last of them has been made.
func (p *Policy) AllDone(managed *inventory.Inventory) { endApprovals(managed, p.wholesaleDigest()) }

func endApprovals(managed *inventory.Inventory, digests ...string) {
	var rest []string
	for _, digest := range managed.Safeguards.Approved {
		if !slices.Contains(digests, digest) {
			rest = append(rest, digest)
		}
	}
	managed.Safeguards.Approved = rest
}
