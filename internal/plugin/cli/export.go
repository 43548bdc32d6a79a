package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/export"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

func newExport(process Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "export ORG...|--all",
		Short: "Print existing organizations as QuayOrganization resources",
		Long: `Print existing organizations as QuayOrganization resources with adoptionPolicy: Adopt.
Applying one writes nothing to Quay but the ownership marker.
Repositories that one resource cannot hold become QuayRepository resources.

An export holds no token, password or webhook URL. What it leaves out is named on standard error,
and stays in Quay as it is. For a QuayConnection, it also leaves out what the baseline supplies,
and the denied users. The connection is read from --connection-file, or else from the cluster.

Exit status: 0, or 2 if any organization could not be exported.`,
		Example: `  kubectl quay export payments > payments.yaml
  kubectl quay export --all --output-dir orgs --connection-ref central
  kubectl quay export payments --secret quay-secret -n payments | kubectl apply -f -`,
	}
	var options export.Options
	var directory, connectionFile string
	selected := addSelection(command, process)
	command.Flags().StringVar(&directory, "output-dir", "", "Write each resource to NAME.yaml in this directory, replacing any such file")
	command.Flags().StringVar(&options.QuaySecret, "quay-secret", "", `The quaySecret of the resources (default: that of --secret, or "quay-secret")`)
	command.Flags().StringVar(&options.ConnectionRef, "connection-ref", "", "Give the resources this connectionRef in place of a quaySecret (default: that of --connection)")
	command.Flags().StringVar(&connectionFile, "connection-file", "", "Export for the QuayConnection in this file or directory, or - for standard input")
	command.MarkFlagsMutuallyExclusive("quay-secret", "connection-ref")
	command.MarkFlagsMutuallyExclusive("quay-secret", "connection-file")
	cobra.CheckErr(errors.Join(command.MarkFlagDirname("output-dir"), command.MarkFlagFilename("connection-file", "yaml", "yml", "json")))

	command.RunE = func(command *cobra.Command, names []string) (err error) {
		if options.QuaySecret == "" {
			options.QuaySecret = cmp.Or(selected.secret, "quay-secret")
			options.ConnectionRef = cmp.Or(options.ConnectionRef, selected.connection)
		}
		if connectionFile != "" {
			options.Connection, err = connectionIn(manifest.Input{Paths: []string{connectionFile}, Stdin: process.Stdin}, options.ConnectionRef)
		} else if options.ConnectionRef != "" {
			options.Connection, err = selected.liveConnection(command.Context(), options.ConnectionRef)
		}
		if err != nil {
			return err
		} else if options.Connection != nil {
			options.ConnectionRef = options.Connection.Name
		}
		options.Namespace = command.Flag("namespace").Value.String()
		if directory != "" {
			if err := os.MkdirAll(directory, 0o755); err != nil {
				return err
			}
		}
		read := func(ctx context.Context, conn *connection.Connection, of target) (export.Result, error) {
			observed, err := existing(observe.All(ctx, conn, of.org, func(outline *model.Observed) *problem.Problem {
				if err := export.Check(of.org, outline, options); err != nil {
					return problem.Stall(api.ReasonInvalidSpec, "%v", err)
				}
				return nil
			}))
			if err != nil {
				return export.Result{}, err
			}
			return export.Organization(of.org, observed, options)
		}
		return readEach(command.Context(), selected, names, read, func(_ target, result export.Result) error { return selected.write(result, directory) })
	}
	return command
}

// write prints an export or, given a directory, the file that it has gone to.
func (s *selection) write(result export.Result, directory string) (err error) {
	for _, note := range result.Notes {
		s.tell(result.Name, note)
	}
	if path := filepath.Join(directory, result.Name+".yaml"); directory == "" {
		_, err = fmt.Fprintf(s.stdout, "---\n%s", result.YAML)
	} else if err = replaceFile(path, result.YAML); err == nil {
		_, err = fmt.Fprintln(s.stdout, path)
	}
	return err
}

// connectionIn returns the connection of this name in the files or, for no name, their only one.
func connectionIn(input manifest.Input, name string) (*api.QuayConnection, error) {
	set, err := manifest.Load(input)
	if err != nil {
		return nil, err
	}
	if faults := slices.Concat(set.Faults, set.Repeats()); len(faults) > 0 {
		return nil, fmt.Errorf("--connection-file: %s", printable(faults[0].String()))
	}
	var found []*api.QuayConnection
	for _, resource := range set.Resources {
		if connection, is := resource.Resource.(*api.QuayConnection); is && (name == "" || connection.Name == name) {
			found = append(found, connection)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, errors.New("--connection-file holds several QuayConnections; name one with --connection-ref")
	case name != "":
		return nil, fmt.Errorf("--connection-file holds no QuayConnection %q", name)
	default:
		return nil, errors.New("--connection-file holds no QuayConnection")
	}
}

// liveConnection returns nil for one that cannot be read: an export may be for a cluster or a connection that is yet to come.
func (s *selection) liveConnection(ctx context.Context, name string) (connection *api.QuayConnection, err error) {
	var live api.QuayConnection
	if err := s.get(ctx, client.ObjectKey{Name: name}, &live); err != nil {
		s.tell("warning", fmt.Sprintf("QuayConnection %q was not read (%v), so the export may repeat its baseline or name its denied users; --connection-file can give it", name, err))
	} else if faults := live.Validate(); len(faults) > 0 {
		return nil, fmt.Errorf("QuayConnection %q is not valid: %w", name, faults[0])
	} else {
		connection = &live
	}
	return connection, nil
}

// replaceFile never leaves half a resource, which would read as a valid one that declares less.
func replaceFile(path string, content []byte) error {
	partial := path + ".part"
	if err := os.WriteFile(partial, content, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
