package compat

import (
	"fmt"

	"sigs.k8s.io/yaml"
)

// loosening is an entry of loosenings.yaml, which describes the fields.
type loosening struct {
	Released string `json:"released"`
	Current  string `json:"current"`
	Why      string `json:"why"`

	used bool
}

// loosenings are the reviewed changes to patterns and rules. No program can tell that such a change only accepts more.
type loosenings struct{ entries []loosening }

func parseLoosenings(text []byte) (*loosenings, error) {
	var l loosenings
	if err := yaml.UnmarshalStrict(text, &l.entries); err != nil {
		return nil, err
	}
	for i, entry := range l.entries {
		if entry.Current == "" || entry.Why == "" {
			return nil, fmt.Errorf("entry %d needs both current and why", i+1)
		}
	}
	return &l, nil
}

func (l *loosenings) allow(released, current string) bool {
	for i, entry := range l.entries {
		if entry.Released == released && entry.Current == current {
			l.entries[i].used = true
			return true
		}
	}
	return false
}

// unused returns the entries that no comparison needed. One left behind could let a later change through unseen.
func (l *loosenings) unused() []string {
	var stale []string
	for _, entry := range l.entries {
		if !entry.used {
			stale = append(stale, entry.Current)
		}
	}
	return stale
}
