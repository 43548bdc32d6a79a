package plan

// mirrorRunning is the one sync status that Quay leaves after its last log entry about the run.
const mirrorRunning = "SYNCING"

// Idle reports whether there was nothing to do, and nothing to look at again until something changes or a deadline comes.
func (o *Outcome) Idle() bool {
	for _, status := range o.Mirrors {
		if status == mirrorRunning {
			return false
		}
	}
	return o.Marked && o.Halted == nil && o.Superseded == nil &&
		len(o.Inventory.InUse)+len(o.Unknown)+len(o.Made)+len(o.Pending)+len(o.Problems)+len(o.Refusals)+len(o.Admission.Waiting) == 0
}
