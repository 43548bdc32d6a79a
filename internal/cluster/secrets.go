package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// fingerprint stands for all in a Secret that a reconcile depends on. The zero value matches no Secret.
type fingerprint [sha256.Size]byte

func fingerprintOf(secret *corev1.Secret) fingerprint {
	extras := api.ExtrasOn(secret)
	text, _ := json.Marshal(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			DeletionTimestamp: secret.DeletionTimestamp, Annotations: managed(secret.Annotations, extras.Annotations), Labels: managed(secret.Labels, extras.Labels),
		},
		Type: secret.Type, Data: secret.Data,
	})
	return sha256.Sum256(text)
}

// managed returns the labels or annotations that are this API's, or that a spec has declared.
func managed(marks, declared map[string]string) map[string]string {
	ours := maps.Clone(marks)
	maps.DeleteFunc(ours, func(key, _ string) bool {
		_, isDeclared := declared[key]
		return !isDeclared && !strings.HasPrefix(key, api.Group+"/")
	})
	return ours
}

// secretReader reads from the API server, and remembers the state in which reconciles know each Secret.
type secretReader struct {
	client.Reader
	known sync.Map
}

func (r *secretReader) Get(ctx context.Context, name client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := r.Reader.Get(ctx, name, object, options...)
	if secret, is := object.(*corev1.Secret); is && err == nil {
		now := fingerprintOf(secret)
		if known, _ := r.known.LoadOrStore(name, now); known != now {
			r.known.Store(name, fingerprint{}) // Its readers have seen different states, so any state is news to one of them.
		}
	}
	return err
}

// SecretChanged reads a Secret, and reports whether it may differ from what reconciles have read or written. Other
// people's labels, annotations, finalizers and owners do not count. The caller must then have all its users read it again.
func (c *Client) SecretChanged(ctx context.Context, name types.NamespacedName) (bool, error) {
	secret := &corev1.Secret{}
	if err := c.secrets.Reader.Get(ctx, name, secret); err != nil {
		return false, err
	}
	now := fingerprintOf(secret)
	known, _ := c.secrets.known.Swap(name, now)
	return known != now, nil
}

// ForgetSecret frees what is remembered of a Secret that is gone, or that nothing uses.
func (c *Client) ForgetSecret(name types.NamespacedName) { c.secrets.known.Delete(name) }
