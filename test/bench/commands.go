package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// command is one way to run the plugin. DIR in its line stands for a directory of its own.
type command struct {
	name, line string
	exitCode   int
	// says is near the end of its output, which shows that it did the work.
	says string
}

var prunePlan = command{"plan of a prune policy", "plan -f DIR", 1, "prune policy"}

// pluginCommands begin with the export, since that writes what the next ones read.
var pluginCommands = []command{
	{"export", "export --all --output-dir DIR", 0, ".yaml"},
	{"validate", "validate -f DIR", 0, "0 faults"},
	{"plan", "plan -f DIR", 0, "marker"},
	prunePlan,
	{"audit", "audit --all", 0, "team t4"},
	{"audit -o json", "audit --all -o json", 0, `"team": "t0"`},
	{"audit --role -o csv", "audit --all --role write -o csv", 0, ",write,"},
	{"audit --user", "audit --user user0", 0, "team t0"},
	{"audit --unused", "audit --unused 90d", 0, "repository"},
	{"audit ORG/REPO", "audit org0/r0", 0, "team t4"},
	{"status", "status", 0, "Unmanaged"},
}

// commandCost is what one run took. Its peak is beyond that of a run that does nothing.
type commandCost struct {
	pluginRun
	requests int
}

// commands runs each of the plugin's commands on a simulator, as one organization grows and as their number does.
func (b *bench) commands(ctx context.Context) error {
	binary, err := b.buildPlugin(ctx)
	if err != nil {
		return err
	}
	const usualFleet = 30
	for _, axis := range []struct {
		items string
		usual int
		shape func(size int) (organizations, repositories int)
	}{
		{"repositories", b.repositories / growth, func(size int) (int, int) { return 1, size }},
		{"organizations", usualFleet, func(size int) (int, int) { return size, teamRepositories }},
	} {
		sizes := [2]int{axis.usual, axis.usual * growth}
		var costs [2]map[command]commandCost
		for i, size := range sizes {
			progress("  %d %s", size, axis.items)
			organizations, repositories := axis.shape(size)
			if costs[i], err = b.costOfCommands(ctx, binary, organizations, repositories); err != nil {
				return err
			}
		}
		for _, c := range pluginCommands {
			b.report.add(commandGrowth(c.name, axis.items, sizes, costs[0][c], costs[1][c]))
		}
	}
	return nil
}

// commandGrowth holds the fastest growing of time, memory and requests against the size.
func commandGrowth(name, items string, sizes [2]int, small, large commandCost) row {
	// Go collects no garbage below this many MiB, so a smaller figure says nothing.
	const leastHeap = 4
	grown := max(large.cpu.Seconds()/small.cpu.Seconds(), large.peak/max(small.peak, leastHeap), float64(large.requests)/float64(max(small.requests, 1)))
	return linear("Plugin, "+name+": CPU, added memory and requests", items, sizes, grown, noise).
		noting("%.2f s to %.2f s, %.0f MiB to %.0f MiB, %d to %d requests", small.cpu.Seconds(), large.cpu.Seconds(), small.peak, large.peak, small.requests, large.requests)
}

func (b *bench) costOfCommands(ctx context.Context, binary string, organizations, repositories int) (map[command]commandCost, error) {
	const age = 200 * 24 * time.Hour
	quay := quaytest.New(quaytest.Options{DisableLog: true, Now: func() time.Time { return time.Now().Add(-age) }})
	server := quay.Start()
	defer server.Close()
	for i := range organizations {
		if err := makeByHand(quay, fmt.Sprint("org", i), repositories); err != nil {
			return nil, err
		}
	}
	quay.Advance(age)
	env := []string{"QUAY_HOST=" + server.URL, "QUAY_TOKEN=" + quay.AdminToken()}
	dir := filepath.Join(b.cluster.Dir, fmt.Sprintf("export-%d-%d", organizations, repositories))
	idle, err := runPlugin(ctx, binary, env, "version")
	if err != nil {
		return nil, err
	}

	costs := map[command]commandCost{}
	for _, c := range pluginCommands {
		if c == prunePlan {
			if err := addPrunePolicies(dir, organizations); err != nil {
				return nil, err
			}
		}
		args := strings.Fields(c.line)
		if at := slices.Index(args, "DIR"); at >= 0 {
			args[at] = dir
		}
		quay.ResetRequests()
		run, err := runPlugin(ctx, binary, env, args...)
		if err != nil || run.exitCode != c.exitCode || !strings.Contains(run.ending, c.says) {
			return nil, errors.Join(err, fmt.Errorf("%s ended with status %d and: %s", c.name, run.exitCode, run.ending))
		}
		run.peak = max(run.peak-idle.peak, 0)
		costs[c] = commandCost{run, quay.Counts().Requests}
	}
	return costs, nil
}

// makeByHand makes an organization whose 60 people and one robot reach each repository, which has three tags.
func makeByHand(quay *quaytest.Quay, org string, repositories int) error {
	const teams, members = 5, 12
	edits := []string{
		`POST /organization/ {"name":"ORG"}`, `PUT /organization/ORG/robots/ci {}`,
		`POST /organization/ORG/prototypes {"role":"write","delegate":{"kind":"user","name":"ORG+ci"}}`,
	}
	for team := range teams {
		edits = append(edits, fmt.Sprintf(`PUT /organization/ORG/team/t%d {"role":"member"}`, team),
			fmt.Sprintf(`POST /organization/ORG/prototypes {"role":"read","delegate":{"kind":"team","name":"t%d"}}`, team))
		for member := range members {
			user := fmt.Sprint("user", team*members+member)
			quay.AddUser(user)
			edits = append(edits, fmt.Sprintf(`PUT /organization/ORG/team/t%d/members/%s`, team, user))
		}
	}
	for repo := range repositories {
		edits = append(edits, fmt.Sprintf(`POST /repository {"namespace":"ORG","repository":"r%d","visibility":"private","description":""}`, repo),
			fmt.Sprintf(`PUT /repository/ORG/r%d/permissions/user/alice {"role":"write"}`, repo))
	}
	for _, edit := range edits {
		if err := specs.Edit(strings.ReplaceAll(edit, "ORG", org)).Apply(quay); err != nil {
			return err
		}
	}
	const tags = 3
	for i := range tags * repositories {
		if err := quay.PushTag(org, fmt.Sprint("r", i/tags), fmt.Sprint("v", i%tags)); err != nil {
			return err
		}
	}
	return nil
}

// addPrunePolicies has each exported organization keep one tag in a repository.
func addPrunePolicies(dir string, organizations int) error {
	for i := range organizations {
		path := filepath.Join(dir, fmt.Sprintf("org%d.yaml", i))
		exported, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, append(exported, "  quayPrune: [{method: tags, value: 1}]\n"...), 0o600); err != nil {
			return err
		}
	}
	return nil
}
