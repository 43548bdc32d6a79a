package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

type planCommand struct {
	process   Process
	source    *source
	output    *choice
	input     manifest.Input
	previous  []string
	noCluster bool
	ownerID   string
	detailed  bool

	previousValid bool
}

func newPlan(process Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "plan -f FILE|DIR|-",
		Short: "Show what the operator would add, change and remove",
		Long: `Validate resources, then show what the operator would add, change and remove in Quay.

The operator removes only what an earlier spec had declared. That is known from the live resources
if a cluster is configured, or from --previous. With neither, removals are unknown.

For a new prune policy or mirror, the plan counts the tags that Quay would delete now, and names the newest.

A change that must wait for approval is marked, with the reason and the code that approves it.

A changed QuayConnection is planned for each of its organizations: those in the cluster or, with
--previous or --no-cluster, those in the files.

Exit status: 0 for no change, 1 for changes, 2 for an error or for something the operator would refuse.
Writing the marker of an adopted organization is shown, and is not counted as a change.`,
		Example: `  kubectl quay plan -f payments.yaml -n payments
  kubectl quay plan -f connection.yaml

  # In a pull request, without a cluster:
  git worktree add ../base origin/main
  kubectl quay plan -f orgs --previous ../base/orgs -o markdown`,
	}
	p := &planCommand{process: process, input: manifest.Input{Stdin: process.Stdin}}
	addFileFlags(command, &p.input)
	p.source, p.output = addSourceFlags(command, process), addFormatFlag(command, "text", "markdown", "json")
	flags := command.Flags()
	flags.StringArrayVar(&p.previous, "previous", nil, "The earlier version of the same files, in place of the cluster; may be repeated")
	flags.BoolVar(&p.noCluster, "no-cluster", false, "Do not look at the live resources, even if a cluster is configured")
	flags.StringVar(&p.ownerID, "owner-id", "", "The operator's --owner-id (default: worked out from the cluster or the marker)")
	flags.BoolVar(&p.detailed, "detailed", false, "List each organization of a changed connection by itself, however many there are")
	command.RunE = func(command *cobra.Command, _ []string) error { return p.run(command.Context()) }
	return command
}

func (p *planCommand) run(ctx context.Context) error {
	request, faults, err := p.request(ctx)
	if err != nil {
		return err
	}
	result := planResult{
		Faults: faults, Connections: []*preview.ConnectionReport{}, Organizations: []*preview.Report{},
		RemovalsKnown: request.Cluster != nil || p.previousValid, detailed: p.detailed,
	}
	if len(faults) == 0 {
		request.Connections = preview.Connections(ctx, request)
		result.Connections, result.Organizations = request.Connections, preview.Plan(ctx, request)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if len(result.Organizations)+len(result.Connections) == 0 {
			return errors.New("the input holds no QuayOrganization, QuayTeam, QuayRobot, QuayRepository, QuayPullSecret or QuayConnection (subdirectories need -R)")
		}
	}
	result.count()
	switch p.output.chosen {
	case "json":
		err = printJSON(p.process.Stdout, result)
	case "markdown":
		_, err = fmt.Fprint(p.process.Stdout, result.markdown())
	default:
		_, err = fmt.Fprint(p.process.Stdout, result.text(isTerminal(p.process.Stdout) && p.process.Getenv("NO_COLOR") == ""))
	}
	switch {
	case err != nil:
		return err
	case result.Summary.Errors > 0:
		return fmt.Errorf("%s; the first: %s", status.Count(result.Summary.Errors, "error"), printable(result.firstError()))
	case result.hasChanges():
		return exitFindings
	default:
		return nil
	}
}

// request reads the files. Only if they are valid does it set up the cluster client and check the credentials.
func (p *planCommand) request(ctx context.Context) (request preview.Request, faults []manifest.Fault, err error) {
	if slices.Contains(p.input.Paths, "-") && slices.Contains(p.previous, "-") {
		return request, nil, errors.New("-f and --previous cannot both read standard input")
	}
	if p.input.Namespace, err = p.source.namespace(); err != nil {
		return request, nil, err
	}
	request = preview.Request{OwnerID: p.ownerID, Advice: p.source.advice(), Progress: func(total, done int) { p.source.progress.add(total, done, 0) }}
	if _, given, _ := p.source.kubeconfig.Namespace(); !given {
		request.GuessedNamespace = p.input.Namespace
	}
	if request.Resources, faults, err = p.load(p.input.Paths); err != nil || len(faults) > 0 {
		return request, faults, err
	}
	if p.previous != nil {
		// Faults in the past must not block the change that mends them.
		var past []manifest.Fault
		if request.Previous, past, err = p.load(p.previous); err != nil {
			return request, nil, err
		}
		for _, fault := range past {
			fmt.Fprintln(p.process.Stderr, "warning: in --previous:", printable(fault.String()))
		}
		p.previousValid = len(past) == 0
	}

	hasCluster := !p.noCluster && p.source.hasCluster()
	if hasCluster && p.previous == nil {
		request.Cluster, err = p.source.cluster()
	}
	if err == nil && p.source.given() {
		_, err = p.source.credentials(ctx, nil)
	} else if !hasCluster && !onlyPullSecrets(slices.Concat(request.Resources, request.Previous)) {
		err = errNoCredentials
	}
	request.Connect = func(ctx context.Context, org *v1alpha1.QuayOrganization) (_ *connection.Connection, own connection.Registries, _ error) {
		credentials, err := p.source.credentials(ctx, org)
		if err != nil {
			return nil, nil, err
		}
		if !p.source.given() {
			own = credentials.Registries()
		}
		conn, err := p.source.pool().Get(credentials)
		return conn, own, err
	}
	return request, faults, err
}

func onlyPullSecrets(resources []v1alpha1.Resource) bool {
	for _, resource := range resources {
		if _, is := resource.(*v1alpha1.QuayPullSecret); !is {
			return false
		}
	}
	return len(resources) > 0
}

// load returns lists that are not nil.
func (p *planCommand) load(paths []string) ([]v1alpha1.Resource, []manifest.Fault, error) {
	input := p.input
	input.Paths = paths
	set, err := manifest.Load(input)
	resources := make([]v1alpha1.Resource, len(set.Resources))
	for i, resource := range set.Resources {
		resources[i] = resource.Resource
	}
	return resources, append(append([]manifest.Fault{}, set.Faults...), set.Repeats()...), err
}
