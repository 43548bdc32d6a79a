package item

// Verb says what a change does to its item.
type Verb string

// The verbs.
const (
	Add    Verb = "add"
	Update Verb = "change"
	Remove Verb = "remove"
)

// Loss says what a change takes away; it is empty for nothing.
type Loss string

// The losses. Reverting the spec brings access back, but neither a credential nor data.
const (
	LossAccess     Loss = "access"
	LossCredential Loss = "credential"
	LossData       Loss = "data"
)

// Irreversible reports whether reverting the spec leaves the loss as it is.
func (l Loss) Irreversible() bool { return l == LossCredential || l == LossData }
