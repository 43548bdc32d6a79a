package compat

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Stored holds what the operator has recorded in resources, Secrets and service accounts.
// A later version may add to it, and may reword messages, but must keep the rest.
func Stored(objects ...client.Object) Surface {
	surface := Surface{}
	for _, object := range objects {
		_, kind, _ := strings.Cut(fmt.Sprintf("%T", object), ".")
		name := kind + " " + object.GetName()
		surface.addMetadata(name, object)
		if resource, isOurs := object.(api.Resource); isOurs {
			ready := resource.Progress().Condition(api.ConditionReady)
			surface[name+" condition Ready"] = fmt.Sprintf("%s %s since %s", ready.Status, ready.Reason, ready.LastTransitionTime.UTC())
		}
		switch object := object.(type) {
		case *api.QuayOrganization:
			surface.addOrganization(name, &object.Status)
		case *api.QuayRobot:
			surface[name+" tokenIssuedAt"] = object.Status.TokenIssuedAt.String()
		case *corev1.Secret:
			surface.addSecret(name, object)
		case *corev1.ServiceAccount:
			surface[name+" links"] = fmt.Sprint(object.ImagePullSecrets, object.Secrets)
		}
	}
	return surface
}

func (s Surface) addMetadata(name string, object client.Object) {
	s[name] = "UID " + string(object.GetUID())
	for _, finalizer := range object.GetFinalizers() {
		s[name+" finalizer "+finalizer] = ""
	}
	for key, value := range object.GetLabels() {
		s[name+" label "+key] = value
	}
	for key, value := range object.GetAnnotations() {
		// The test itself changes this one, to have the resource looked at.
		if key != api.ReconcileAnnotation {
			s[name+" annotation "+key] = value
		}
	}
	if owner := metav1.GetControllerOf(object); owner != nil {
		s[name+" owner"] = owner.Kind + " " + owner.Name
	}
}

func (s Surface) addOrganization(name string, status *api.QuayOrganizationStatus) {
	s[name+" claim"] = fmt.Sprintf("%s %s/%s", status.Ownership, status.Host, status.Organization)
	for _, robot := range status.Robots {
		s[name+" token of "+robot.Name] = fmt.Sprintf("fingerprint %s, issued %s, request %q, pending %t, created %t",
			robot.TokenFingerprint, robot.TokenIssuedAt.UTC(), robot.RotationRequest, robot.RotationPending, robot.Created)
	}
	for _, entry := range status.Inventory {
		items := entry.Names
		if len(items) == 0 {
			items = []string{""}
		}
		for _, item := range items {
			s[fmt.Sprintf("%s inventory %s %q of %q", name, entry.Kind, item, entry.Of)] = fmt.Sprintf("source %q, note %q", entry.Source, entry.Note)
		}
	}
}

// addSecret holds digests, so that a failure prints no token.
func (s Surface) addSecret(name string, secret *corev1.Secret) {
	s[name+" type"] = string(secret.Type)
	for key, value := range secret.Data {
		s[name+" key "+key] = fmt.Sprintf("digest %.8x", sha256.Sum256(value))
	}
}
