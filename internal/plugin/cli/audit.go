package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/audit"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type auditCommand struct {
	*selection
	output, role *choice
}

func newAudit(process Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "audit ORG[/REPO]...|--all|--user NAME",
		Short: "List who can read, write or administer what, or what is unused",
		Long: `List who can read, write or administer what, with each team's members in place of the team.
A public repository has a row for "anyone". The repository * stands for the whole organization,
and (new) for repositories yet to be created.

--user lists what one person can reach, and (team) stands for a place in a team.

--unused lists the robots that have not signed in, and the repositories that have had no push, for a period.
What is younger than that is not listed. Standard error says what Quay cannot tell.

Without ORG, both imply --all.

Exit status: 0, or 2 if any organization could not be read, or if there is no such repository or user.`,
		Example: `  kubectl quay audit payments
  kubectl quay audit payments/web --role write
  kubectl quay audit --user alice
  kubectl quay audit --unused 90d -o csv
  kubectl quay audit --all -o json | jq '.organizations[] | {organization, publicRepositories}'`,
	}
	flags := command.Flags()
	user := flags.String("user", "", "List only what this user, robot or e-mail address can reach")
	period := flags.String("unused", "", "List the robots and repositories that have not been used for this period, such as 90d")
	a := &auditCommand{
		selection: addSelection(command, process), output: addListingFlag(command),
		role: &choice{choices: []string{string(api.RoleRead), string(api.RoleWrite), string(api.RoleAdmin)}},
	}
	a.role.addTo(command, "role", "", "List only this role and higher ones")
	command.MarkFlagsMutuallyExclusive("unused", "user")
	command.MarkFlagsMutuallyExclusive("unused", "role")
	checkSelection := command.Args
	command.Args = func(command *cobra.Command, names []string) error {
		a.all = a.all || (flags.Changed("user") || flags.Changed("unused")) && len(names) == 0
		a.takesRepositories = !flags.Changed("unused")
		return checkSelection(command, names)
	}
	command.RunE = func(command *cobra.Command, names []string) error {
		switch ctx := command.Context(); {
		case flags.Changed("unused"):
			return a.listUnused(ctx, *period, names)
		case flags.Changed("user"):
			return a.listPerson(ctx, *user, names)
		default:
			return a.listAccess(ctx, names)
		}
	}
	return command
}

func (a *auditCommand) listAccess(ctx context.Context, names []string) error {
	list := a.newAccessListing()
	failed := readEach(ctx, a.selection, names, readAccess, func(of target, observed *model.Observed) error {
		return list.add(accessEntry(a.filter(of).Apply(audit.Organization(of.org, observed))))
	})
	return cmp.Or(list.close(), failed)
}

func (a *auditCommand) filter(of target) audit.Filter {
	return audit.Filter{Repositories: of.repositories, Role: api.Role(a.role.chosen)}
}

// readAccess may read more repositories than it is asked for.
func readAccess(ctx context.Context, conn *connection.Connection, of target) (observed *model.Observed, err error) {
	if of.repositories == nil || slices.ContainsFunc(of.repositories, func(name string) bool { return !quayclient.RoutableRepository(name) }) {
		observed, err = existing(observe.Access(ctx, conn, of.org))
	} else {
		observed, err = existing(observe.AccessTo(ctx, conn, of.org, of.repositories))
	}
	for _, name := range of.repositories {
		if err == nil && observed.Repositories[name] == nil {
			err = fmt.Errorf("there is no repository %q", name)
		}
	}
	return observed, err
}

func (a *auditCommand) newAccessListing() *listing {
	return newListing(a.stdout, a.output, "ORGANIZATION", "REPOSITORY", "TYPE", "NAME", "ROLE", "THROUGH")
}

type accessEntry audit.Report

func (e accessEntry) rows(add func(...string)) {
	for access := range e.Access {
		add(e.Organization, access.Repository, access.Type, access.Name, access.Role, through(access))
	}
}

// writeJSON adds the access to the other fields an item at a time.
func (e accessEntry) writeJSON(w io.Writer, indent string) {
	fmt.Fprintf(w, "%s,\n%s  \"access\": [", bytes.TrimRight(indented(e, indent), "\n }"), indent)
	index, deeper := 0, indent+"    "
	for access := range e.Access {
		startItem(w, index, deeper)
		fmt.Fprintf(w, "%s", indented(access, deeper))
		index++
	}
	fmt.Fprintf(w, "\n%[1]s  ]\n%[1]s}", indent)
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
