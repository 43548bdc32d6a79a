package tenancy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// SecretReader returns a Secret, or why it cannot.
type SecretReader func(name types.NamespacedName) (*corev1.Secret, *plan.Problem)

// secretValues resolves a spec's secret values, and reads each Secret once.
type secretValues struct {
	read  SecretReader
	cache map[types.NamespacedName]secretReading
}

type secretReading struct {
	secret  *corev1.Secret
	problem *plan.Problem
}

func newSecretValues(read SecretReader) *secretValues {
	return &secretValues{read: read, cache: map[types.NamespacedName]secretReading{}}
}

// SecretNames returns the Secrets that an organization's contents take values from.
func SecretNames(contents *api.Contents) []string {
	var names []string
	values := newSecretValues(func(name types.NamespacedName) (*corev1.Secret, *plan.Problem) {
		names = append(names, name.Name)
		return &corev1.Secret{}, nil
	})
	values.collect(&plan.Desired{WriteOnly: map[plan.Key]plan.WriteOnly{}}, &api.QuayOrganization{}, api.Declaration{Contents: *contents})
	return names
}

// collect adds the write-only values of one resource's declaration.
func (s *secretValues) collect(desired *plan.Desired, resource api.Resource, d api.Declaration) {
	namespace := resource.GetNamespace()
	credentials := func(key plan.Key, ref *api.LocalReference) {
		if ref != nil {
			desired.WriteOnly[key] = s.credentials(types.NamespacedName{Namespace: namespace, Name: ref.Name})
		}
	}
	for _, user := range d.QuayUsers {
		if key := plan.Scope(api.KindPassword, user.Username); user.PasswordSecretRef != nil {
			desired.WriteOnly[key] = s.word(namespace, user.PasswordSecretRef, api.ValidPassword, api.PasswordRule)
		} else if user.Password != "" {
			desired.WriteOnly[key] = sealed(resource.GetUID(), "", user.Password)
		}
	}
	if d.QuayProxyCache != nil {
		credentials(plan.Key{Kind: api.KindProxyCache}, d.QuayProxyCache.CredentialsSecretRef)
	}
	if d.QuayMirror != nil {
		credentials(plan.Key{Kind: api.KindMirror}, d.QuayMirror.CredentialsSecretRef)
	}
	for i := range d.QuayRepositories {
		repo := &d.QuayRepositories[i]
		if repo.Mirror != nil {
			credentials(plan.Scope(api.KindMirror, repo.Name), repo.Mirror.CredentialsSecretRef)
		}
		for _, notification := range repo.Notifications {
			if key := plan.NotificationKey(repo.Name, notification.Title); notification.URLSecretRef != nil {
				desired.WriteOnly[key] = s.word(namespace, notification.URLSecretRef, isWebURL, "must be an http:// or https:// URL")
			} else {
				desired.WriteOnly[key] = plan.WriteOnly{Value: notification.URL}
			}
		}
	}
}

func (s *secretValues) secret(name types.NamespacedName) secretReading {
	reading, cached := s.cache[name]
	if !cached {
		reading.secret, reading.problem = s.read(name)
		s.cache[name] = reading
	}
	return reading
}

// word reads a value that cannot hold white space, so any around it is an editor's.
func (s *secretValues) word(namespace string, ref *api.SecretKeyReference, valid func(string) bool, rule string) plan.WriteOnly {
	reading := s.secret(types.NamespacedName{Namespace: namespace, Name: ref.Name})
	if reading.problem != nil {
		return plan.WriteOnly{Problem: reading.problem}
	}
	raw, present := reading.secret.Data[ref.Key]
	value := strings.TrimSpace(text(raw))
	if !present {
		rule = "is missing"
	}
	if !valid(value) {
		return plan.WriteOnly{Problem: plan.Stall(api.ReasonInvalidSecret, "key %q of Secret %q %s", ref.Key, ref.Name, rule)}
	}
	return sealed(reading.secret.UID, "", value)
}

func (s *secretValues) credentials(name types.NamespacedName) plan.WriteOnly {
	reading := s.secret(name)
	if reading.problem != nil {
		return plan.WriteOnly{Problem: reading.problem}
	}
	username := strings.TrimSpace(text(reading.secret.Data[corev1.BasicAuthUsernameKey]))
	password := strings.TrimRight(text(reading.secret.Data[corev1.BasicAuthPasswordKey]), "\r\n")
	if username == "" || password == "" {
		return plan.WriteOnly{Problem: plan.Stall(api.ReasonInvalidSecret, "Secret %q needs the keys username and password", name.Name)}
	}
	return sealed(reading.secret.UID, username, password)
}

// text drops the byte-order mark that a Windows editor puts before a value.
func text(value []byte) string { return strings.TrimPrefix(string(value), "\ufeff") }

// sealed fingerprints a value under the UID of the object that holds it. Whoever can read that UID can read the
// value as well, so the fingerprint in status tells nobody anything.
func sealed(holder types.UID, username, value string) plan.WriteOnly {
	mac := hmac.New(sha256.New, []byte(holder))
	_, _ = fmt.Fprintf(mac, "%q%q", username, value)
	return plan.WriteOnly{Username: username, Value: value, Fingerprint: hex.EncodeToString(mac.Sum(nil)[:12])}
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}
