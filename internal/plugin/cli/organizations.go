package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// organizationsAtOnce bounds memory. The connection's limiter bounds the requests.
const organizationsAtOnce = 4

// selection is the organizations that a command is about: ORG... or --all.
type selection struct {
	*source
	all bool
	// takesRepositories allows ORG/REPO.
	takesRepositories bool
	stdout, stderr    io.Writer
}

func newSelection(command *cobra.Command, process Process) *selection {
	s := &selection{source: addSourceFlags(command, process)}
	s.stdout, s.stderr = s.progress.sharedWith(process.Stdout), s.progress.sharedWith(process.Stderr)
	return s
}

func addSelection(command *cobra.Command, process Process) *selection {
	s := newSelection(command, process)
	command.Flags().BoolVar(&s.all, "all", false, "Every organization that the credentials' user is an admin of")
	command.Args = func(_ *cobra.Command, names []string) error {
		if s.all == (len(names) > 0) {
			return errors.New("name one or more organizations, or give --all")
		}
		return nil
	}
	command.ValidArgsFunction = func(command *cobra.Command, named []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if conn, err := s.connect(command.Context()); err == nil {
			profile, _ := conn.Profile(command.Context())
			names, _ = memberships(profile.User)
		}
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || slices.Contains(named, name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
	return s
}

// memberships returns the user's organizations, sorted, by whether the user is their admin.
func memberships(user quayclient.Identity) (admin, others []string) {
	for _, org := range user.Organizations {
		if org.IsAdmin {
			admin = append(admin, org.Name)
		} else {
			others = append(others, org.Name)
		}
	}
	slices.Sort(admin)
	slices.Sort(others)
	return admin, others
}

func (s *selection) tell(org, message string) {
	fmt.Fprintln(s.stderr, printable(org+": "+message))
}

// reworded also drops the advice to choose another name, which suits only a resource.
func (s *selection) reworded(failure *problem.Problem) error {
	advice := s.advice()
	advice[problem.JoinAdminTeam] = "add the user to an admin team"
	return failure.Reworded(advice)
}

// resolve also proves the credentials, so that dead ones are reported once.
func (s *selection) resolve(ctx context.Context, conn *connection.Connection, typed []string) ([]target, error) {
	profile, err := conn.Profile(ctx)
	if err != nil {
		return nil, s.reworded(observe.Explain(err, conn))
	}
	if !s.all {
		return s.targets(typed, conn.Host, profile.Config.ServerHostname), nil
	}
	user := profile.User
	if !user.UserAdmin {
		return nil, errors.New("the token lacks the scope user:admin, which listing the organizations needs; generate another")
	}
	admin, others := memberships(user)
	if user.SuperUser || user.ReadOnlySuperUser {
		s.skipAsSuperuser(ctx, conn, user, admin)
	} else {
		s.skip(others)
	}
	if len(admin) == 0 {
		return nil, errors.New("the user is the admin of no organization, or the token lacks the scope org:admin")
	}
	return s.targets(admin), nil
}

func (s *selection) skip(names []string) {
	for _, name := range names {
		s.tell(name, "skipped, because the user is not its admin")
	}
}

// skipAsSuperuser also names the organizations that the user is not in, since a superuser takes --all for the whole registry.
func (s *selection) skipAsSuperuser(ctx context.Context, conn *connection.Connection, user quayclient.Identity, admin []string) {
	all, err := conn.Client.ListAllOrganizations(ctx)
	if err != nil {
		_, all = memberships(user)
		s.tell("warning", fmt.Sprintf("any organization that the user is not in is skipped, and Quay does not list them (%v)", err))
	}
	skipped := slices.DeleteFunc(all, func(name string) bool {
		_, found := slices.BinarySearch(admin, name)
		return found
	})
	if s.skip(skipped); len(skipped) == 0 {
		return
	}
	join := fmt.Sprintf("add user %q to one of its admin teams", user.Username)
	if user.SuperUser {
		join += ", for example with Take Ownership in Quay's superuser panel"
	}
	s.tell("note", "Quay shows even a superuser only part of such an organization; to include one, "+join)
}

// existing turns the result of an observation into an error for an organization that is not there.
func existing(observed *model.Observed, failure *problem.Problem) (*model.Observed, error) {
	if failure != nil {
		return nil, failure
	} else if !observed.Exists {
		return nil, errNoOrganization
	}
	return observed, nil
}

var errNoOrganization = errors.New("there is no such organization")

type readFunc[T any] func(context.Context, *connection.Connection, target) (T, error)

// readEach reads the selected organizations a few ahead, and hands each to use, in order of name.
// One that fails is named on standard error at the end, and costs only itself; the error is then exitError.
func readEach[T any](ctx context.Context, s *selection, typed []string, read readFunc[T], use func(target, T) error) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	targets, err := s.resolve(ctx, conn, typed)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.progress.add(len(targets), 0, 0)
	defer s.progress.end()

	var failures []string
	var ahead []func() (T, error)
	for i, next := range targets {
		for _, later := range targets[i+len(ahead) : min(i+organizationsAtOnce, len(targets))] {
			ahead = append(ahead, begin(ctx, conn, later, read))
		}
		result, failure := ahead[0]()
		ahead = slices.Delete(ahead, 0, 1)
		s.progress.add(0, 1, 0)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if failure != nil {
			failures = append(failures, next.org+": "+s.explain(failure, conn))
		} else if err := use(next, result); err != nil {
			return err
		}
	}
	for _, failure := range failures {
		s.tell("error", failure)
		err = exitError
	}
	return err
}

// begin starts a read, and returns a function that waits for it.
func begin[T any](ctx context.Context, conn *connection.Connection, of target, read readFunc[T]) func() (T, error) {
	wait := sync.OnceValues(func() (result T, err error) {
		if of.fault != nil {
			return result, of.fault
		}
		return read(ctx, conn, of)
	})
	go wait() //nolint:errcheck // The caller gets the result from its own call.
	return wait
}

func (s *selection) explain(failure error, conn *connection.Connection) string {
	if known, is := failure.(*problem.Problem); is { //nolint:errorlint // One that is wrapped has been worded already.
		return s.reworded(known).Error()
	} else if errors.Is(failure, errNoOrganization) {
		return fmt.Sprintf("%v at %s", failure, conn.Host)
	}
	return failure.Error()
}
