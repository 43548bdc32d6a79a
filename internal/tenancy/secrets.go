package tenancy

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// value returns a secret value of a resource's spec. Its Secret is in the resource's own namespace.
func (u *Union) value(resource api.Resource, source item.ValueSource) model.WriteOnly {
	if source.Secret.Name == "" {
		return sealed(resource.GetUID(), "", source.Literal)
	}
	secret := u.Secrets[types.NamespacedName{Namespace: resource.GetNamespace(), Name: source.Secret.Name}]
	switch {
	case u.Skipped[snapshot.Reference{Kind: snapshot.KindSecret, Namespace: resource.GetNamespace(), Name: source.Secret.Name, HoldsValue: true}] != nil:
		return model.WriteOnly{Unknown: true}
	case secret.Problem != nil || secret.Secret == nil:
		return model.WriteOnly{Problem: cmp.Or(secret.Problem, problem.Retry("Secret %q was not read", source.Secret.Name))}
	case source.Secret.Key == "":
		return credentials(secret.Secret, source.Registry)
	default:
		return word(secret.Secret, source)
	}
}

// word reads a value that cannot hold white space, so any around it is an editor's.
func word(secret *corev1.Secret, source item.ValueSource) model.WriteOnly {
	raw, present := secret.Data[source.Secret.Key]
	value, rule := strings.TrimSpace(text(raw)), source.Rule
	if !present {
		rule = "is missing"
	}
	if !source.Valid(value) {
		return model.WriteOnly{Problem: problem.Stall(api.ReasonInvalidSecret, "key %q of Secret %q %s", source.Secret.Key, source.Secret.Name, rule)}
	}
	return sealed(secret.UID, "", value)
}

func credentials(secret *corev1.Secret, registry string) model.WriteOnly {
	username := strings.TrimSpace(text(secret.Data[corev1.BasicAuthUsernameKey]))
	password := strings.TrimRight(text(secret.Data[corev1.BasicAuthPasswordKey]), "\r\n")
	switch {
	case username != "" && password != "":
		return sealed(secret.UID, username, password)
	case secret.Data[corev1.DockerConfigJsonKey] != nil, secret.Data[corev1.DockerConfigKey] != nil:
		return pullCredentials(secret, registry)
	default:
		return model.WriteOnly{Problem: problem.Stall(api.ReasonInvalidSecret, "Secret %q needs the keys username and password, or must be a pull Secret", secret.Name)}
	}
}

// text drops the byte-order mark that a Windows editor puts before a value.
func text(value []byte) string { return strings.TrimPrefix(string(value), "\ufeff") }

// sealed fingerprints a value under the UID of the object that holds it. Whoever can read that UID can read the
// value as well, so the fingerprint in status tells nobody anything.
func sealed(holder types.UID, username, value string) model.WriteOnly {
	mac := hmac.New(sha256.New, []byte(holder))
	_, _ = fmt.Fprintf(mac, "%q%q", username, value)
	return model.WriteOnly{Username: username, Value: value, Fingerprint: hex.EncodeToString(mac.Sum(nil)[:12])}
}
