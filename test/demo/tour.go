package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const (
	samplePath = "config/samples/quay_v1alpha1_quayorganization.yaml"
	namespace  = "default"
	patience   = 3 * time.Minute
)

// tour takes the sample through its life, and checks each step in Quay.
type tour struct {
	*rig.Stack
	sample v1alpha1.QuayOrganization
}

func (t *tour) apply(ctx context.Context) error {
	manifest, err := t.loadSample()
	if err != nil {
		return err
	}
	heading("Applying " + samplePath + ", and a Secret with Quay's address and credentials")
	fmt.Println(manifest)
	secret := client.ObjectKey{Namespace: namespace, Name: t.sample.Spec.QuaySecret.Name}
	if err := t.Cluster.CreateSecret(ctx, secret, t.Quay.Credentials()); err != nil {
		return err
	}
	fmt.Println("$ kubectl apply -f -")
	output, err := t.Cluster.Apply(ctx, manifest)
	if err != nil {
		return err
	}
	fmt.Print(output)

	heading("Waiting for the resource to turn Ready")
	if err := t.awaitReady(ctx, ""); err != nil {
		return err
	}
	return t.kubectl(ctx, "get", "quayorganizations")
}

// loadSample returns the sample's text, under a unique name if the Quay is real.
func (t *tour) loadSample() (string, error) {
	content, err := os.ReadFile(rig.Path(samplePath))
	if err != nil {
		return "", err
	}
	if err := yaml.UnmarshalStrict(content, &t.sample); err != nil {
		return "", fmt.Errorf("%s: %w", samplePath, err)
	}
	_, manifest, _ := strings.Cut(string(content), "apiVersion:")
	if t.Quay.Simulator == nil {
		unique := rig.UniqueName(t.sample.Name)
		manifest = strings.Replace(manifest, "name: "+t.sample.Name, "name: "+unique, 1)
		t.sample.Name = unique
	}
	return "apiVersion:" + manifest, nil
}

func (t *tour) showQuay(ctx context.Context) error {
	heading(fmt.Sprintf("What Quay now holds in organization %s, read from %s", t.sample.Name, t.Quay))
	state, err := describeOrganization(ctx, t.Quay.Client, t.sample.Name)
	fmt.Print(state)
	return err
}

func (t *tour) repairDrift(ctx context.Context) error {
	quay, org := t.Quay.Client, t.sample.Name
	repository, team := t.sample.Spec.QuayRepositories[0].Name, t.sample.Spec.QuayTeams[0].Name
	declared, err := describeOrganization(ctx, quay, org)
	if err != nil {
		return err
	}

	heading(fmt.Sprintf("Causing drift by hand in Quay: repository %s is made public, and team %s is deleted", repository, team))
	if err := errors.Join(quay.SetRepositoryVisibility(ctx, org, repository, true), quay.DeleteTeam(ctx, org, team)); err != nil {
		return err
	}
	drifted, err := describeOrganization(ctx, quay, org)
	if err != nil {
		return err
	}
	fmt.Print(drifted)

	heading("Asking for a resync now, instead of waiting five minutes, and waiting for the repair")
	const request = "demo"
	if err := t.kubectl(ctx, "annotate", "quayorganization", org, v1alpha1.ReconcileAnnotation+"="+request); err != nil {
		return err
	}
	if err := t.awaitReady(ctx, request); err != nil {
		return err
	}
	repaired, err := describeOrganization(ctx, quay, org)
	if err != nil {
		return err
	}
	fmt.Print(repaired)
	if repaired != declared {
		return errors.New("the organization is not as it was before the drift")
	}
	return t.kubectl(ctx, "events", "--for", "quayorganization/"+org)
}

func (t *tour) delete(ctx context.Context) error {
	heading("Deleting the resource, and waiting for its finalizer to delete the organization")
	if err := t.kubectl(ctx, "delete", "quayorganization", t.sample.Name, "--timeout="+patience.String()); err != nil {
		return err
	}
	switch _, err := t.Quay.Client.GetOrganization(ctx, t.sample.Name); {
	case err == nil:
		return fmt.Errorf("organization %s is still in Quay", t.sample.Name)
	case !errors.Is(err, quayclient.ErrNotFound):
		return err
	}
	fmt.Printf("Quay no longer has an organization %s.\n", t.sample.Name)
	return nil
}

func (t *tour) invite() {
	heading("Staying up until Ctrl-C. In another terminal:")
	fmt.Printf("export KUBECONFIG=%s\n", t.Cluster.Kubeconfig)
	fmt.Printf("export PATH=\"$PATH\":%s   # if you have no kubectl\n", os.Getenv("KUBEBUILDER_ASSETS"))
	fmt.Printf("kubectl edit quayorganization %s\n", t.sample.Name)
	fmt.Printf("kubectl explain quayorganization.spec\n")
	fmt.Printf("tail -f %s\n", t.Manager.LogPath)
	if simulator := t.Quay.Simulator; simulator != nil {
		fmt.Printf("curl -H 'Authorization: Bearer %s' %s/api/v1/organization/%s\n", simulator.AdminToken(), t.Quay.URL, t.sample.Name)
		fmt.Println("\nThe simulator knows the users alice, bob and carol.")
		return
	}
	fmt.Println("\nCtrl-C deletes each organization, images included, and each user that was created from here.")
}

// awaitReady waits until the sample is Ready and that value of the reconcile annotation is handled.
// It prints the Ready condition whenever it changes.
func (t *tour) awaitReady(ctx context.Context, request string) error {
	var shown string
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		var org v1alpha1.QuayOrganization
		if err := t.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: t.sample.Name}, &org); err != nil {
			return false, err
		}
		ready := org.Status.Condition(v1alpha1.ConditionReady)
		if ready.Type == "" || org.Status.LastHandledReconcile != request {
			return false, nil
		}
		if line := fmt.Sprintf("Ready=%s (%s): %s", ready.Status, ready.Reason, ready.Message); line != shown {
			fmt.Println(line)
			shown = line
		}
		if org.Status.Condition(v1alpha1.ConditionStalled).Status == metav1.ConditionTrue {
			return false, errors.New("it is stalled, for the reason above")
		}
		return ready.Status == metav1.ConditionTrue, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to be Ready: %w", t.sample.Name, err)
	}
	return nil
}

// kubectl shows a command and its output.
func (t *tour) kubectl(ctx context.Context, args ...string) error {
	fmt.Println("$ kubectl", strings.Join(args, " "))
	output, err := t.Cluster.Kubectl(ctx, args...)
	fmt.Print(output)
	return err
}
