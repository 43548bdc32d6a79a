package organization

import (
	"context"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// refer is the rest of converge in Reference mode. It has no plan, and so nothing that could write to Quay.
func (r *Reconciler) refer(ctx context.Context, union *tenancy.Union, quay shared.Access) (status.Result, error) {
	result := status.Result{Union: union}
	earlier := r.memories.of(union.Name).referenced
	found, refusal := observe.ForReference(ctx, quay.Connection, union, r.claim(union), earlier.tokens)
	if refusal != nil {
		return result, refusal
	}
	tokens := found.Outcome.Inventory.Tokens
	if until, err := r.memories.doubtClaim(union.Name, found.Contradicted, found.Began); err != nil {
		result.Due = append(result.Due, until)
		return result, err
	}
	doubted, until := r.memories.doubt(union.Name, earlier.revived(tokens), found.Began)
	for _, token := range doubted {
		delete(found.Outcome.Tokens, token.Of)
		tokens[token.Of], found.Outcome.Unknown = earlier.tokens[token.Of], append(found.Outcome.Unknown, item.Problem{Key: token, Problem: model.Doubt})
	}
	result.Due = append(result.Due, until)
	r.memories.update(union.Name, func(last *memory) { last.referenced = earlier.then(tokens) })
	result.Host, result.Referred, result.Outcome, result.Remarks = quay.Host, found.Referred, found.Outcome, quay.Warnings(union, found.Config)
	r.copies.Offer(ctx, union.Name, union.Offer(found.Outcome, quay.Registries, func(item.Key) bool { return false }))
	var err error
	result.DeletedSecrets, result.Undelivered, err = delivery.Sync(ctx, r.Cluster, delivery.WantReferenced(union, found.Outcome, quay.Registries))
	return result, err
}

// referenced is what a reference has read of its robots. Its maps are replaced, and never edited.
type referenced struct {
	tokens map[string]api.RobotStatus
	// replaced holds the fingerprint of the token that each robot had before.
	replaced map[string]string
}

// revived returns the robots that show their previous token again, as a lagging replica would. A new token is
// believed at once: here that is an ordinary rotation, and the old one is dead.
func (r referenced) revived(tokens map[string]api.RobotStatus) (found []item.Key) {
	for robot, record := range tokens {
		if r.replaced[robot] == record.TokenFingerprint {
			found = append(found, item.Scope(api.KindToken, robot))
		}
	}
	return found
}

func (r referenced) then(tokens map[string]api.RobotStatus) referenced {
	next := referenced{tokens: tokens, replaced: map[string]string{}}
	for robot, record := range tokens {
		if before := r.tokens[robot].TokenFingerprint; before != record.TokenFingerprint {
			next.replaced[robot] = before
		} else {
			next.replaced[robot] = r.replaced[robot]
		}
	}
	return next
}
