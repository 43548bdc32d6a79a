package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const us = "east/shop/acme"

var noon = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)

// desiredOf returns what the spec of the organization acme declares.
func desiredOf(t *testing.T, spec string) *model.Desired {
	t.Helper()
	org := specs.Organization("acme", spec)
	declared, faults := org.Canonical()
	require.Empty(t, faults)
	return &model.Desired{
		Name: "acme", Contents: declared.Contents, RemoveUnmanaged: org.Spec.UnmanagedAccess == api.UnmanagedRemove, Safeguards: org.Spec.Safeguards.Stricter(nil),
		Sources: map[item.Key]string{}, Fates: map[item.Key]item.Fate{}, Terminating: map[item.Key]bool{},
	}
}

// observedOf returns a marked organization that holds the items of these specs.
func observedOf(t *testing.T, held ...string) *model.Observed {
	t.Helper()
	o := model.NewObserved("admin", quayclient.Config{}).OnceCreated("")
	o.Exists, o.Teams[api.MarkerTeam] = true, &model.Team{Team: quayclient.Team{Description: ownership.Marker{Owner: us}.String()}}
	o.Config.Features = map[string]bool{"AUTO_PRUNE": true, "ORG_MIRROR": true}
	for _, spec := range held {
		contents := desiredOf(t, spec).Contents
		for _, robot := range contents.QuayRobots {
			o.Robots[robot.Name] = &model.Robot{Robot: quayclient.Robot{Name: robot.Name, Token: "token of " + robot.Name}}
			for _, federation := range robot.Federations {
				o.Robots[robot.Name].Federations = append(o.Robots[robot.Name].Federations, quayclient.Federation(federation))
			}
		}
		for _, team := range contents.QuayTeams {
			if o.Teams[team.Name] == nil {
				o.Teams[team.Name] = &model.Team{Team: quayclient.Team{Name: team.Name, Role: string(team.Role)}, Members: map[string]model.Membership{}}
			}
			for _, member := range team.Members {
				o.Teams[team.Name].Members[member] = model.Membership{Joined: true}
			}
		}
		for _, repo := range contents.QuayRepositories {
			if o.Repositories[repo.Name] == nil {
				o.Repositories[repo.Name] = &model.Repository{
					Repository: quayclient.Repository{Name: repo.Name, Public: repo.Visibility == api.VisibilityPublic}, Grants: map[item.Grantee]api.Role{},
				}
			}
			for _, grant := range repo.Perms {
				o.Repositories[repo.Name].Grants[item.Grantee{Type: grant.Type, Name: grant.Name}] = grant.Role
			}
		}
		for _, grant := range contents.QuayDefaultPerms {
			permission := quayclient.DefaultPermission{Kind: "user", Name: item.Grantee{Type: grant.Type, Name: grant.Name}.QuayName("acme"), Role: string(grant.Role)}
			if grant.Type == api.GranteeTeam {
				permission.Kind = "team"
			}
			o.DefaultPermissions = append(o.DefaultPermissions, permission)
		}
		for _, app := range contents.QuayApplications {
			o.Applications = append(o.Applications, quayclient.Application{Name: app.Name, ClientID: "id of " + app.Name})
		}
		for _, policy := range contents.QuayPrune {
			o.Prune = append(o.Prune, quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: policy.Value.StrVal})
		}
	}
	return o
}

// edited returns the input for a new spec, in an organization that matches the spec before and also holds what was made by hand.
func edited(t *testing.T, before, byHand, after string) plan.Input {
	t.Helper()
	in := plan.Input{Desired: desiredOf(t, before), Observed: observedOf(t, before), Marker: ownership.Marker{Owner: us}, Now: noon}
	converged := plan.Build(in)
	require.Empty(t, linesOf(converged.Changes), "the organization matches the spec before")
	in.Desired, in.Observed, in.Inventory = desiredOf(t, after), observedOf(t, before, byHand), converged.Intent
	return in
}

// throughStatus returns an inventory as the next reconcile reads it.
func throughStatus(managed inventory.Inventory) inventory.Inventory {
	var status api.QuayOrganizationStatus
	managed.Store(&status)
	return inventory.Load(status.DeepCopy())
}

func linesOf[T fmt.Stringer](items []T) (lines []string) {
	for _, item := range items {
		lines = append(lines, item.String())
	}
	return lines
}

func TestBuildLeavesItsInputAsItWas(t *testing.T) {
	const before = `
quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}, federations: [{issuer: "https://id.example.test", subject: main}]}, {name: old}]
quayTeams: [{name: devs, members: [alice, acme+ci]}]
quayDefaultPerms: [{name: devs, type: team}, {name: ci, type: robot}]
quayApplications: [{name: portal, secret: {name: portal}}]
quayPrune: [{method: tags, value: 5}]
quayRepositories: [{name: web, perms: [{name: devs, type: team}, {name: ci, type: robot}]}]`
	const byHand = `{quayRobots: [{name: manual}], quayDefaultPerms: [{name: devs, type: team, role: admin}]}`
	for name, c := range map[string]struct {
		after string
		edit  func(*plan.Input)
	}{
		"nothing changes":        {after: before},
		"everything goes":        {after: "unmanagedAccess: Remove"},
		"everything waits":       {after: "{unmanagedAccess: Remove, safeguards: {maxRemovals: 0}}"},
		"robots are kept":        {after: "safeguards: {maxRemovals: 99, keepRobotsFor: 1d}"},
		"a restore is resumed":   {after: "unmanagedAccess: Remove", edit: func(in *plan.Input) { in.Resumed = true }},
		"everything is new":      {after: before, edit: func(in *plan.Input) { in.Observed = model.NewObserved("admin", quayclient.Config{}) }},
		"some items are frozen":  {edit: func(in *plan.Input) { in.Desired.Fates[item.Robot("ci")] = item.FateFrozen }},
		"a token is to be fresh": {after: before, edit: func(in *plan.Input) { in.Desired.RotationRequests = map[string]string{"ci": "now"} }},
	} {
		t.Run(name, func(t *testing.T) {
			given, untouched := edited(t, before, byHand, c.after), edited(t, before, byHand, c.after)
			if c.edit != nil {
				c.edit(&given)
				c.edit(&untouched)
			}
			first := plan.Build(given)
			assert.Equal(t, untouched, given)
			again := plan.Build(given)
			assert.Equal(t, linesOf(first.Changes), linesOf(again.Changes), "the order is stable")
			assert.Equal(t, first.Intent, again.Intent)
		})
	}
}
