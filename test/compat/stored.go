package compat

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const widening api.ItemKind = "widening prune policy"

// Only a release's own manager needs these. The upgrade test checks that what they stood for still holds:
// that a prune policy waits, and that a Secret goes with its robot. For the same reason no owner reference is compared.
var (
	bookkeepingKinds = []api.ItemKind{widening, "own prune policy"}
	outlivesOwner    = api.Group + "/outlives-owner"
)

// Stored holds what the operator has recorded in resources, Secrets and service accounts.
// A later version may add to it, and may reword messages and change approval codes, but must keep the rest.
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
			surface.addSafeguards(name, &object.Status)
			surface.addInventory(name, object.Status.Inventory)
		case *api.QuayRobot:
			surface[name+" tokenIssuedAt"] = object.Status.TokenIssuedAt.String()
		case *api.QuayPullSecret:
			surface[name+" deliveredRobot"] = object.Status.DeliveredRobot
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
		// The test itself changes the reconcile annotation, to have the resource looked at.
		if key != api.ReconcileAnnotation && key != outlivesOwner {
			s[name+" annotation "+key] = value
		}
	}
}

func (s Surface) addOrganization(name string, status *api.QuayOrganizationStatus) {
	s[name+" claim"] = fmt.Sprintf("%s %s/%s", status.Ownership, status.Host, status.Organization)
	for _, robot := range status.Robots {
		s[name+" token of "+robot.Name] = fmt.Sprintf("fingerprint %s, issued %s, request %q, pending %t, created %t",
			robot.TokenFingerprint, robot.TokenIssuedAt.UTC(), robot.RotationRequest, robot.RotationPending, robot.Created)
	}
	if policy := status.Policy; policy.Connection != "" {
		s[name+" policy"] = fmt.Sprintf("of %s, complete %t", policy.Connection, policy.Lacks == "")
	}
}

func (s Surface) addSafeguards(name string, status *api.QuayOrganizationStatus) {
	safeguards := status.Safeguards
	if safeguards.MaxRemovals != nil {
		s[name+" maxRemovals"] = fmt.Sprint(*safeguards.MaxRemovals)
	}
	if seconds := safeguards.KeepRobotsFor.Seconds(); seconds > 0 {
		s[name+" keepRobotsFor"] = fmt.Sprintf("%d seconds", seconds)
	}
	for _, batch := range safeguards.Recent {
		s[fmt.Sprintf("%s removals of %s", name, batch.At.UTC())] = ""
	}
	for _, code := range safeguards.UsedApprovals {
		s[name+" used approval "+code] = ""
	}
	for _, robot := range status.KeptRobots {
		s[name+" kept robot "+robot.Name] = fmt.Sprintf("until %s", robot.DeleteAfter.UTC())
	}
	if status.ApprovalCode != "" {
		s[name+" wait for approval"] = ""
	}
}

func (s Surface) addInventory(name string, inventory []api.InventoryEntry) {
	// Such a policy was listed while it waited, and would now pass for one that is in force.
	waits := func(policy api.InventoryEntry) bool {
		return policy.Kind == api.KindPrunePolicy && slices.ContainsFunc(inventory, func(mark api.InventoryEntry) bool { return mark.Kind == widening && mark.Of == policy.Of })
	}
	for _, entry := range inventory {
		if slices.Contains(bookkeepingKinds, entry.Kind) || waits(entry) {
			continue
		}
		items := entry.Names
		if len(items) == 0 {
			items = []string{""}
		}
		for _, item := range items {
			s[fmt.Sprintf("%s inventory %s %q of %q", name, entry.Kind, item, entry.Of)] = fmt.Sprintf("source %q, baseline %t, note %q",
				entry.Source, entry.Baseline, entry.Note)
		}
	}
}

// addSecret holds digests, so that a failure prints no token.
func (s Surface) addSecret(name string, secret *corev1.Secret) {
	s[name+" type"] = string(secret.Type)
	s[name+" keys"] = strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", ")
	for key, value := range secret.Data {
		s[name+" key "+key] = fmt.Sprintf("digest %.8x", sha256.Sum256(value))
	}
}
