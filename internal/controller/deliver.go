package controller

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// A delivered Secret names its organization and itself. It is thereby still known after a restore that drops
// owner references, while a copy under another name or namespace is not mistaken for it.
const (
	organizationAnnotation = api.Group + "/organization"
	deliveredAsAnnotation  = api.Group + "/delivered-as"
	// itemAnnotation says whose credentials it holds.
	itemAnnotation = api.Group + "/item"
)

// The keys of an application's Secret.
const (
	keyClientID     = "clientId"
	keyClientSecret = "clientSecret"
)

// delivery is a Secret that a spec asks for.
type delivery struct {
	item       plan.Key
	owner      api.Resource
	name       types.NamespacedName
	secretType corev1.SecretType
	// data is nil while the item does not exist in Quay.
	data            map[string][]byte
	serviceAccounts []string
}

// deliver keeps the Secrets and their links as declared. A Secret that cannot be written is a problem of its item.
func (p *pass) deliver(ctx context.Context) error {
	owners := map[types.UID]bool{p.org.UID: true}
	ownerOf := map[plan.Key]api.Resource{}
	for _, part := range p.union.Parts {
		if part.Active || part.Resource.GetDeletionTimestamp() != nil {
			owners[part.Resource.GetUID()] = true
		}
		if part.Active {
			ownerOf[part.Key] = part.Resource
		}
	}
	all := p.deliveries(ownerOf)
	wanted, untouched := map[types.NamespacedName]bool{}, map[types.NamespacedName]bool{}
	var delivered []delivery
	for _, d := range all {
		var err error
		if d.data == nil {
			untouched[d.name] = true
		} else {
			err = p.writeSecret(ctx, d, all)
		}
		problem, isProblem := errors.AsType[*plan.Problem](err)
		if wanted[d.name] = true; err != nil && !isProblem {
			problem, untouched[d.name] = plan.Retry("writing Secret %q: %v", d.name.Name, err), true
		}
		if problem != nil {
			problem.Key = d.item
			p.outcome.Problems = append(p.outcome.Problems, *problem)
		} else if d.data != nil {
			delivered = append(delivered, d)
		}
	}
	if err := p.deleteUnwantedSecrets(ctx, wanted, owners, untouched); err != nil {
		return err
	}
	return p.linkServiceAccounts(ctx, delivered, untouched)
}

func (p *pass) deliveries(ownerOf map[plan.Key]api.Resource) []delivery {
	var all []delivery
	desired := p.prepared.Desired
	for _, app := range desired.QuayApplications {
		if app.Secret == nil {
			continue
		}
		d := delivery{
			item: plan.ApplicationKey(app.Name), owner: p.org, secretType: corev1.SecretTypeOpaque,
			name: types.NamespacedName{Namespace: p.org.Namespace, Name: app.Secret.Name},
		}
		if have, exists := p.outcome.Applications[app.Name]; exists {
			d.data = map[string][]byte{keyClientID: []byte(have.ClientID), keyClientSecret: []byte(have.ClientSecret)}
		}
		all = append(all, d)
	}
	for _, robot := range desired.QuayRobots {
		if robot.Secret == nil {
			continue
		}
		d := delivery{item: plan.RobotKey(robot.Name), owner: p.org, secretType: corev1.SecretTypeDockerConfigJson, serviceAccounts: robot.Secret.ServiceAccounts}
		if attached := ownerOf[d.item]; attached != nil {
			d.owner = attached
		}
		d.name = types.NamespacedName{Namespace: d.owner.GetNamespace(), Name: robot.Secret.Name}
		if token := p.outcome.Tokens[robot.Name]; token != "" {
			d.data = map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig(p.registry, api.RobotUsername(desired.Name, robot.Name), token)}
		}
		all = append(all, d)
	}
	return all
}

func dockerConfig(registry, username, token string) []byte {
	type login struct {
		Username string `json:"username"`
		Password string `json:"password"`
		Auth     string `json:"auth"`
	}
	config, _ := json.Marshal(struct {
		Auths map[string]login `json:"auths"`
	}{map[string]login{registry: {username, token, base64.StdEncoding.EncodeToString([]byte(username + ":" + token))}}})
	return config
}

// deliveredFor returns the organization that a Secret was delivered for, or "".
func deliveredFor(secret client.Object) string {
	if annotations := secret.GetAnnotations(); annotations[deliveredAsAnnotation] == client.ObjectKeyFromObject(secret).String() {
		return annotations[organizationAnnotation]
	}
	return ""
}

func (p *pass) writeSecret(ctx context.Context, d delivery, all []delivery) error {
	have := &corev1.Secret{}
	err := p.live.Get(ctx, d.name, have)
	if apierrors.IsNotFound(err) {
		return p.createSecret(ctx, d)
	} else if err != nil {
		return err
	}
	if deliveredFor(have) != p.key.String() && !metav1.IsControlledBy(have, d.owner) {
		return plan.Stall(api.ReasonConflict, "Secret %q exists and is not this resource's, so it is left alone; choose another name, or delete it", d.name.Name)
	}
	if holder := have.Annotations[itemAnnotation]; holder != d.item.String() && p.keeps(holder, d.name, all) {
		return plan.Stall(api.ReasonConflict, "Secret %q already holds the credentials of %s; choose another name", d.name.Name, holder)
	}
	want := p.fillSecret(have.DeepCopy(), d)
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	if have.Type != want.Type || ptr.Deref(have.Immutable, false) {
		if err := p.cached.Delete(ctx, have, client.Preconditions{UID: &have.UID}); err != nil {
			return err
		}
		return p.createSecret(ctx, d)
	}
	log.FromContext(ctx).Info("Updating a Secret", "secret", d.name.String())
	return p.echoes.write(want, func() error {
		return p.wrote(want, p.cached.Patch(ctx, want, client.MergeFromWithOptions(have, client.MergeFromWithOptimisticLock{})))
	})
}

// keeps reports whether an item still asks for the Secret that it holds, or is being left as it is.
func (p *pass) keeps(item string, secret types.NamespacedName, all []delivery) bool {
	for key, fate := range p.prepared.Desired.Fates {
		if fate == plan.FateFrozen && key.String() == item {
			return true
		}
	}
	return slices.ContainsFunc(all, func(d delivery) bool { return d.name == secret && d.item.String() == item })
}

func (p *pass) createSecret(ctx context.Context, d delivery) error {
	log.FromContext(ctx).Info("Creating a Secret", "secret", d.name.String())
	secret := p.fillSecret(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: d.name.Namespace, Name: d.name.Name}}, d)
	return p.echoes.write(secret, func() error { return p.wrote(secret, p.cached.Create(ctx, secret)) })
}

// fillSecret leaves other people's labels and annotations as they are.
func (p *pass) fillSecret(secret *corev1.Secret, d delivery) *corev1.Secret {
	kind := p.kindOf(d.owner)
	secret.Type, secret.Data = d.secretType, d.data
	secret.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: d.owner.GetName(), UID: d.owner.GetUID(), Controller: new(true),
	}}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, organizationAnnotation, p.key.String())
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, deliveredAsAnnotation, d.name.String())
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, itemAnnotation, d.item.String())
	return secret
}

// deleteUnwantedSecrets deletes what the given owners no longer ask for. The Secrets of other owners, such as
// an attachment that has turned invalid, are added to untouched.
func (p *pass) deleteUnwantedSecrets(ctx context.Context, wanted map[types.NamespacedName]bool, owners map[types.UID]bool, untouched map[types.NamespacedName]bool) error {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(secretKind.GroupVersion().WithKind("SecretList"))
	if err := p.cached.List(ctx, secrets, client.MatchingFields{indexOrganization: p.key.String()}); err != nil {
		return err
	}
	for i := range secrets.Items {
		secret := &secrets.Items[i]
		name := client.ObjectKeyFromObject(secret)
		if wanted[name] {
			continue
		}
		if owner := metav1.GetControllerOf(secret); owner == nil || !owners[owner.UID] {
			untouched[name] = true
			continue
		}
		log.FromContext(ctx).Info("Deleting a Secret", "secret", name.String())
		if err := p.cached.Delete(ctx, metadataOf(secretKind, name), client.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
