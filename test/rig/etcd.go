package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"

	"k8s.io/apimachinery/pkg/util/uuid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Store puts an organization, with its status, straight into etcd, and gives it a UID that its status names. That spares
// the API server its checks, which take most of the time of creating one. The organization must be valid and complete.
func (c *Cluster) Store(ctx context.Context, org *api.QuayOrganization) error {
	org.SetGroupVersionKind(api.GroupVersion.WithKind("QuayOrganization"))
	org.UID, org.ResourceVersion = uuid.NewUUID(), ""
	org.Status.ResourceUID = string(org.UID)
	value, err := json.Marshal(org)
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string][]byte{"key": []byte(path.Join("/registry", api.Group, "quayorganizations", org.Namespace, org.Name)), "value": value})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/put").String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	if _, err := send(request); err != nil {
		return fmt.Errorf("storing %s: %w", org.Name, err)
	}
	return nil
}
