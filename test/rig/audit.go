package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// KubeRequest is a request that the operator sent to the API server.
type KubeRequest struct {
	Verb                                   string // as in RBAC: get, list, watch, create, patch, ...
	URI                                    string
	Resource, Subresource, Namespace, Name string
	Status                                 int
	// Denied says that the operator lacked the right to it.
	Denied bool
}

// IsWrite reports whether the request asked for a change.
func (r KubeRequest) IsWrite() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb)
}

func (r KubeRequest) String() string { return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Status) }

func (c *Cluster) auditLogPath() string { return filepath.Join(c.Dir, "audit.log") }

// OperatorRequests returns the finished requests of the operator's service account,
// oldest first, from the API server's audit log.
func (c *Cluster) OperatorRequests() ([]KubeRequest, error) {
	log, err := os.ReadFile(c.auditLogPath())
	if err != nil {
		return nil, err
	}
	var requests []KubeRequest
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if event.User.Username == "system:serviceaccount:"+OperatorNamespace+":"+OperatorServiceAccount {
			requests = append(requests, kubeRequest(&event))
		}
	}
	return requests, nil
}

func kubeRequest(event *auditv1.Event) KubeRequest {
	request := KubeRequest{
		Verb:   event.Verb,
		URI:    event.RequestURI,
		Denied: event.Annotations["authorization.k8s.io/decision"] == "forbid",
	}
	if object := event.ObjectRef; object != nil {
		request.Resource, request.Subresource = object.Resource, object.Subresource
		request.Namespace, request.Name = object.Namespace, object.Name
	}
	if status := event.ResponseStatus; status != nil {
		request.Status = int(status.Code)
		// Rights to an owner reference are checked later, in admission.
		if status.Code == http.StatusForbidden && strings.Contains(status.Message, "ownerRef") {
			request.Denied = true
		}
	}
	return request
}
