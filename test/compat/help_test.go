package compat

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// replaying returns a program that prints the file of a txtar archive that its arguments name.
func replaying(transcript string) program {
	return func(args ...string) (string, error) {
		for _, file := range txtar.Parse([]byte(transcript)).Files {
			if file.Name == strings.TrimSpace(strings.Join(args, " ")) {
				return string(file.Data), nil
			}
		}
		return "", fmt.Errorf("no output for %q", args)
	}
}

func TestBreaksOfTheManagersFlagsAreFound(t *testing.T) {
	const transcript = "-- --help --\nUsage of manager:\n" +
		"  -leader-elect\n    \tHold a Lease.\n" +
		"  -quay-qps float\n    \tRequests a second.\n" +
		"  -resync-period duration\n    \tThe time between\n    \ttwo looks. (default 5m0s)\n"
	tryEdits(t, transcript, []edit{
		{"a flag renamed", "-quay-qps", "-qps", "manager --quay-qps: gone"},
		{"a type", "float", "int", "was [float], is now [int]"},
		{"a default changed", "5m0s", "10m0s", "--resync-period: was [duration, default 5m0s], is now [duration, default 10m0s]"},
		{"a switch turned on", "Lease.", "Lease. (default true)", "--leader-elect: was [switch]"},
		{"a description", "Hold", "Take", ""},
		{"a further flag", "  -quay-qps", "  -new\n    \tNew.\n  -quay-qps", ""},
	}, bySurface(func(t *testing.T, text string) Surface { return must(managerFlags(replaying(text)))(t) }))
}

func TestBreaksOfThePluginsCommandsAreFound(t *testing.T) {
	const transcript = `-- --help --
Usage:
  kubectl quay [command]
-- __completeNoDesc --
plan
version
:4
-- version --help --
-- plan --help --
Flags:
      --all             Every organization
  -o, --output format   Output format (default text)
-- __completeNoDesc plan --output --
text
json
:4
`
	tryEdits(t, transcript, []edit{
		{"a command lost", "version\n:4", ":4", "kubectl quay version: gone"},
		{"a flag renamed", "--all", "--any", "kubectl quay plan --all: gone"},
		{"a switch that takes a value", "--all ", "--all string", "--all: was [switch], is now [string]"},
		{"a letter lost", "-o, ", "    ", "kubectl quay plan -o: gone"},
		{"a default", "default text", "default json", "--output: was [format, default text]"},
		{"an output format lost", "json\n", "", "kubectl quay plan --output=json: gone"},
		{"a further letter", "    --all", "-A, --all", ""},
		{"a description on two lines", "Output format", "Output\n                        format", ""},
	}, bySurface(func(t *testing.T, text string) Surface { return must(pluginCommands(replaying(text)))(t) }))
}
