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

const organizationKeys = "/registry/" + api.Group + "/quayorganizations"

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
	return c.callEtcd(ctx, "put", etcdRequest{Key: []byte(path.Join(organizationKeys, org.Namespace, org.Name)), Value: value})
}

// DropOrganizations deletes every organization straight from etcd, whatever its finalizers.
func (c *Cluster) DropOrganizations(ctx context.Context) error {
	// "0" is the character after "/", so this range holds the keys under the prefix.
	return c.callEtcd(ctx, "deleterange", etcdRequest{Key: []byte(organizationKeys + "/"), RangeEnd: []byte(organizationKeys + "0")})
}

type etcdRequest struct {
	Key      []byte `json:"key"`
	Value    []byte `json:"value,omitempty"`
	RangeEnd []byte `json:"range_end,omitempty"`
}

func (c *Cluster) callEtcd(ctx context.Context, method string, call etcdRequest) error {
	body, err := json.Marshal(call)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.env.ControlPlane.Etcd.URL.JoinPath("v3/kv", method).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	if _, err := send(request); err != nil {
		return fmt.Errorf("etcd's %s of %s: %w", method, call.Key, err)
	}
	return nil
}
