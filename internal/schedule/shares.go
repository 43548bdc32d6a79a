package schedule

// shares counts the turns that namespaces hold of one thing.
type shares struct {
	total       int
	byNamespace map[string]int
}

// admits gives a namespace its first turn even past the limit, unless `limit` namespaces already hold one. So it takes that
// many of them to keep it out, and there are always fewer than twice as many turns.
func (s shares) admits(namespace string, limit int) bool {
	if s.byNamespace[namespace] == 0 {
		return len(s.byNamespace) < limit
	}
	return s.total < limit
}

// full reports whether admits is false for every namespace.
func (s shares) full(limit int) bool { return len(s.byNamespace) >= limit }

func (s shares) add(namespace string, turns int) shares {
	if s.byNamespace == nil {
		s.byNamespace = map[string]int{}
	}
	s.total += turns
	if s.byNamespace[namespace] += turns; s.byNamespace[namespace] == 0 {
		delete(s.byNamespace, namespace)
	}
	return s
}
