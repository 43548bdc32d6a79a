package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
)

// onRequest are the scenarios that a plain run leaves out, to keep it short.
var onRequest = []string{"plugin", "ratelimit", "failover", "overload", "large"}

// growth is how many times larger the second of two sizes is, where a scenario shows how a cost grows.
const growth = 10

type settings struct {
	scenarios                            []scenario
	organizations, repositories, secrets int
	seededOrganizations, concurrency     int
	latency, timeout                     time.Duration
	ownUsers, connected                  bool
	managerFlags                         []string
	chart                                string

	// quayPIDs, token, username and password are those of a real Quay.
	quayPIDs                  []int
	token, username, password string
}

func parseSettings(args []string, getenv func(string) string) (settings, error) {
	s := settings{organizations: 1000, repositories: 2000}
	s.token, s.username, s.password = strings.TrimSpace(getenv("QUAY_TOKEN")), strings.TrimSpace(getenv("QUAY_USERNAME")), getenv("QUAY_PASSWORD")
	realQuay := strings.TrimSpace(getenv("QUAY_URL")) != ""
	if realQuay {
		// The full sizes would keep a real Quay busy for hours.
		s.organizations, s.repositories = 20, 200
	}
	var known []string
	for _, scenario := range scenarios {
		known = append(known, scenario.name)
	}

	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	chosen := flags.String("scenarios", "", "Some of "+strings.Join(known, ",")+". The default is all but "+strings.Join(onRequest, ",")+", and quaycpu only with --quay-pids.")
	flags.IntVar(&s.organizations, "organizations", s.organizations, "The size of the fleet, which is compared with a tenth of it.")
	flags.IntVar(&s.seededOrganizations, "seeded-organizations", 10_000, "The size of the fleet in the scenario large.")
	flags.BoolVar(&s.connected, "connection", false, "Have the scenario fleet go through a QuayConnection.")
	flags.IntVar(&s.repositories, "repositories", s.repositories, "The repositories of the large organization, which is compared with a tenth of it.")
	flags.IntVar(&s.secrets, "secrets", 300, "The unrelated Secrets of 1 MB beside the fleet.")
	flags.BoolVar(&s.ownUsers, "own-users", false, "Give each organization a user and a token of its own, in the simulator.")
	flags.IntVar(&s.concurrency, "concurrency", connection.DefaultConcurrency, "The manager's --quay-concurrency.")
	flags.DurationVar(&s.latency, "latency", 20*time.Millisecond, "The time that the simulator takes for a request.")
	flags.DurationVar(&s.timeout, "timeout", 30*time.Minute, "The limit for the whole run.")
	flags.StringVar(&s.chart, "chart", "", "Write an SVG of the scenarios requests and fleet to this file.")
	pids := flags.String("quay-pids", "", "The ids of the processes of the Quay at QUAY_URL, which must run on this machine.")
	flags.Func("manager-flag", "A further flag for the manager; may be repeated.", func(value string) error {
		s.managerFlags = append(s.managerFlags, value)
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	if flags.NArg() > 0 {
		return s, fmt.Errorf("%q is not a flag; see --help", flags.Arg(0))
	}

	for _, text := range splitList(*pids) {
		pid, err := strconv.Atoi(text)
		if err != nil || pid < 1 {
			return s, fmt.Errorf("--quay-pids: %q is not a process id", text)
		}
		if !slices.Contains(s.quayPIDs, pid) {
			s.quayPIDs = append(s.quayPIDs, pid)
		}
	}
	names := splitList(*chosen)
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.Clone(known), func(name string) bool {
			return slices.Contains(onRequest, name) || name == "quaycpu" && len(s.quayPIDs) == 0
		})
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return s, fmt.Errorf("--scenarios: %q is none of %s", name, strings.Join(known, ", "))
		}
	}
	s.scenarios = slices.DeleteFunc(slices.Clone(scenarios), func(scenario scenario) bool { return !slices.Contains(names, scenario.name) })

	switch {
	case slices.Contains(names, "quaycpu") && (!realQuay || len(s.quayPIDs) == 0 || s.token == "" || s.username == "" || s.password == ""):
		return s, errors.New("the scenario quaycpu needs --quay-pids, QUAY_URL, QUAY_TOKEN, QUAY_USERNAME and QUAY_PASSWORD")
	case s.ownUsers && (realQuay || slices.Contains(names, "requests") || slices.Contains(names, "handover") || slices.Contains(names, "failover")):
		return s, errors.New("--own-users needs the simulator, and does not go with the scenarios requests, handover and failover")
	case slices.Contains(names, "large") && (realQuay || s.ownUsers):
		return s, errors.New("the scenario large needs the simulator, and does not go with --own-users")
	case s.connected && (s.ownUsers || !slices.Equal(names, []string{"fleet"})):
		return s, errors.New("--connection needs --scenarios=fleet, and does not go with --own-users")
	case s.chart != "" && (!slices.Contains(names, "requests") || !slices.Contains(names, "fleet")):
		return s, errors.New("--chart needs the scenarios requests and fleet")
	}
	return s, errors.Join(
		within("--organizations", s.organizations, growth, 10_000), within("--repositories", s.repositories, growth, 2000),
		within("--seeded-organizations", s.seededOrganizations, 100, 20_000),
		within("--secrets", s.secrets, 0, 1000), within("--concurrency", s.concurrency, 1, 256),
		within("--latency", s.latency, time.Millisecond, 10*time.Second), within("--timeout", s.timeout, time.Second, 24*time.Hour),
	)
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func within[T int | time.Duration](name string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %v to %v", name, least, most)
	}
	return nil
}
