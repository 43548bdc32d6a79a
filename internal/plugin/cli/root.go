// Package cli is the command line of kubectl-quay.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/internal/version"
)

// Process is what a run may use of its surroundings.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// exitStatus ends a command that has already said why. The values follow kubectl diff.
type exitStatus int

const (
	exitFindings exitStatus = 1
	exitError    exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Run runs the plugin and returns its exit status.
func Run(ctx context.Context, args []string, process Process) int {
	root := newRoot(process)
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit := exitError
	if !errors.As(err, &exit) {
		fmt.Fprintln(process.Stderr, "error:", err)
	}
	return int(exit)
}

func newRoot(process Process) *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-quay",
		Short: "Export, plan and audit Quay organizations",
		Long: `Export, plan and audit Quay organizations. Nothing is ever written to Quay or to the cluster.

Credentials come from the first of:
  --secret or --connection    a Secret or a QuayConnection in the cluster
  QUAY_HOST                   with QUAY_TOKEN, or QUAY_USERNAME and QUAY_PASSWORD;
                              QUAY_CA_FILE and QUAY_VALIDATE_CERTS are optional
  the resource itself         for plan: its quaySecret or connectionRef`,
		Example: `  kubectl quay export --all --output-dir orgs
  kubectl quay validate -f orgs
  kubectl quay plan -f orgs -o markdown
  kubectl quay audit payments
  kubectl quay status`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl quay"},
		Version:       version.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(process.Stdin)
	root.SetOut(process.Stdout)
	root.SetErr(process.Stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(newExport(process), newPlan(process), newAudit(process), newStatus(process), newValidate(process), &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Fprintln(process.Stdout, "kubectl-quay", version.Version) },
	})
	return root
}

// choice is the value of a flag that takes one of a few words.
type choice struct {
	chosen  string
	choices []string
}

// addFormatFlag adds --output, whose default is the first choice.
func addFormatFlag(command *cobra.Command, choices ...string) *choice {
	value := &choice{chosen: choices[0], choices: choices}
	value.addTo(command, "output", "o", "Output format")
	return value
}

func (c *choice) addTo(command *cobra.Command, name, shorthand, usage string) {
	command.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(c.choices, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.choices, cobra.ShellCompDirectiveNoFileComp)))
}

func (c *choice) String() string { return c.chosen }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if value = strings.ToLower(strings.TrimSpace(value)); !slices.Contains(c.choices, value) {
		return errors.New("must be one of " + strings.Join(c.choices, ", "))
	}
	c.chosen = value
	return nil
}
