package schedule

import (
	"cmp"
	"slices"
)

// waitingLine holds the tickets that wait in one line. It keeps each namespace's together, so that finding
// the next one does not take longer with the number that wait.
type waitingLine struct {
	// queues are in the order of their first tickets.
	queues      []*queue
	byNamespace map[string]*queue
}

// queue holds one namespace's tickets in order of arrival. It is never empty.
type queue []*ticket

func (q queue) first() *ticket { return q[0] }

func (q queue) place(held *ticket) int {
	at, _ := slices.BinarySearchFunc(q, held.arrival, func(other *ticket, arrival int) int { return cmp.Compare(other.arrival, arrival) })
	return at
}

// join gives a ticket that has changed lanes its old place.
func (l *waitingLine) join(held *ticket) {
	q := l.take(held.Namespace)
	l.put(slices.Insert(q, q.place(held), held))
}

func (l *waitingLine) leave(held *ticket) {
	q := l.take(held.Namespace)
	at := q.place(held)
	l.put(slices.Delete(q, at, at+1))
}

// take removes a namespace's queue, which has to be put back once it has been changed.
func (l *waitingLine) take(namespace string) queue {
	q := l.byNamespace[namespace]
	if q == nil {
		return nil
	}
	at := l.place(*q)
	l.queues = slices.Delete(l.queues, at, at+1)
	delete(l.byNamespace, namespace)
	return *q
}

func (l *waitingLine) put(q queue) {
	if len(q) > 0 {
		l.queues, l.byNamespace[q.first().Namespace] = slices.Insert(l.queues, l.place(q), &q), &q
	}
}

func (l *waitingLine) place(q queue) int {
	at, _ := slices.BinarySearchFunc(l.queues, q.first().arrival, func(other *queue, arrival int) int { return cmp.Compare(other.first().arrival, arrival) })
	return at
}
