package action

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// refusalLasts is the time between two tries of a futile change.
const refusalLasts = time.Hour

// maxRefused bounds the list in status. Changes past it are tried at each resync.
const maxRefused = 100

// Futile is the error of a change that Quay would treat in the same way again, at a cost. It is reported, and not repeated for a while.
type Futile struct{ Cause error }

func (f Futile) Error() string { return f.Cause.Error() }

func (f Futile) Unwrap() error { return f.Cause }

// ReadsBackDifferently is the problem of a write that Quay accepts and does not keep.
func ReadsBackDifferently(detail string) *problem.Problem {
	return problem.Stall(api.ReasonUnsupported, "Quay accepted it, but reads it back differently%s", detail).Advise(item.UpgradeOrDrop)
}

// Refuse records a futile change, and returns its problem as it will be shown until the next try.
func Refuse(i *inventory.Inventory, change *Change, failure *problem.Problem, now time.Time) *problem.Problem {
	refused := api.RefusedChange{
		Attempt: change.Attempt, At: metav1.NewTime(now).Rfc3339Copy(), Reason: failure.Reason, Message: fmt.Sprintf("%.700s", failure.Error()),
	}
	if len(i.Refused) < maxRefused {
		i.Refused = append(slices.Clone(i.Refused), refused)
	}
	return problemOf(refused)
}

func problemOf(refused api.RefusedChange) *problem.Problem {
	return problem.Stall(refused.Reason, "%s", refused.Message).Advise("the operator tries again in an hour, or when the spec or the reconcile annotation changes")
}

// StillRefused returns the record and the problem of a change that was futile a short while ago. The problem is nil for any other.
func StillRefused(i inventory.Inventory, change *Change, now time.Time) (api.RefusedChange, *problem.Problem) {
	for _, refused := range i.Refused {
		if refused.Attempt == change.Attempt && now.Before(refused.At.Add(refusalLasts)) {
			return refused, problemOf(refused)
		}
	}
	return api.RefusedChange{}, nil
}

// CompareRefused keeps their order in status stable.
func CompareRefused(a, b api.RefusedChange) int { return cmp.Compare(a.Attempt, b.Attempt) }
