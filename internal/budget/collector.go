package budget

import "runtime/debug"

// These are the garbage that may build up, usually and while much of the budget is in use. Go's default doubles the heap.
const usualGCPercent, tightGCPercent = 75, 25

// TuneCollector has the budget trade CPU for memory while much of it is in use. That setting is the whole process's,
// so only one budget may do it. A fixed memory limit would instead cost a large, healthy fleet CPU all the time.
func (b *Budget) TuneCollector() *Budget {
	b.collector.tuned = true
	debug.SetGCPercent(usualGCPercent)
	return b
}

type collector struct {
	tuned, tight bool
	held         int64
}

// follow adds to what all accounts hold. It has two thresholds, since each switch stops the program for a moment.
func (c *collector) follow(bytes, size int64) {
	switch c.held += bytes; {
	case !c.tuned:
	case !c.tight && c.held > size/4:
		c.tight = true
		debug.SetGCPercent(tightGCPercent)
	case c.tight && c.held < size/8:
		c.tight = false
		debug.SetGCPercent(usualGCPercent)
	}
}
