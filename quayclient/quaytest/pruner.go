package quaytest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

var secondsIn = map[string]float64{"s": 1, "m": 60, "h": 3600, "d": day, "w": 7 * day, "y": 365 * day}

// RunPruner applies an organization's prune policies and those of its repositories, as Quay's worker does.
// A pattern that does not compile ends the run with an error. Go's regular expressions stand in for the database's.
func (q *Quay) RunPruner(org string) error {
	return q.inOrganization(org, func(o *organization) error {
		for _, repo := range o.oldestFirst {
			// Beside the organization's policies, Quay skips a repository in another state. Without any, its run fails at such a
			// repository's own policy. The simulator applies that policy, which is the worse case for whoever relies on the state.
			if len(o.prune) > 0 && repo.state != stateNormal {
				continue
			}
			if err := q.pruneRepository(o, repo); err != nil {
				return err
			}
		}
		return nil
	})
}

func (q *Quay) pruneRepository(org *organization, repo *repository) error {
	for _, method := range []string{pruneByAge, pruneByCount} {
		for _, policy := range slices.Concat(org.prune, repo.prune).values() {
			if policy.Method != method {
				continue
			}
			doomed, err := policy.doomed(repo.newestFirst(false), q.now())
			if err != nil {
				return fmt.Errorf("pruning %s/%s: %w", org.name, repo.name, err)
			}
			for _, t := range doomed {
				repo.retire(t.name, q.now())
				q.logIn(org, "", "autoprune_tag_delete", "repo", repo.name)
			}
		}
	}
	return nil
}

// doomed returns the tags that the policy deletes. The pattern may match anywhere in a tag, and immutable tags do not count.
func (p PrunePolicy) doomed(newestFirst []*tag, now time.Time) ([]*tag, error) {
	pattern, err := regexp.Compile(p.TagPattern)
	if err != nil {
		return nil, err
	}
	covered := slices.DeleteFunc(newestFirst, func(t *tag) bool {
		return t.immutable || p.TagPattern != "" && pattern.MatchString(t.name) != p.TagPatternMatches
	})
	// The values were checked on their way in.
	if p.Method == pruneByCount {
		keep, _ := strconv.Atoi(p.Value)
		return covered[min(keep, len(covered)):], nil
	}
	digits, unit := p.Value[:len(p.Value)-1], p.Value[len(p.Value)-1:]
	amount, _ := strconv.ParseFloat(digits, 64)
	return slices.DeleteFunc(covered, func(t *tag) bool { return now.Sub(t.pushed).Seconds() <= amount*secondsIn[unit] }), nil
}
