package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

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
	all    bool
	stderr io.Writer
}

func addSelection(command *cobra.Command, process Process) *selection {
	s := &selection{source: addSourceFlags(command, process), stderr: process.Stderr}
	command.Flags().BoolVar(&s.all, "all", false, "Every organization that the credentials' user is an admin of")
	command.Args = func(_ *cobra.Command, names []string) error {
		if s.all == (len(names) > 0) {
			return errors.New("name one or more organizations, or give --all")
		}
		return nil
	}
	command.ValidArgsFunction = func(command *cobra.Command, named []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if conn, err := s.connect(command.Context(), nil); err == nil {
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
func (s *selection) resolve(ctx context.Context, conn *connection.Connection, names []string) ([]string, error) {
	profile, err := conn.Profile(ctx)
	if err != nil {
		return nil, s.reworded(observe.Explain(err, conn))
	}
	if !s.all {
		return slices.Compact(slices.Sorted(slices.Values(names))), nil
	}
	user := profile.User
	if !user.UserAdmin {
		return nil, errors.New("the token lacks the scope user:admin, which --all needs; generate another, or name the organizations")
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
	return admin, nil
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

type observeFunc func(context.Context, *connection.Connection, string) (*model.Observed, *problem.Problem)

// readEach observes the selected organizations and digests each one. It returns the results in order of name.
// An organization that fails is named on standard error and costs only itself; the error is then exitError.
func readEach[T any](ctx context.Context, s *selection, names []string, observe observeFunc, digest func(string, *model.Observed) (T, error)) ([]T, error) {
	conn, err := s.connect(ctx, nil)
	if err != nil {
		return nil, err
	}
	if names, err = s.resolve(ctx, conn, names); err != nil {
		return nil, err
	}
	results, failures := make([]T, len(names)), make([]error, len(names))
	s.progress.add(len(names), 0, 0)
	var running errgroup.Group
	running.SetLimit(organizationsAtOnce)
	for i, name := range names {
		running.Go(func() error {
			defer s.progress.add(0, 1, 0)
			switch observed, failure := observe(ctx, conn, name); {
			case failure != nil:
				failures[i] = s.reworded(failure)
			case !observed.Exists:
				failures[i] = fmt.Errorf("there is no such organization at %s", conn.Host)
			default:
				results[i], failures[i] = digest(name, observed)
			}
			return ctx.Err()
		})
	}
	if err := running.Wait(); err != nil {
		return nil, context.Cause(ctx)
	}
	var succeeded []T
	for i, name := range names {
		if failures[i] == nil {
			succeeded = append(succeeded, results[i])
		} else {
			s.tell("error: "+name, failures[i].Error())
			err = exitError
		}
	}
	return succeeded, err
}
