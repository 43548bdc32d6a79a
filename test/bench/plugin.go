package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// pluginFileLimit is the size of the largest file that the plugin reads.
const pluginFileLimit = 64 << 20

// hardFile is a file that costs the plugin much for its size. Most lie just within one of the plugin's limits.
type hardFile struct {
	name string
	// parts are written in order, each as often as it says, or until the file is full if that is 0. "#" stands for the count.
	parts []filePart
	// says is in the output of validate, which shows that the file reached the code that it was made for.
	says string
}

type filePart struct {
	times int
	text  string
}

func hardFiles() []hardFile {
	organization := func(name string) string {
		return "---\napiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayOrganization\nmetadata: {name: " + name + "}\nspec:\n  quaySecret: {name: quay}\n"
	}
	list := func(count int, item string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
		}
		return "[" + strings.Join(items, ",") + "]\n"
	}
	attached := func(org string, count int) filePart {
		return filePart{count, "---\n{apiVersion: quay.conclusionxforce.cloud/v1alpha1, kind: QuayRepository, metadata: {name: " + org + "-#}, spec: {organizationRef: {name: " + org + "}}}\n"}
	}
	longName := strings.Repeat("x", 250)
	own, foreign := filePart{1, organization("acme")}, filePart{1, "---\nkind: ConfigMap\ndata: ["}
	repositories := organization("org#") + "  quayRepositories: " + list(2500, "{name: r#}")
	// filler has a file take all that it may, beside what it is about.
	filler := []filePart{foreign, {0, "1,"}}
	smallMaps := []filePart{{1, "---\nkind: List\nitems:\n- {kind: QuayTeam}\n- ["}, {23_500, strings.Repeat("{a: ", 10) + "b}}}}}}}}}},"}, {1, "]\n"}}
	longNames := organization("org#") + "  quayTeams: " + list(5, "{name: "+longName+"#, members: "+strings.TrimSpace(list(1999, longName[:140]+"#"))+"}")
	return []hardFile{
		{"2,500 repositories with 3 grants each", []filePart{own, {1, "  quayRepositories:\n"},
			{2500, "    - name: r#\n      perms:\n        - {name: alice, role: read}\n        - {name: bob, role: write}\n        - {name: carol, role: admin}\n"}}, "1 valid resource"},
		{"As many repositories, and then small maps", append(append([]filePart{{fullOrganizations, repositories}}, smallMaps...), filler...), "Unsupported value"},
		{"Members and teams with long names", []filePart{{22, longNames}}, "22 valid resources"},
		{"Attached repositories", []filePart{{3, organization("org#")}, attached("org0", 8333), attached("org1", 8332), attached("org2", 8332)}, "25000 valid resources"},
		{"As many repositories as may be", append([]filePart{{fullOrganizations, repositories}}, filler...), "valid resources, 0 faults"},
		{"A long text under 10,000 aliases", []filePart{own, {1, "  quayRepositories:\n  - {name: a, description: &text "}, {500_000, "x"}, {1, "}\n"},
			{10_000, "  - {name: r#, description: *text}\n"}}, "aliases written out"},
		{"Documents whose aliases multiply", []filePart{{0, "---\nkind: Template\nof: QuayTeam\na: &a " + list(60, "x") + "b: &b " + list(60, "*a") + "c: " + list(60, "*b")}}, "give it in parts"},
		{"One foreign document", filler, "holds no resource"},
		{"One JSON value", []filePart{{1, `{"kind": "QuayTeam", "spec": [`}, {(pluginFileLimit - 100) / 3, "{},"}, {1, "{}]}"}}, "holds more than"},
		{"Foreign documents of short keys", []filePart{{0, "---\n{" + strings.Repeat("a,", 499_000) + "}\n"}}, "holds no resource"},
		{"Nothing but separators", []filePart{{0, "---\n"}}, "documents; give it in parts"},
		{"Deep nesting", []filePart{own, {1, "  unknown: "}, {490_000, "["}}, "depth"},
		{"One key, repeated", []filePart{own, {240_000, "  mode: Plan\n"}}, "already defined"},
		{"A fault in every value", []filePart{own, {1, "  quayTeams: "}, {1, list(240, "{name: t#, members: "+strings.TrimSpace(list(2000, "1"))+"}")}}, "there may be more"},
		{"Text that JSON escapes", append([]filePart{own, {1, "  unknown: "}, {8_000_000, "<"}, {1, "\n"}}, filler...), "a cluster stores at most"},
		{"Small organizations", append([]filePart{{25_000, organization("org#")}}, filler...), "25000 valid resources"},
		{"Too many small organizations", []filePart{{25_001, organization("org#")}}, "more than 25000 resources"},
	}
}

// fullOrganizations is how many organizations of 2,500 bare repositories one input may hold.
const fullOrganizations = 132

func (f hardFile) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writer, size := bufio.NewWriter(file), 0
	for _, part := range f.parts {
		for i := 0; i < part.times || part.times == 0; i++ {
			text := part.text
			if strings.Contains(text, "#") {
				text = strings.ReplaceAll(text, "#", fmt.Sprint(i))
			}
			if size += len(text); size > pluginFileLimit {
				break
			}
			_, _ = writer.WriteString(text) // Flush reports a failure.
		}
	}
	return errors.Join(writer.Flush(), file.Close())
}

// plugin runs validate and plan on each hard file, the latter with its longest output. Plan reads a simulator, whatever QUAY_URL says.
func (b *bench) plugin(ctx context.Context) error {
	binary, err := b.buildPlugin(ctx)
	if err != nil {
		return err
	}
	path := filepath.Join(b.cluster.Dir, "hard.yaml")
	quay, err := rig.StartSimulator(ctx, quaytest.Options{})
	if err != nil {
		return err
	}
	defer quay.Close()
	credentials := quay.Credentials()
	env := []string{"QUAY_HOST=" + credentials["quayHost"], "QUAY_TOKEN=" + credentials["quayToken"]}

	var worst float64
	for _, file := range hardFiles() {
		if err := file.write(path); err != nil {
			return err
		}
		validated, validateErr := runPlugin(ctx, binary, nil, "validate", "-f", path)
		planned, planErr := runPlugin(ctx, binary, env, "plan", "-f", path, "--previous", path, "-o", "json")
		if err := errors.Join(validateErr, planErr); err != nil {
			return fmt.Errorf("%s: %w", file.name, err)
		}
		if !strings.Contains(validated.ending, file.says) {
			return fmt.Errorf("%s: validate did not say %q, but %s", file.name, file.says, validated.ending)
		}
		if hasReport := strings.Contains(planned.ending, `"withheld"`); hasReport != (validated.exitCode == 0) {
			return fmt.Errorf("%s: plan and validate disagree: %s", file.name, planned.ending)
		}
		b.report.add(row{measure: "Plugin: " + file.name, figure: fmt.Sprintf("validate %s; plan %s", validated, planned)})
		worst = max(worst, validated.peak, planned.peak)
	}
	b.report.add(atMost("Plugin: peak resident memory on the worst file", worst, 512, "%.0f MiB"))
	return nil
}

func (b *bench) buildPlugin(ctx context.Context) (binary string, err error) {
	binary = filepath.Join(b.cluster.Dir, "kubectl-quay")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/kubectl-quay")
	build.Dir = rig.Path()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the plugin: %w\n%s", err, output)
	}
	return binary, nil
}

type pluginRun struct {
	// peak is in MiB.
	peak     float64
	cpu      time.Duration
	exitCode int
	// ending is the end of what it printed.
	ending string
}

func (r pluginRun) String() string {
	return fmt.Sprintf("%.0f MiB, %.1f s of CPU", r.peak, r.cpu.Seconds())
}

func (r *pluginRun) Write(output []byte) (int, error) {
	r.ending += string(output)
	r.ending = r.ending[max(0, len(r.ending)-2000):]
	return len(output), nil
}

func runPlugin(ctx context.Context, binary string, env []string, args ...string) (run pluginRun, err error) {
	command := exec.CommandContext(ctx, binary, args...)
	command.Env, command.Stdout, command.Stderr = append([]string{"KUBECONFIG=" + os.DevNull}, env...), &run, &run
	if err := command.Start(); err != nil {
		return run, err
	}
	peak := make(chan float64)
	go func() { peak <- watchPeak(command.Process.Pid) }()
	err, run.peak = command.Wait(), <-peak
	state := command.ProcessState
	if state == nil || !state.Exited() {
		return run, err
	}
	run.cpu, run.exitCode = state.UserTime()+state.SystemTime(), state.ExitCode()
	return run, nil
}

// watchPeak follows a process until it is gone. The peak that Linux reports at its exit includes this program's own memory.
func watchPeak(pid int) (peak float64) {
	for {
		now, err := usageOf(pid)
		if err != nil {
			return peak
		}
		peak = max(peak, now.peak)
		time.Sleep(2 * time.Millisecond)
	}
}
