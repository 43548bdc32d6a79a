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
	if err := t.kubectlApply(ctx, "-", manifest); err != nil {
		return err
	}

	heading("Waiting for the resource to turn Ready")
	if err := t.await(ctx, v1alpha1.ReasonConverged); err != nil {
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
	if err := t.kubectl(ctx, "annotate", "quayorganization", org, v1alpha1.ReconcileAnnotation+"=demo"); err != nil {
		return err
	}
	if err := t.await(ctx, v1alpha1.ReasonConverged); err != nil {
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
	heading("Deleting the resource. The organization now holds an image, so it goes only with deletionPolicy: Delete")
	if err := t.kubectl(ctx, "patch", "quayorganization", t.sample.Name, "--type=merge", "--patch", `{"spec":{"deletionPolicy":"Delete"}}`); err != nil {
		return err
	}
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
	fmt.Printf("export PATH=\"$PATH\":%s\n", os.Getenv("KUBEBUILDER_ASSETS")) // for those who have no kubectl
	if simulator := t.Quay.Simulator; simulator != nil {
		fmt.Printf("export QUAY_HOST=%s QUAY_TOKEN=%s\n", t.Quay.URL, simulator.AdminToken())
		fmt.Println("\nThen follow docs/tutorial.md from step 2, or try:")
	}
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

func (t *tour) organization(ctx context.Context) (*v1alpha1.QuayOrganization, error) {
	var org v1alpha1.QuayOrganization
	return &org, t.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: t.sample.Name}, &org)
}

// await waits until the operator has acted on the present spec and reconcile annotation, and the Ready condition has that reason.
// It prints the condition whenever it changes.
func (t *tour) await(ctx context.Context, reason string) error {
	var shown string
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		org, err := t.organization(ctx)
		if err != nil {
			return false, err
		}
		ready := org.Status.Condition(v1alpha1.ConditionReady)
		if ready.ObservedGeneration != org.Generation || org.Status.LastHandledReconcile != org.Annotations[v1alpha1.ReconcileAnnotation] {
			return false, nil
		}
		if line := fmt.Sprintf("Ready=%s (%s): %s", ready.Status, ready.Reason, ready.Message); line != shown {
			fmt.Println(line)
			shown = line
		}
		if ready.Reason != reason && org.Status.Condition(v1alpha1.ConditionStalled).Status == metav1.ConditionTrue {
			return false, errors.New("it is stalled, for the reason above")
		}
		return ready.Reason == reason, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to show %s: %w", t.sample.Name, reason, err)
	}
	return nil
}

// kubectl shows a command and its output.
func (t *tour) kubectl(ctx context.Context, args ...string) error {
	showCommand("kubectl", args)
	output, err := t.Cluster.Kubectl(ctx, args...)
	fmt.Print(output)
	return err
}

// kubectlApply shows how the content of a file is applied.
func (t *tour) kubectlApply(ctx context.Context, file, manifest string) error {
	showCommand("kubectl", []string{"apply", "-f", file})
	output, err := t.Cluster.Apply(ctx, manifest)
	fmt.Print(output)
	return err
}

// showCommand prints a command as one would type it.
func showCommand(program string, args []string) {
	line := "$ " + program
	for _, arg := range args {
		if strings.ContainsAny(arg, ` "{`) {
			arg = "'" + arg + "'"
		}
		line += " " + arg
	}
	fmt.Println(line)
}
