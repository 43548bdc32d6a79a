package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// describeOrganization reads an organization from Quay, and returns it as a table in a stable order.
func describeOrganization(ctx context.Context, quay *quayclient.Client, name string) (string, error) {
	org, err := quay.GetOrganization(ctx, name)
	if err != nil {
		return "", err
	}
	robots, _, err := quay.ListRobots(ctx, name)
	if err != nil {
		return "", err
	}
	repositories, err := quay.ListRepositories(ctx, name, quayclient.ListOptions{})
	if err != nil {
		return "", err
	}
	applications, err := quay.ListApplications(ctx, name)
	if err != nil {
		return "", err
	}
	policies, err := quay.ListPrunePolicies(ctx, name, "")
	if err != nil {
		return "", err
	}

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, team := range org.Teams {
		fmt.Fprintf(table, "team\t%s\t%s\t%s\n", team.Name, team.Role, strings.Join(strings.Fields(team.Description), " "))
	}
	for _, robot := range robots {
		fmt.Fprintf(table, "robot\t%s+%s\t\t%s\n", name, robot.Name, robot.Description)
	}
	for _, application := range applications {
		fmt.Fprintf(table, "application\t%s\t\tclient secret: %s\n", application.Name, fingerprint(application.ClientSecret))
	}
	for _, policy := range policies {
		fmt.Fprintf(table, "prune policy\t\t\t%s\n", item.PrunePolicy("", policy).Name)
	}
	for _, repository := range repositories {
		grants, err := describeGrants(ctx, quay, name, repository.Name)
		if err != nil {
			return "", err
		}
		visibility := "private"
		if repository.Public {
			visibility = "PUBLIC"
		}
		fmt.Fprintf(table, "repository\t%s/%s\t%s\t%s\n", name, repository.Name, visibility, grants)
	}
	err = table.Flush()
	return text.String(), err
}

func describeGrants(ctx context.Context, quay *quayclient.Client, org, repository string) (string, error) {
	teams, err := quay.ListRepositoryTeamPermissions(ctx, org, repository)
	if err != nil {
		return "", err
	}
	users, err := quay.ListRepositoryUserPermissions(ctx, org, repository)
	if err != nil {
		return "", err
	}
	var grants []string
	for _, permission := range slices.Concat(teams, users) {
		grants = append(grants, permission.Name+": "+permission.Role)
	}
	slices.Sort(grants)
	return strings.Join(grants, ", "), nil
}
