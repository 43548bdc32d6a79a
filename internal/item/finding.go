package item

import (
	"cmp"

	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Finding is a remark about an item.
type Finding struct {
	Key    Key
	Detail string
	// Event, if set, is the reason of the Event that announces a warning.
	Event string
}

func (f Finding) String() string {
	if f.Detail == "" {
		return f.Key.String()
	}
	return f.Key.String() + ": " + f.Detail
}

// Compare orders findings.
func (f Finding) Compare(other Finding) int {
	return cmp.Or(f.Key.Compare(other.Key), cmp.Compare(f.Detail, other.Detail))
}

// Problem is a problem of one item.
type Problem struct {
	Key Key
	*problem.Problem
}

func (p Problem) Error() string { return Finding{Key: p.Key, Detail: p.Problem.Error()}.String() }

// Compare orders problems.
func (p Problem) Compare(other Problem) int {
	return cmp.Or(p.Key.Compare(other.Key), cmp.Compare(p.Cause, other.Cause))
}
