// Package delivery keeps the Secrets of robots and applications, and their links to service accounts.
package delivery

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The keys of an application's Secret.
const (
	keyClientID     = "clientId"
	keyClientSecret = "clientSecret"
)

// Wanted is all that an organization's resources ask to have delivered.
type Wanted struct {
	Organization types.NamespacedName
	Secrets      []Secret
	// owners holds the resources whose other Secrets are to go, with their items. Those of any other, such as
	// an attachment that has turned invalid, are left as they are.
	owners map[types.UID]plan.Key
	// frozen holds the items that keep whatever Secret they have, by the text in its annotation.
	frozen map[string]bool
}

// Secret is one that a spec asks for.
type Secret struct {
	Item  plan.Key
	Owner api.Resource
	Name  types.NamespacedName
	Type  corev1.SecretType
	// Data is nil while the item does not exist in Quay.
	Data            map[string][]byte
	ServiceAccounts []string
}

// Want lists what to deliver for a registry. It does no I/O.
func Want(union *tenancy.Union, known plan.Known, registry string) Wanted {
	org, desired := union.Organization, union.Desired
	wanted := Wanted{Organization: union.Name, owners: map[types.UID]plan.Key{org.UID: {}}, frozen: map[string]bool{}}
	for key, fate := range desired.Fates {
		wanted.frozen[key.String()] = fate == plan.FateFrozen
	}
	attached := map[plan.Key]api.Resource{}
	for _, verdict := range union.Verdicts {
		if verdict.Active || verdict.Leaving {
			wanted.owners[verdict.Attachment.GetUID()] = verdict.Item
		}
		if verdict.Active {
			attached[verdict.Item] = verdict.Attachment
		}
	}
	add := func(secret Secret, name string) {
		secret.Owner = cmp.Or[api.Resource](attached[secret.Item], org)
		secret.Name = types.NamespacedName{Namespace: secret.Owner.GetNamespace(), Name: name}
		wanted.Secrets = append(wanted.Secrets, secret)
	}
	for _, app := range desired.QuayApplications {
		if app.Secret != nil {
			add(Secret{Item: plan.ApplicationKey(app.Name), Type: corev1.SecretTypeOpaque, Data: clientCredentials(known.Applications[app.Name])}, app.Secret.Name)
		}
	}
	for _, robot := range desired.QuayRobots {
		if robot.Secret != nil {
			data := dockerConfig(registry, api.RobotUsername(desired.Name, robot.Name), known.Tokens[robot.Name])
			add(Secret{Item: plan.RobotKey(robot.Name), Type: corev1.SecretTypeDockerConfigJson, Data: data, ServiceAccounts: robot.Secret.ServiceAccounts}, robot.Secret.Name)
		}
	}
	return wanted
}

// keeps reports whether an item still asks for the Secret that it holds, or is being left as it is.
func (w Wanted) keeps(item string, name types.NamespacedName) bool {
	return w.frozen[item] || slices.ContainsFunc(w.Secrets, func(secret Secret) bool { return secret.Name == name && secret.Item.String() == item })
}

func clientCredentials(app quayclient.Application) map[string][]byte {
	if app.ClientID == "" {
		return nil
	}
	return map[string][]byte{keyClientID: []byte(app.ClientID), keyClientSecret: []byte(app.ClientSecret)}
}

func dockerConfig(registry, username, token string) map[string][]byte {
	type login struct {
		Username string `json:"username"`
		Password string `json:"password"`
		Auth     []byte `json:"auth"`
	}
	if token == "" {
		return nil
	}
	config, _ := json.Marshal(map[string]map[string]login{"auths": {registry: {username, token, []byte(username + ":" + token)}}})
	return map[string][]byte{corev1.DockerConfigJsonKey: config}
}
