package observe

import (
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// federations spares a request for each robot that has none. Any declared robot may have been given one by hand, and Quay lists them only robot by robot.
type federations struct {
	// without holds the robots that have none, as far as the last pass knew.
	without map[string]bool
	// read is when the last pass began that asked for those of every robot.
	read time.Time
	// confirmed is set if the log shows that none has been added since.
	confirmed bool
}

func (f federations) presumed() bool { return len(f.without) > 0 && !f.confirmed }

// FederationsRead returns when the federations of every declared robot were last read.
func (s Settled) FederationsRead() time.Time { return s.federations.read }

// WithFederationsOf is for a log which shows that no robot has been given one since they were read.
func (s Settled) WithFederationsOf(earlier Settled) Settled {
	s.federations = earlier.federations
	s.federations.confirmed = true
	return s
}

// findFederations adds the reads for the declared robots that may have some.
func (n demand) findFederations() {
	for _, robot := range n.union.Desired.QuayRobots {
		if !n.settled.federations.without[robot.Name] {
			n.scopes[item.Scope(api.KindFederation, robot.Name)] = true
		}
	}
}

// federations returns what the next pass may rely on.
func (o Observation) federations() federations {
	next := federations{without: map[string]bool{}, read: o.Began}
	if len(o.settled.federations.without) > 0 {
		next.read = o.settled.federations.read
	}
	for _, robot := range o.Union.Desired.QuayRobots {
		have, known := o.Observed.Robots[robot.Name], !o.Observed.IsUnknown(item.Scope(api.KindFederation, robot.Name))
		if known && len(robot.Federations) == 0 && (have == nil || len(have.Federations) == 0) {
			next.without[robot.Name] = true
		}
	}
	return next
}
