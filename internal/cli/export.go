package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/export"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

func newExport(process Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "export ORG...|--all",
		Short: "Print existing organizations as QuayOrganization resources",
		Long: `Print existing organizations as QuayOrganization resources with adoptionPolicy: Adopt.
Applying one writes nothing to Quay but the ownership marker.

An export holds no token, password or webhook URL. What it leaves out is named on standard error,
and stays in Quay as it is. Exit status: 0, or 2 if any organization could not be exported.`,
		Example: `  kubectl quay export payments > payments.yaml
  kubectl quay export --all --output-dir orgs --connection-ref central
  kubectl quay export payments --secret quay-secret -n payments | kubectl apply -f -`,
	}
	var options export.Options
	var directory string
	selected := addSelection(command, process)
	command.Flags().StringVar(&directory, "output-dir", "", "Write each resource to NAME.yaml in this directory, replacing any such file")
	command.Flags().StringVar(&options.QuaySecret, "quay-secret", "", `The quaySecret of the resources (default: that of --secret, or "quay-secret")`)
	command.Flags().StringVar(&options.ConnectionRef, "connection-ref", "", "Give the resources this connectionRef in place of a quaySecret (default: that of --connection)")
	command.MarkFlagsMutuallyExclusive("quay-secret", "connection-ref")
	cobra.CheckErr(command.MarkFlagDirname("output-dir"))

	command.RunE = func(command *cobra.Command, names []string) error {
		if options.QuaySecret == "" {
			options.QuaySecret = cmp.Or(selected.secret, "quay-secret")
			options.ConnectionRef = cmp.Or(options.ConnectionRef, selected.connection)
		}
		options.Namespace = command.Flag("namespace").Value.String()
		if directory != "" {
			if err := os.MkdirAll(directory, 0o755); err != nil {
				return err
			}
		}
		results, failed := readEach(command.Context(), selected, names, converge.ObserveAll, func(name string, observed *plan.Observed) (export.Result, error) {
			result, err := export.Organization(name, observed, options)
			if err == nil && directory != "" {
				// At once, so that an interrupted run keeps what it has read.
				err = replaceFile(filepath.Join(directory, result.Name+".yaml"), result.YAML)
				result.YAML = nil
			}
			return result, err
		})
		for _, result := range results {
			for _, note := range result.Notes {
				selected.tell(result.Name, note)
			}
			if directory != "" {
				fmt.Fprintln(process.Stdout, filepath.Join(directory, result.Name+".yaml"))
			} else if _, err := fmt.Fprintf(process.Stdout, "---\n%s", result.YAML); err != nil {
				return err
			}
		}
		return failed
	}
	return command
}

// replaceFile never leaves half a resource, which would read as a valid one that declares less.
func replaceFile(path string, content []byte) error {
	partial := path + ".part"
	if err := os.WriteFile(partial, content, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
