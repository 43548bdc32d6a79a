// Package tutorial runs docs/tutorial.md as its reader would, against the simulator or the Quay at QUAY_URL.
//
// It runs every sh block, and saves every yaml block. A text block is a sample of what the block before it prints.
// If a sample starts with "Error:", that command must fail.
package tutorial

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/docs"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func TestTheTutorialLeadsFromAnEmptyClusterToAPushedImage(t *testing.T) {
	ctx := t.Context()
	page, err := docs.ReadPage(os.DirFS(rig.Path()), "docs/tutorial.md")
	require.NoError(t, err)
	r := newReader(t, page)

	r.followThrough("install.yaml")
	r.startOperator()

	r.followThrough("kubectl wait")
	tagged, err := r.quay.Client.HasRestorableTags(ctx, r.team, "web")
	require.NoError(t, err)
	require.False(t, tagged)
	grants, err := r.quay.Client.ListRepositoryTeamPermissions(ctx, r.team, "web")
	require.NoError(t, err)
	require.Len(t, grants, 1)
	assert.Equal(t, "developers: write", grants[0].Name+": "+grants[0].Role)

	r.followThrough("crane append")
	tagged, err = r.quay.Client.HasRestorableTags(ctx, r.team, "web")
	require.NoError(t, err)
	assert.True(t, tagged, "Quay's API shows the pushed tag")

	r.followThrough("kubectl delete namespace")
	assert.Empty(t, r.blocks, "the page goes on after its last tested step")
	_, err = r.quay.Client.GetOrganization(ctx, r.team)
	require.ErrorIs(t, err, quayclient.ErrNotFound)
	assert.True(t, apierrors.IsNotFound(r.cluster.Client.Get(ctx, client.ObjectKey{Name: r.team}, &corev1.Namespace{})))
}

// reader follows the page from top to bottom.
type reader struct {
	*testing.T
	page *docs.Page
	// blocks are those that are yet to be followed.
	blocks  []docs.Block
	quay    *rig.Quay
	cluster *rig.Cluster
	shell   *shell
	// team takes the place of the page's "storefront", which a real Quay may already have.
	team string
	// ownValues puts in what the page tells its reader to put in.
	ownValues *strings.Replacer
}

func newReader(t *testing.T, page *docs.Page) *reader {
	r := &reader{T: t, page: page, blocks: page.Blocks, team: rig.UniqueName("storefront")}
	r.startQuay()
	var err error
	r.cluster, err = rig.StartCluster(t.Context(), rig.ClusterOptions{WithoutCRDs: true, WithoutRBAC: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.cluster.Stop()) })

	_, host, _ := strings.Cut(r.quay.DirectURL(), "://")
	r.ownValues = strings.NewReplacer(
		"https://quay.example.com", r.quay.DirectURL(), "quay.example.com", host, "YOUR_TOKEN", `"$READERS_TOKEN"`, "storefront", r.team,
	)
	r.shell = newShell(t, rig.Path(),
		"READERS_TOKEN="+r.quay.Credentials()["quayToken"], "TMPDIR="+t.TempDir(),
		"KUBECONFIG="+r.cluster.Kubeconfig, "KUBECACHEDIR="+filepath.Join(r.cluster.Dir, "kubectl-cache"), "KUBERC=off",
		"PATH="+os.Getenv("KUBEBUILDER_ASSETS")+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
	return r
}

// startQuay takes the simulator also if a real Quay comes with only a password, because the page uses a token.
func (r *reader) startQuay() {
	start := rig.StartQuay
	if os.Getenv("QUAY_TOKEN") == "" && os.Getenv("QUAY_USERNAME") != "" {
		start = rig.StartSimulator
	}
	var err error
	r.quay, err = start(r.Context(), quaytest.Options{})
	require.NoError(r, err)
	r.Logf("using %s", r.quay)
	r.Cleanup(func() {
		ctx := context.WithoutCancel(r.Context())
		// The page gives the operator Quay's own address, so the rig does not know of the organization.
		if _, err := r.quay.Client.GetOrganization(ctx, r.team); !errors.Is(err, quayclient.ErrNotFound) {
			assert.NoError(r, r.quay.Client.DeleteOrganization(ctx, r.team))
		}
		assert.NoError(r, r.quay.Stop(ctx))
	})
}

// startOperator stands in for the node that the cluster lacks. It runs the manager under the service account of the installed Deployment.
func (r *reader) startOperator() {
	var deployment appsv1.Deployment
	require.NoError(r, r.cluster.Client.Get(r.Context(), client.ObjectKey{Namespace: rig.OperatorNamespace, Name: "quay-config-operator"}, &deployment))
	kubeconfig, err := r.cluster.ServiceAccountKubeconfig(r.Context(), deployment.Namespace, deployment.Spec.Template.Spec.ServiceAccountName)
	require.NoError(r, err)
	// A pod that starts before its CRDs are served is restarted, but this process is not.
	_, err = r.cluster.Kubectl(r.Context(), "wait", "--for=condition=Established", "customresourcedefinitions", "--all", "--timeout=2m")
	require.NoError(r, err)
	manager, err := r.cluster.StartManager(r.Context(), rig.ManagerOptions{Kubeconfig: kubeconfig})
	require.NoError(r, err)
	r.Cleanup(func() { assert.NoError(r, errors.Join(manager.Stop(), manager.Check())) })
}

// followThrough follows the page up to and including the block that has this text.
func (r *reader) followThrough(text string) {
	for {
		require.NotEmpty(r, r.blocks, "%s has no further block with %q", r.page.Path, text)
		block := r.next()
		switch block.Language {
		case "sh":
			r.run(block)
		case "yaml":
			r.save(block)
		default:
			r.Fatalf("%s: a %q block is neither commands, a file nor the output of commands", r.page.At(block.Line), block.Language)
		}
		if strings.Contains(block.Text, text) {
			return
		}
	}
}

func (r *reader) next() docs.Block {
	block := r.blocks[0]
	r.blocks = r.blocks[1:]
	block.Text = r.ownValues.Replace(block.Text)
	return block
}

func (r *reader) run(commands docs.Block) {
	var sample docs.Block
	if len(r.blocks) > 0 && r.blocks[0].Language == "text" {
		sample = r.next()
	}
	output, err := r.shell.run(r.Context(), commands.Text)
	r.Logf("%s:\n%s\n%s", r.page.At(commands.Line), commands.Text, output)
	if strings.HasPrefix(sample.Text, "Error:") {
		require.Error(r, err, "%s: the page says that this command fails", r.page.At(commands.Line))
	} else {
		require.NoError(r, err, r.page.At(commands.Line))
	}
	if sample.Text != "" && !shows(output, sample.Text) {
		r.Fatalf("%s: the output above does not have this sample:\n%s", r.page.At(sample.Line), sample.Text)
	}
}

// save writes the page's one file where the reader would.
func (r *reader) save(file docs.Block) {
	output, err := r.shell.run(r.Context(), "cat > "+r.team+".yaml <<'EOF'\n"+file.Text+"EOF")
	require.NoError(r, err, "%s: %s", r.page.At(file.Line), output)
}
