package compat

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// program runs the manager or the plugin, and returns what it prints.
type program func(args ...string) (string, error)

// programAt leaves out the caller's environment, so that it shapes no default and names no cluster.
func programAt(ctx context.Context, path string) program {
	return func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Env = []string{"KUBECONFIG=" + os.DevNull}
		output, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return string(output), nil
	}
}

var (
	// managerFlag matches a name, a type and a description, as the package flag prints them.
	managerFlag = regexp.MustCompile(`(?m)^  -(\S+) ?(.*)((?:\n    \t.*)+)`)
	// pluginFlag matches a letter, a name, a type and a description, as cobra prints them.
	pluginFlag = regexp.MustCompile(`(?m)^(?:  (-\w), | {6})(--\S+)(?: (\S+))?  +(.*(?:\n {8,}\S.*)*)`)

	defaultAtEnd = regexp.MustCompile(`\(default (.*)\)$`)
)

func flagDetails(valueType, description string) string {
	if valueType == "" {
		valueType = "switch"
	}
	if found := defaultAtEnd.FindStringSubmatch(description); found != nil {
		return valueType + ", default " + found[1]
	}
	return valueType
}

func managerFlags(manager program) (Surface, error) {
	help, err := manager("--help")
	surface := Surface{}
	for _, flag := range managerFlag.FindAllStringSubmatch(help, -1) {
		surface["manager --"+flag[1]] = flagDetails(flag[2], flag[3])
	}
	return surface, err
}

// pluginCommands holds each command with its flags and its output formats.
func pluginCommands(plugin program) (Surface, error) {
	surface := Surface{}
	return surface, surface.addCommand(plugin, nil)
}

func (s Surface) addCommand(plugin program, words []string) error {
	help, err := plugin(slices.Concat(words, []string{"--help"})...)
	if err != nil {
		return err
	}
	command := strings.Join(slices.Concat([]string{"kubectl quay"}, words), " ")
	s[command] = ""
	for _, flag := range pluginFlag.FindAllStringSubmatch(help, -1) {
		letter, name := flag[1], flag[2]
		s[command+" "+name] = flagDetails(flag[3], flag[4])
		if letter != "" {
			s[command+" "+letter] = name
		}
	}
	if _, hasFormats := s[command+" --output"]; hasFormats {
		formats, err := completions(plugin, slices.Concat(words, []string{"--output"}))
		if err != nil {
			return err
		}
		for _, format := range formats {
			s[command+" --output="+format] = ""
		}
	}
	// The arguments of help are the other commands.
	if command == "kubectl quay help" || !strings.Contains(help, command+" [command]") {
		return nil
	}
	subcommands, err := completions(plugin, words)
	if err != nil {
		return err
	}
	for _, subcommand := range subcommands {
		if err := s.addCommand(plugin, slices.Concat(words, []string{subcommand})); err != nil {
			return err
		}
	}
	return nil
}

// completions returns what a shell would offer after these words. Unlike the help, it has a fixed form.
func completions(plugin program, words []string) ([]string, error) {
	output, err := plugin(slices.Concat([]string{"__completeNoDesc"}, words, []string{""})...)
	offers, _, _ := strings.Cut("\n"+output, "\n:")
	return strings.Fields(offers), err
}
