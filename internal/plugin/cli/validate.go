package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

var errNoResources = errors.New("the input holds no resource of quay.conclusionxforce.cloud (subdirectories need -R)")

func addFileFlags(command *cobra.Command, input *manifest.Input) {
	command.Flags().StringArrayVarP(&input.Paths, "filename", "f", nil, "A file, a directory, or - for standard input; may be repeated")
	command.Flags().BoolVarP(&input.Recursive, "recursive", "R", false, "Read the subdirectories of a directory too")
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("filename"), command.MarkFlagFilename("filename", "yaml", "yml", "json")))
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: each file or directory needs its own -f", args[0])
		}
		return nil
	}
}

func newValidate(process Process) *cobra.Command {
	input := manifest.Input{Stdin: process.Stdin, Offline: true}
	command := &cobra.Command{
		Use:   "validate -f FILE|DIR|-",
		Short: "Check resources without Quay or a cluster",
		Long: `Check resources with the CRDs' own schemas and CEL rules, as the API server does on a create,
and with the checks that the operator makes before any write. Those include the rules of a QuayConnection
that is among the files; for any other, notes say what it must allow. Other kinds and kustomize's patches are skipped.

With --stored, check resources from a cluster as OLM does before it installs or upgrades the CRDs.
OLM uses only the schemas, but it also refuses a null value and checks the status.

Exit status: 0 if all are valid, 1 if any is not, 2 if the input cannot be read or holds none.`,
		Example: `  kubectl quay validate -f payments.yaml
  helm template onboarding ./chart | kubectl quay validate -f -
  kubectl get quayorganizations -A -o yaml | kubectl quay validate --stored -f -`,
	}
	addFileFlags(command, &input)
	command.Flags().BoolVar(&input.AsStored, "stored", false, "Check resources from a cluster as OLM does before an installation or upgrade")
	command.Flags().StringVarP(&input.Namespace, "namespace", "n", "", "The namespace of the resources that name none (default: any that suits them)")
	output := addFormatFlag(command, "text", "json")
	command.RunE = func(*cobra.Command, []string) error {
		set, err := manifest.Load(input)
		if err != nil {
			return err
		}
		for _, note := range set.Notes {
			fmt.Fprintln(process.Stderr, "note:", printable(note.String()))
		}
		valid := len(set.Resources) + set.Stored
		if valid+len(set.Faults) == 0 {
			return errNoResources
		}
		if output.chosen == "json" {
			err = printJSON(process.Stdout, struct {
				Valid   int              `json:"valid"`
				Skipped int              `json:"skipped"`
				Faults  []manifest.Fault `json:"faults"`
				Notes   []manifest.Fault `json:"notes,omitempty"`
			}{valid, set.Skipped, append([]manifest.Fault{}, set.Faults...), set.Notes})
		} else {
			for _, fault := range set.Faults {
				fmt.Fprintln(process.Stdout, printable(fault.String()))
			}
			summary := status.Count(valid, "valid resource") + ", " + status.Count(len(set.Faults), "fault")
			if set.Skipped > 0 {
				summary += ", " + status.Count(set.Skipped, "other document") + " skipped"
			}
			_, err = fmt.Fprintln(process.Stdout, summary+".")
		}
		if len(set.Faults) > 0 {
			return cmp.Or(err, error(exitFindings))
		}
		return err
	}
	return command
}
