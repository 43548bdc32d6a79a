// Package delivery keeps the Secrets of robots and applications, and their links to service accounts.
package delivery

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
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
	owners map[types.UID]item.Key
	// frozen holds the items that keep whatever Secret they have, by the text in its annotation.
	frozen map[string]bool
}

// Secret is one that a spec asks for.
type Secret struct {
	Item  item.Key
	Owner api.Resource
	Name  types.NamespacedName
	Type  corev1.SecretType
	// Data is nil while the item does not exist in Quay.
	Data            map[string][]byte
	ServiceAccounts []string
	// Lingering is set for one that stays only because its removal, or the deletion of its owner, has to wait.
	// Its links are left as they are. Without an Owner, so is the Secret.
	Lingering bool
}

// Want lists what to deliver for a registry that has these names. It does no I/O.
func Want(union *tenancy.Union, outcome *plan.Outcome, registries []string) Wanted {
	org, desired, known := union.Organization, union.Desired, outcome.Known
	wanted := Wanted{Organization: union.Name, owners: map[types.UID]item.Key{org.UID: {}}, frozen: map[string]bool{}}
	for key, fate := range desired.Fates {
		wanted.frozen[key.String()] = fate == item.FateFrozen
	}
	if org.DeletionTimestamp != nil {
		wanted.owners = nil
		wanted.Secrets = lingering(union, outcome, registries, nil)
		return wanted
	}
	attached := map[item.Key]api.Resource{}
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
			add(Secret{Item: item.Application(app.Name), Type: corev1.SecretTypeOpaque, Data: clientCredentials(known.Applications[app.Name])}, app.Secret.Name)
		}
	}
	for _, robot := range desired.QuayRobots {
		if robot.Secret != nil {
			data := dockerConfig(entries(registries, desired.Name, robot.Secret.Scoped), api.RobotUsername(desired.Name, robot.Name), known.Tokens[robot.Name])
			add(Secret{Item: item.Robot(robot.Name), Type: corev1.SecretTypeDockerConfigJson, Data: data, ServiceAccounts: robot.Secret.ServiceAccounts}, robot.Secret.Name)
		}
	}
	wanted.Secrets = append(wanted.Secrets, lingering(union, outcome, registries, wanted.Secrets)...)
	return wanted
}

// lingering returns the Secrets that are still in the inventory, beyond the declared ones.
func lingering(union *tenancy.Union, outcome *plan.Outcome, registries []string, declared []Secret) (secrets []Secret) {
	asked, owners := map[[2]string]bool{}, map[string]api.Resource{}
	for _, secret := range declared {
		asked[[2]string{secret.Item.String(), secret.Name.Name}] = true
	}
	for _, attachment := range union.Attachments {
		if kind, name := attachment.Item(); kind == api.KindRobot && union.MayAttach(attachment.GetNamespace()) &&
			union.Inventory.Items[item.Robot(name)].Source == client.ObjectKeyFromObject(attachment).String() {
			owners[attachment.GetNamespace()+"/"+name] = attachment
		}
	}
	for key, record := range outcome.Inventory.Items {
		subject := key.Root()
		if !key.IsSecret() || asked[[2]string{subject.String(), key.Name}] || union.Desired.Fates[subject] == item.FateFrozen {
			continue
		}
		secret := Secret{Item: subject, Owner: union.Organization, Name: types.NamespacedName{Namespace: cmp.Or(record.Namespace, union.Name.Namespace), Name: key.Name}, Lingering: true}
		if record.Namespace != "" {
			secret.Owner = owners[record.Namespace+"/"+subject.Name]
		}
		if token := outcome.Tokens[subject.Name]; subject.Kind == api.KindApplication {
			secret.Type, secret.Data = corev1.SecretTypeOpaque, clientCredentials(outcome.Applications[subject.Name])
		} else if union.MayHandOut(outcome.Inventory.Tokens[subject.Name], token) {
			names := entries(registries, union.Desired.Name, record.Scoped)
			secret.Type, secret.Data = corev1.SecretTypeDockerConfigJson, dockerConfig(names, api.RobotUsername(union.Desired.Name, subject.Name), token)
		}
		secrets = append(secrets, secret)
	}
	slices.SortFunc(secrets, func(a, b Secret) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
	return secrets
}

// HasPullSecrets reports whether any of an organization's resources asks for a pull Secret, or shares a robot.
func HasPullSecrets(union *tenancy.Union) bool {
	return slices.ContainsFunc(union.Desired.QuayRobots, union.WantsToken)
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

// entries returns the names that a pull Secret has an entry for.
func entries(registries []string, organization string, scoped bool) []string {
	if !scoped {
		return registries
	}
	names := make([]string, len(registries))
	for i, registry := range registries {
		names[i] = registry + "/" + organization
	}
	return names
}

func dockerConfig(registries []string, username, token string) map[string][]byte {
	type login struct {
		Username string `json:"username"`
		Password string `json:"password"`
		Auth     []byte `json:"auth"`
	}
	if token == "" {
		return nil
	}
	auths := map[string]login{}
	for _, registry := range registries {
		auths[registry] = login{username, token, []byte(username + ":" + token)}
	}
	config, _ := json.Marshal(map[string]map[string]login{"auths": auths})
	return map[string][]byte{corev1.DockerConfigJsonKey: config}
}
