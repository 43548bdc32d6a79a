package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/audit"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// onePerson takes a name as it is pasted from a chat or a mail: with white space, a leading "@", or as "Name <address>".
var onePerson = regexp.MustCompile(`^(?:[^<>]*<([^\s\pZ,;<>/]{2,255})>|@?([^\s\pZ,;<>/]{2,255}))$`)

// listPerson lists what one person can reach.
func (a *auditCommand) listPerson(ctx context.Context, typed string, names []string) error {
	person, err := a.identify(ctx, typed)
	if err != nil {
		return err
	}
	list, read, public := a.newAccessListing(), 0, 0
	failed := readEach(ctx, a.selection, names, readAccess, func(of target, observed *model.Observed) error {
		report := a.filter(of).Apply(audit.Reach(of.org, observed, person))
		read, public = read+1, public+len(report.PublicRepositories)
		if len(slices.Collect(report.Access)) == 0 {
			return nil
		}
		return list.add(accessEntry(report))
	})
	if read == 0 || ctx.Err() != nil {
		return failed
	}
	if public > 0 {
		defer a.tell("note", fmt.Sprintf("public repositories in these organizations, which anyone can read: %d", public))
	}
	name := cmp.Or(person.Account, person.Email)
	if list.entries > 0 || a.output.chosen != "table" {
		list.begin()
		return cmp.Or(list.close(fmt.Sprintf(`"user": %s`, indented(name, "")), fmt.Sprintf(`"organizationsRead": %d`, read)), failed)
	}
	answer := fmt.Sprintf("%q has no team, grant or invitation", name)
	if person.Account == "" {
		answer = fmt.Sprintf("No invitation went to %q", name)
	}
	if a.role.chosen != "" || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "/") }) {
		answer = fmt.Sprintf("%q has no such access", name)
	}
	_, err = fmt.Fprintf(a.stdout, "%s in the %s that could be read.\n", answer, status.Count(read, "organization"))
	return cmp.Or(err, failed)
}

// identify refuses a name that no account has, since an empty answer for a misspelt name would pass for a finished offboarding.
func (s *selection) identify(ctx context.Context, typed string) (person audit.Person, err error) {
	match := onePerson.FindStringSubmatch(strings.TrimSpace(typed))
	if match == nil {
		return person, errors.New("--user takes one name or e-mail address, of 2 to 255 characters")
	}
	name := match[1] + match[2]
	conn, err := s.connect(ctx)
	if err != nil {
		return person, err
	}
	if strings.Contains(name, "@") {
		person.Email = name
	}
	if person.Account, err = accountOf(ctx, conn, name); err != nil {
		return person, s.reworded(observe.Explain(err, conn))
	}
	switch usual := item.UsualAccount(name); {
	case person.Account == "" && person.Email != "":
		s.tell("note", fmt.Sprintf("Quay does not tell which account has the address %q, so only invitations to it are listed; give the account's name for the rest", name))
	case person.Account == "":
		if exists, _ := conn.Client.UserExists(ctx, usual); exists {
			return person, fmt.Errorf("there is no user %q at %s, but there is a user %q", name, conn.Host, usual)
		}
		return person, fmt.Errorf("there is no user %q at %s; give the account's name as Quay shows it, or a robot's as organization+name", name, conn.Host)
	case !strings.EqualFold(person.Account, name):
		s.tell("note", fmt.Sprintf("the directory's %q has the account %q", name, person.Account))
	}
	return person, nil
}

// accountOf returns the account that has a name, or else that of the directory's person of that name, or else "".
func accountOf(ctx context.Context, conn *connection.Connection, name string) (string, error) {
	lower := strings.ToLower(name)
	if org, robot, isRobot := strings.Cut(lower, "+"); isRobot && !strings.Contains(lower, "@") {
		// Any other failure is reported when the organization is read.
		if _, err := conn.Client.GetRobot(ctx, org, robot); errors.Is(err, quayclient.ErrNotFound) {
			return "", nil
		}
		return lower, nil
	}
	if observe.CouldBeAccount(lower) {
		if exists, err := conn.Client.UserExists(ctx, lower); exists || err != nil {
			return lower, err
		}
	}
	account, err := observe.ShownAccount(ctx, conn, name)
	if account == name {
		return "", err
	}
	return account, err
}
