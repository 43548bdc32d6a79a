package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"text/tabwriter"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// inGit is the sample with a prune policy, an application and the robots below. It writes no safeguards.
//
//go:embed organization.yaml
var inGit string

// robot is a robot's short name, and the name of the Secret that the operator delivers for it.
type robot struct{ name, secret string }

var (
	pusher = robot{"ci", "ci-push"}
	puller = robot{"deploy", "deploy-pull"}
)

const imageRepository, imageTag = "api", "v1"

// revertBadCommit shows that a file which is cut short loses nothing that its revert cannot bring back.
func (t *tour) revertBadCommit(ctx context.Context) error {
	git, err := newGitRepository(ctx, t.Cluster.Dir)
	if err != nil {
		return err
	}
	good := strings.Replace(inGit, "name: payments", "name: "+t.sample.Name, 1)
	if err := t.commitOrganization(ctx, git, good); err != nil {
		return err
	}
	before, err := t.describeAccess(ctx)
	if err != nil {
		return err
	}
	fmt.Print(before)
	login, err := t.deliveredLogin(ctx, puller)
	if err != nil {
		return err
	}

	cutOff, _, _ := strings.Cut(good, "      tagPatternMatches:")
	if err := t.commitMistake(ctx, git, cutOff); err != nil {
		return err
	}
	if err := t.showKeptRobots(ctx, login); err != nil {
		return err
	}

	heading("Reverting the bad commit")
	if err := git.show(ctx, "revert", "--no-edit", "HEAD"); err != nil {
		return err
	}
	if err := t.applyHead(ctx, git, v1alpha1.ReasonConverged); err != nil {
		return err
	}
	return t.requireUnchanged(ctx, before)
}

func (t *tour) commitOrganization(ctx context.Context, git gitRepository, manifest string) error {
	heading("Putting the organization in git, with a prune policy, an application and a Secret for each robot")
	fmt.Println(manifest)
	if err := git.commit(ctx, manifest, "Add the organization"); err != nil {
		return err
	}
	if err := t.applyHead(ctx, git, v1alpha1.ReasonConverged); err != nil {
		return err
	}

	heading(fmt.Sprintf("Pushing an image with the Secret %s, and pulling it with each robot's Secret", pusher.secret))
	login, err := t.deliveredLogin(ctx, pusher)
	if err != nil {
		return err
	}
	_, err = t.Quay.Push(ctx, login, t.sample.Name, imageRepository, imageTag)
	return err
}

func (t *tour) commitMistake(ctx context.Context, git gitRepository, manifest string) error {
	heading("A bad commit cuts off the end of the file, so the prune policy would now delete the releases")
	if err := git.commit(ctx, manifest, "Tidy up"); err != nil {
		return err
	}
	if err := git.show(ctx, "show", "--oneline", "--unified=1"); err != nil {
		return err
	}
	if err := t.applyHead(ctx, git, v1alpha1.ReasonApprovalRequired); err != nil {
		return err
	}
	return t.kubectl(ctx, "get", "quayorganization", t.sample.Name, "-o", `jsonpath={range .status.pendingChanges[*]}{@}{"\n"}{end}`)
}

// showKeptRobots checks that a login from before the bad commit no longer pulls.
func (t *tour) showKeptRobots(ctx context.Context, login authn.Basic) error {
	heading("The robots have lost their access and their Secrets, but Quay keeps them with their tokens")
	if err := t.kubectl(ctx, "get", "quayorganization", t.sample.Name, "-o", `jsonpath={range .status.keptRobots[*]}{.name} is kept until {.deleteAfter}{"\n"}{end}`); err != nil {
		return err
	}
	if err := t.showQuay(ctx); err != nil {
		return err
	}
	_, err := t.Quay.Pull(ctx, login, t.sample.Name, imageRepository, imageTag)
	if refusal, is := errors.AsType[*transport.Error](err); !is || refusal.StatusCode != http.StatusUnauthorized {
		return errors.Join(fmt.Errorf("a pull by the kept robot %s was not refused", login.Username), err)
	}
	fmt.Printf("\nA pull by %s is refused.\n", login.Username)
	return nil
}

// applyHead does what a GitOps tool would do after a commit, and waits for the Ready condition to have that reason.
func (t *tour) applyHead(ctx context.Context, git gitRepository, reason string) error {
	manifest, err := git.head(ctx)
	if err != nil {
		return err
	}
	if err := t.kubectlApply(ctx, trackedFile, manifest); err != nil {
		return err
	}
	return t.await(ctx, reason)
}

func (t *tour) requireUnchanged(ctx context.Context, before string) error {
	now, err := t.describeAccess(ctx)
	if err != nil {
		return err
	}
	fmt.Print(now)
	if now != before {
		return errors.New("this is not what Quay and the cluster held before the bad commit")
	}
	fmt.Println("\nThe grants, the policy, the client secret, the tokens and the image are as before the bad commit. Nobody had to approve anything.")
	return nil
}

// describeAccess reads the organization and the tokens from Quay, and the Secrets from the cluster. It pulls the image with each Secret.
func (t *tour) describeAccess(ctx context.Context) (string, error) {
	organization, err := describeOrganization(ctx, t.Quay.Client, t.sample.Name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROBOT\tTOKEN IN QUAY\tSECRET\tTOKEN IN SECRET\tPULLED IMAGE")
	for _, r := range []robot{pusher, puller} {
		inQuay, err := t.Quay.Client.GetRobot(ctx, t.sample.Name, r.name)
		if err != nil {
			return "", err
		}
		login, err := t.deliveredLogin(ctx, r)
		if err != nil {
			return "", err
		}
		digest, err := t.Quay.Pull(ctx, login, t.sample.Name, imageRepository, imageTag)
		if err != nil {
			return "", fmt.Errorf("pulling with the Secret %s: %w", r.secret, err)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.19s\n", r.name, fingerprint(inQuay.Token), r.secret, fingerprint(login.Password), digest)
	}
	err = table.Flush()
	return organization + "\n" + text.String(), err
}

// fingerprint stands for a token, which may be a real one and so must not be printed.
func fingerprint(token string) string { return fmt.Sprintf("hash %.6x", sha256.Sum256([]byte(token))) }

// deliveredLogin returns the login in a robot's Secret.
func (t *tour) deliveredLogin(ctx context.Context, r robot) (authn.Basic, error) {
	var secret corev1.Secret
	if err := t.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: r.secret}, &secret); err != nil {
		return authn.Basic{}, err
	}
	var config struct{ Auths map[string]authn.AuthConfig }
	if err := json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config); err != nil {
		return authn.Basic{}, fmt.Errorf("reading the Secret %s: %w", r.secret, err)
	}
	_, host, _ := strings.Cut(t.Quay.URL, "://")
	return authn.Basic{Username: config.Auths[host].Username, Password: config.Auths[host].Password}, nil
}
