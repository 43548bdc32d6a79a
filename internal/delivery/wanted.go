// Package delivery keeps the Secrets of robots and applications, and their links to service accounts.
package delivery

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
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

	origins []string
	// holders holds the resources that keep only the Secrets which they ask for. An orphaned one is not among them.
	holders map[types.UID]bool
	// declared holds the Secret of each declared robot and application. One that asks for none has only its namespace.
	declared map[item.Key]types.NamespacedName
	// ended reports whether an item is known to be deleted or given up.
	ended func(item.Key) bool
	// frozen holds the items that keep whatever Secret they have.
	frozen map[item.Key]bool
}

// Secret is one that a spec asks for.
type Secret struct {
	Item item.Key
	// Holder is the resource that asks for it.
	Holder types.UID
	Name   types.NamespacedName
	Type   corev1.SecretType
	// Data is nil while the credentials are not at hand.
	Data            map[string][]byte
	ServiceAccounts []string
	// Extras is nil for one that keeps those which it has.
	Extras *api.SecretExtras
	// Lingering is set for one that stays only because its removal, or the deletion of its organization, has to wait.
	// Its links are left as they are.
	Lingering bool

	// copyOf names the QuayOrganization of a copy.
	copyOf string
	// login is the one in Data.
	login api.Login
}

// Want lists what to deliver for a registry that has these names. It does no I/O.
func Want(union *tenancy.Union, outcome *action.Outcome, registries []string, ended func(item.Key) bool) Wanted {
	org, desired := union.Organization, union.Desired
	wanted := Wanted{
		Organization: union.Name, origins: originsOf(registries, desired.Name), ended: ended,
		holders: map[types.UID]bool{}, declared: map[item.Key]types.NamespacedName{}, frozen: map[item.Key]bool{},
	}
	for key, fate := range desired.Fates {
		wanted.frozen[key] = fate == item.FateFrozen
	}
	if org.DeletionTimestamp == nil {
		wanted.addDeclared(union, outcome, registries)
	}
	wanted.Secrets = append(wanted.Secrets, wanted.lingering(union, outcome, registries)...)
	return wanted
}

func (w *Wanted) addDeclared(union *tenancy.Union, outcome *action.Outcome, registries []string) {
	desired := union.Desired
	declared := item.Roots(&desired.Contents)
	w.holders[union.Organization.UID] = true
	for _, verdict := range union.Verdicts {
		// One that has lost its robot to another resource loses its Secret too.
		w.holders[verdict.Attachment.GetUID()] = verdict.Leaving || declared[verdict.Item] && verdict.Attachment.GetDeletionTimestamp() == nil
	}
	declare := func(key item.Key) api.Resource {
		holder := union.HolderOf(key)
		w.declared[key] = types.NamespacedName{Namespace: holder.GetNamespace()}
		return holder
	}
	add := func(holder api.Resource, name string, secret Secret) {
		secret.Holder, secret.Name = holder.GetUID(), types.NamespacedName{Namespace: holder.GetNamespace(), Name: name}
		w.Secrets, w.declared[secret.Item] = append(w.Secrets, secret), secret.Name
	}
	for _, app := range desired.QuayApplications {
		if holder := declare(item.Application(app.Name)); app.Secret != nil {
			add(holder, app.Secret.Name, Secret{Item: item.Application(app.Name), Type: corev1.SecretTypeOpaque, Data: clientCredentials(outcome.Applications[app.Name]), Extras: &api.SecretExtras{}})
		}
	}
	for _, robot := range desired.QuayRobots {
		if holder := declare(item.Robot(robot.Name)); robot.Secret != nil {
			secret := Secret{Item: item.Robot(robot.Name), ServiceAccounts: robot.Secret.ServiceAccounts, Extras: &robot.Secret.SecretExtras}
			secret.setLogin(entries(registries, desired.Name, robot.Secret.Scoped), api.RobotUsername(desired.Name, outcome.Inventory.Account(robot.Name)), outcome.Tokens[robot.Name])
			add(holder, robot.Secret.Name, secret)
		}
	}
}

// lingering returns the Secrets that are still in the inventory, beyond the declared ones.
func (w *Wanted) lingering(union *tenancy.Union, outcome *action.Outcome, registries []string) (secrets []Secret) {
	holders := map[string]types.UID{}
	for _, attachment := range union.Attachments {
		if kind, name := attachment.Item(); kind == api.KindRobot && union.MayAttach(attachment.GetNamespace()) &&
			union.Inventory.Items[item.Robot(name)].Source == client.ObjectKeyFromObject(attachment).String() {
			holders[attachment.GetNamespace()+"/"+name] = attachment.GetUID()
		}
	}
	for key, record := range outcome.Inventory.Items {
		subject := key.Root()
		if !key.IsSecret() || w.declared[subject].Name == key.Name || union.Desired.Fates[subject] == item.FateFrozen {
			continue
		}
		name := types.NamespacedName{Namespace: cmp.Or(record.Namespace, union.Name.Namespace), Name: key.Name}
		attachment, attached := holders[record.Namespace+"/"+subject.Name]
		secret := Secret{Item: subject, Holder: union.Organization.UID, Name: name, Lingering: true}
		// The organization holds the Secret of a QuayRobot that is gone, or is about to be let go.
		if attached && union.Organization.DeletionTimestamp == nil && !outcome.Inventory.Items[subject].Departed {
			secret.Holder = attachment
		}
		switch token := outcome.Tokens[subject.Name]; {
		case subject.Kind == api.KindApplication:
			secret.Type, secret.Data = corev1.SecretTypeOpaque, clientCredentials(outcome.Applications[subject.Name])
		case !attached && name.Namespace != union.Name.Namespace:
			// Nothing shows that this namespace may still have a new token.
		case union.MayHandOut(outcome.Inventory.Tokens[subject.Name], token):
			secret.setLogin(entries(registries, union.Desired.Name, record.Scoped), api.RobotUsername(union.Desired.Name, outcome.Inventory.Account(subject.Name)), token)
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

// setLogin makes it a pull Secret with these entries, unless the token is not at hand.
func (s *Secret) setLogin(entries []string, username, token string) {
	type login struct {
		Username string `json:"username"`
		Password string `json:"password"`
		Auth     []byte `json:"auth"`
	}
	if s.Type = corev1.SecretTypeDockerConfigJson; token == "" {
		return
	}
	auths := map[string]login{}
	for _, entry := range entries {
		auths[entry] = login{username, token, []byte(username + ":" + token)}
	}
	config, _ := json.Marshal(map[string]map[string]login{"auths": auths})
	registry, _, _ := strings.Cut(entries[0], "/")
	s.Data = map[string][]byte{corev1.DockerConfigJsonKey: config}
	s.login = api.Login{Registry: registry, Username: username, Password: token}
}
