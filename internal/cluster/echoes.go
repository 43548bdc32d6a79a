package cluster

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// echoes tells the operator's own writes to Secrets and service accounts from other people's. Without it, each
// would be answered by reading the whole organization again.
type echoes struct {
	// writing holds an event back until the write that may have caused it has been noted.
	writing keymutex.KeyMutex

	mu       sync.Mutex
	expected map[revision]bool
}

type revision struct {
	uid             types.UID
	resourceVersion string
}

func newEchoes() *echoes {
	return &echoes{writing: keymutex.NewHashed(64), expected: map[revision]bool{}}
}

// write runs send, which must leave the API server's reply in object.
func (e *echoes) write(object client.Object, send func() error) error {
	defer e.lock(object)()
	if err := send(); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.expected[revision{object.GetUID(), object.GetResourceVersion()}] = true
	return nil
}

// heard reports, once, whether this revision of an object is the operator's own.
func (e *echoes) heard(object client.Object) bool {
	defer e.lock(object)()
	e.mu.Lock()
	defer e.mu.Unlock()
	written := revision{object.GetUID(), object.GetResourceVersion()}
	own := e.expected[written]
	delete(e.expected, written)
	return own
}

func (e *echoes) lock(object client.Object) (unlock func()) {
	key := client.ObjectKeyFromObject(object).String()
	e.writing.LockKey(key)
	return func() { _ = e.writing.UnlockKey(key) }
}
