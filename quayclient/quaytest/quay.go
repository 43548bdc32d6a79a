package quaytest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Quay is one simulated registry. Create it with [New].
type Quay struct {
	mu       sync.Mutex
	options  Options
	minor    int
	features map[string]bool
	random   *rand.Rand
	lastID   int
	skew     time.Duration

	users map[string]*user
	orgs  map[string]*organization
	// accounts holds the users by the names that a directory has for them.
	accounts   map[string]*user
	userEmails map[string]*user
	orgEmails  map[string]int
	// mentions holds, for a user or robot, every organization that may refer to it, so that no request has to visit them all.
	mentions map[string]map[string]bool

	// robotsCreated holds when each robot's name was last given out.
	robotsCreated map[string]time.Time
	// sources holds the tags of other registries' repositories.
	sources map[string][]string
	// replica holds the images of each repository, by id, as they were when the read replica began to lag. It is nil if that is up to date.
	replica map[int]images

	readOnly bool
	// reserved holds the names of deleted organizations that are yet to be purged.
	reserved []string

	tokens   map[string]*token
	sessions map[string]*session

	faults  []*Injection
	limiter bucket
	traffic traffic
}

// New returns a registry that has five users and no organization. It panics on a malformed version.
func New(options Options) *Quay {
	options.Version = cmp.Or(options.Version, Version318)
	options.Authentication = cmp.Or(options.Authentication, Database)
	if options.Now == nil {
		options.Now = time.Now
	}
	minor := minorRelease(options.Version)
	q := &Quay{
		options:    options,
		minor:      minor,
		features:   options.features(minor),
		random:     rand.New(rand.NewPCG(3, 18)), //nolint:gosec // Runs must repeat, and these tokens guard nothing.
		users:      map[string]*user{},
		orgs:       map[string]*organization{},
		accounts:   map[string]*user{},
		userEmails: map[string]*user{},
		orgEmails:  map[string]int{},
		mentions:   map[string]map[string]bool{},
		tokens:     map[string]*token{},
		sessions:   map[string]*session{},

		robotsCreated: map[string]time.Time{},
		sources:       map[string][]string{},
	}
	if options.NoUsers {
		return q
	}
	for _, name := range []string{"admin", "other", "alice", "bob", "carol"} {
		q.seedUser(name, name)
	}
	q.users["admin"].superuser = true
	return q
}

func (q *Quay) now() time.Time { return q.options.Now().Add(q.skew).UTC() }

func (q *Quay) nextID() int {
	q.lastID++
	return q.lastID
}

func (q *Quay) secret(length int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[q.random.IntN(len(alphabet))]
	}
	return string(text)
}

func (q *Quay) uuid() string {
	r := q.random
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
}

// mention notes that an organization refers to a user or robot.
func (q *Quay) mention(account string, org *organization) {
	if q.mentions[account] == nil {
		q.mentions[account] = map[string]bool{}
	}
	q.mentions[account][org.name] = true
}

// forget drops the memberships, invitations, grants and default permissions of a deleted user or robot.
func (q *Quay) forget(account string) {
	for name := range q.mentions[account] {
		if org := q.namespace(name); org != nil {
			org.expel(account)
			org.dropDefaults(grantee{name: account})
		}
	}
	delete(q.mentions, account)
}

// item is a value that Quay addresses by a generated id.
type item[T any] struct {
	id    string
	value T
}

// items keeps values in the order of their creation.
type items[T any] []*item[T]

func (list items[T]) find(id string) *item[T] {
	for _, it := range list {
		if it.id == id {
			return it
		}
	}
	return nil
}

func (list *items[T]) add(id string, value T) *item[T] {
	it := &item[T]{id, value}
	*list = append(*list, it)
	return it
}

func (list *items[T]) remove(id string) bool {
	before := len(*list)
	*list = slices.DeleteFunc(*list, func(it *item[T]) bool { return it.id == id })
	return len(*list) < before
}

// each converts a list. The result is never nil, so that it encodes as [].
func each[T, V any](list []T, convert func(T) V) []V {
	converted := make([]V, len(list))
	for i, value := range list {
		converted[i] = convert(value)
	}
	return converted
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func valueOr[T any](pointer *T, fallback T) T {
	if pointer == nil {
		return fallback
	}
	return *pointer
}

// assign stores a field of a partial update, if it was sent.
func assign[T any](target, sent *T) { *target = valueOr(sent, *target) }

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
