package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/audit"
)

func newAudit(process Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "audit ORG...|--all|--user NAME",
		Short: "List who can read, write or administer what",
		Long: `List who can read, write or administer what, with each team's members in place of the team.
A public repository has a row for "anyone". The repository * stands for the whole organization,
and (new) for repositories yet to be created.

--user lists what one person can reach, and (team) stands for a place in a team. Without ORG it implies --all.

Exit status: 0, or 2 if any organization could not be read, or if there is no such user.`,
		Example: `  kubectl quay audit payments
  kubectl quay audit --user alice
  kubectl quay audit --all -o json | jq '.organizations[] | {organization, publicRepositories}'`,
	}
	user := command.Flags().String("user", "", "List only what this user, robot or e-mail address can reach")
	selected, output := addSelection(command, process), addFormatFlag(command, "table", "json")
	checkSelection := command.Args
	command.Args = func(command *cobra.Command, names []string) error {
		selected.all = selected.all || command.Flags().Changed("user") && len(names) == 0
		return checkSelection(command, names)
	}
	command.RunE = func(command *cobra.Command, names []string) error {
		if command.Flags().Changed("user") {
			return selected.auditPerson(command.Context(), *user, names, output.chosen == "json", process.Stdout)
		}
		reports, failed := readEach(command.Context(), selected, names, observe.Access, func(name string, observed *model.Observed) (audit.Report, error) {
			return audit.Organization(name, observed), nil
		})
		if len(reports) == 0 {
			return failed
		}
		if output.chosen == "json" {
			return cmp.Or(printJSON(process.Stdout, map[string][]audit.Report{"organizations": reports}), failed)
		}
		return cmp.Or(printAudit(process.Stdout, reports), failed)
	}
	return command
}

func printAudit(w io.Writer, reports []audit.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "ORGANIZATION\tREPOSITORY\tTYPE\tNAME\tROLE\tTHROUGH")
	for _, report := range reports {
		for _, access := range report.Access {
			cells := []string{report.Organization, access.Repository, access.Type, cmp.Or(access.Name, "-"), access.Role, through(access)}
			for i, cell := range cells {
				cells[i] = printable(cell)
			}
			fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
	}
	return table.Flush()
}

func through(access audit.Access) string {
	way := "grant"
	switch {
	case access.Type == "anyone":
		way = "public"
	case access.Team != "":
		way = "team " + access.Team
	case access.Type == "team":
		way = "team without members"
	}
	if access.Group != "" {
		way += ", from group " + access.Group
	}
	if access.Invited {
		way += ", once invitation is accepted"
	}
	if access.Creator != "" {
		way += ", if created by " + access.Creator
	}
	return way
}
