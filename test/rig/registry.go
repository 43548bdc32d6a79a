package rig

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// imageRegistry lets container clients push to the simulator and pull from it. The simulator checks the
// password and the grants, and go-containerregistry's registry keeps the images in memory.
//
// Unlike Quay, it asks for the password with each request instead of issuing a bearer token, a push creates no repository,
// and the simulator's API hears of pushed images but not of deleted ones.
type imageRegistry struct {
	simulator *quaytest.Quay

	mu     sync.Mutex
	stores map[int]http.Handler // by repository id, so that images go with their repository
}

var imagePath = regexp.MustCompile(`^/v2/([^/]+)/(.+)/(manifests|blobs|tags|referrers)/(.*)$`)

// withImages returns the simulator with the registry protocol added.
func withImages(simulator *quaytest.Quay) http.Handler {
	return &imageRegistry{simulator: simulator, stores: map[int]http.Handler{}}
}

func (i *imageRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	match := imagePath.FindStringSubmatch(r.URL.Path)
	if match == nil && r.URL.Path != "/v2/" {
		i.simulator.ServeHTTP(w, r)
		return
	}
	account, _, hasLogin := r.BasicAuth()
	if hasLogin && !i.signsIn(r) || !hasLogin && match == nil {
		refuse(w)
		return
	}
	if match == nil {
		return // The client only wanted to know whether its login works.
	}

	org, repo, collection, reference := match[1], match[2], match[3], match[4]
	access := i.simulator.ImageAccess(account, org, repo)
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if !access.Pull || !reads && !access.Push {
		refuse(w)
		return
	}
	if r.Method == http.MethodPut && collection == "manifests" {
		w = &pushReporter{w, func() error {
			if strings.Contains(reference, ":") {
				return i.simulator.PushByDigest(account, org, repo)
			}
			return i.simulator.Push(account, org, repo, reference)
		}}
	}
	i.store(access.RepositoryID).ServeHTTP(w, r)
}

func (i *imageRegistry) signsIn(r *http.Request) bool {
	signIn := httptest.NewRequestWithContext(r.Context(), http.MethodGet, quaytest.URL+"/v2/auth", nil)
	signIn.Header.Set("Authorization", r.Header.Get("Authorization"))
	reply, err := i.simulator.RoundTrip(signIn)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}

func (i *imageRegistry) store(repositoryID int) http.Handler {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.stores[repositoryID] == nil {
		i.stores[repositoryID] = registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	}
	return i.stores[repositoryID]
}

func refuse(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Basic realm="Quay simulator"`)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = io.WriteString(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "access to the requested resource is not authorized"}]}`)
}

// pushReporter tells the simulator of a stored image before the client can see that its push has worked.
type pushReporter struct {
	http.ResponseWriter
	report func() error
}

func (p *pushReporter) WriteHeader(status int) {
	if status == http.StatusCreated && p.report() != nil {
		status = http.StatusNotFound // The organization was deleted during the push.
	}
	p.ResponseWriter.WriteHeader(status)
}
