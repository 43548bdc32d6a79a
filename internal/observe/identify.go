package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// searchableDirectories are the kinds of authentication under which Quay can look a person up.
var searchableDirectories = []string{"LDAP", "Keystone", "JWT"}

// lookupTime keeps a slow directory from holding up the rest of a reconcile, revocations above all. The next one goes on.
const lookupTime = time.Minute

// maxAccountName is Quay's own limit. It keeps a host from filling the inventory.
const maxAccountName = 255

// NoSuchUser is the problem of a member or grantee who has no account.
var NoSuchUser = problem.Stall(api.ReasonPartiallyApplied, "Quay knows no such user").Advise("correct the name, or have the user sign in once")

// Identify finds the account of each user who is about to get access, and observes again if that changes a name.
// Only linking a person makes Quay tell the account, which it creates if need be. Without mayLink nothing is
// written, and a person whose account does not show keeps the name that the spec gives.
func Identify(ctx context.Context, conn *connection.Connection, seen Observation, mayLink bool) (Observation, *problem.Problem) {
	known, newcomers := seen.Union.Desired.Accounts, needs.Newcomers(seen.Union.Desired, seen.Observed)
	lookups, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	people := directoryOf(conn, seen.Observed, mayLink)
	people.doubted, people.absent = seen.doubtedUsers(newcomers), sets.New[string]()
	for name := range people.doubted {
		if seen.settled.awaited.hasAll(name, newcomers[name]) {
			people.absent.Insert(name)
		}
	}
	accounts, failures := people.accountsOf(lookups, slices.Sorted(maps.Keys(newcomers)), known)
	if !maps.Equal(accounts, known) {
		seen.account.Clear()
		var failure *problem.Problem
		if seen, failure = ForPlan(ctx, conn, seen.Union.WithAccounts(accounts), seen.Claim, seen.settled); failure != nil {
			return seen, failure
		}
		newcomers = needs.Newcomers(seen.Union.Desired, seen.Observed)
	}
	seen.unidentified = plan.Unidentified{Problems: map[item.Key]*problem.Problem{}, Excused: map[item.Key]bool{}, Unanswered: map[item.Key]item.Key{}}
	seen.awaited, seen.presumesAbsent = awaited{}, people.absent.Len() > 0
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		cause, answered := explainLookup(name, failures[name], conn)
		for _, key := range newcomers[name] {
			excused := seen.excuses(key, name, failures[name])
			seen.unidentified.Problems[key], seen.unidentified.Excused[key] = cause, excused
			if excused && cause == NoSuchUser {
				seen.awaited[key] = name
			}
			if seen.Union.Desired.FromCluster(key, name) {
				continue // It is no slip, and must not keep in the team whoever has been unbound.
			}
			// A name that no account can have is most likely a slip for one that is there.
			if !CouldBeAccount(name) || !answered && people.searchable && (known[name] != "" || !isUsualAccount(name)) {
				seen.unidentified.Unanswered[item.Scope(key.Kind, key.Of)] = key
			}
		}
	}
	return seen, nil
}

// doubtedUsers returns the newcomers whose account is asked for before any write, except those that the plan creates itself.
// One question saves a refusal for each repository of a rule, or at each resync until a member signs in.
func (o Observation) doubtedUsers(newcomers map[string][]item.Key) sets.Set[string] {
	doubted := sets.New[string]()
	for name, keys := range newcomers {
		if slices.ContainsFunc(keys, func(key item.Key) bool { return key.Kind == api.KindRepositoryRule || o.mayAwait(key, name) }) {
			doubted.Insert(name)
		}
	}
	for _, user := range o.Union.Desired.QuayUsers {
		doubted.Delete(user.Username)
	}
	return doubted
}

// WithShownAccounts returns a union that has no record of its accounts with those that Quay shows. It only reads.
func WithShownAccounts(ctx context.Context, conn *connection.Connection, union *tenancy.Union, empty *model.Observed) (*tenancy.Union, *problem.Problem) {
	respelt := slices.DeleteFunc(slices.Sorted(maps.Keys(needs.Newcomers(union.Desired, empty))), isUsualAccount)
	accounts, failures := directoryOf(conn, empty, false).accountsOf(ctx, respelt, nil)
	for _, name := range respelt {
		if failures[name] == nil {
			continue
		}
		if cause, answered := explainLookup(name, failures[name], conn); !answered {
			return nil, cause
		}
	}
	return union.WithAccounts(accounts), nil
}

// ShownAccount returns the account of the directory's person of this name, or the name itself if Quay shows none. It only reads.
func ShownAccount(ctx context.Context, conn *connection.Connection, name string) (string, error) {
	profile, err := conn.Profile(ctx)
	if err != nil || !slices.Contains(searchableDirectories, profile.Config.AuthenticationType) {
		return name, err
	}
	return directory{client: conn.Client, searchable: true}.search(ctx, name)
}

func isUsualAccount(name string) bool { return item.UsualAccount(name) == name }

// CouldBeAccount reports whether Quay allows an account to have this name.
func CouldBeAccount(name string) bool {
	return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

// explainLookup also reports whether the directory has said who has the name.
func explainLookup(name string, err error, conn *connection.Connection) (cause *problem.Problem, answered bool) {
	switch refusal, isRefusal := errors.AsType[*problem.Problem](err); {
	case isRefusal:
		return refusal, true
	case errors.Is(err, quayclient.ErrUnknownUser):
		return NoSuchUser, true
	case !isAboutTheName(err):
		return Explain(err, conn).About("looking up %q in the directory", name), false
	default:
		return problem.Stall(api.ReasonPartiallyApplied, "Quay gives the directory's %q no account (%v)", name, err).Advise("check the person's entry and Quay's settings, or drop the name"), false
	}
}

func isAboutTheName(err error) bool {
	if refusal, is := errors.AsType[*problem.Problem](err); is {
		return !refusal.Transient
	}
	return !slices.ContainsFunc(NotAboutTheInput, func(kind error) bool { return errors.Is(err, kind) })
}

// directory asks Quay about people.
type directory struct {
	client              *quayclient.Client
	searchable, mayLink bool
	// doubted are checked even where there is no directory to search. absent had no account a short while ago, and are not.
	doubted, absent sets.Set[string]
}

func directoryOf(conn *connection.Connection, observed *model.Observed, mayLink bool) directory {
	return directory{client: conn.Client, searchable: slices.Contains(searchableDirectories, observed.Config.AuthenticationType), mayLink: mayLink}
}

// accountsOf returns the known accounts with those of these names brought up to date. A name that fails keeps what it had.
func (d directory) accountsOf(ctx context.Context, names []string, known item.Accounts) (item.Accounts, map[string]error) {
	accounts, failures := item.Accounts{}, map[string]error{}
	maps.Copy(accounts, known)
	var mu sync.Mutex
	// Whoever is linked first gets a contested name, so a person who has it in the directory goes first.
	for _, usual := range []bool{true, false} {
		var group errgroup.Group
		group.SetLimit(Parallelism)
		for _, name := range names {
			if isUsualAccount(name) != usual {
				continue
			}
			group.Go(func() error {
				ctx, giveBack := budget.Part(ctx)
				defer giveBack()
				account, err := d.accountOf(ctx, name, known[name])
				mu.Lock()
				defer mu.Unlock()
				switch {
				case err != nil:
					failures[name] = err
				case len(account) > maxAccountName:
					failures[name] = fmt.Errorf("its name is longer than %d bytes", maxAccountName)
				case account == name:
					delete(accounts, name)
				default:
					accounts[name] = account
				}
				return nil
			})
		}
		_ = group.Wait()
	}
	return accounts, failures
}

func (d directory) accountOf(ctx context.Context, name, known string) (string, error) {
	switch account := cmp.Or(known, name); {
	case d.absent.Has(name):
		return "", quayclient.ErrUnknownUser
	case !d.searchable && d.doubted.Has(name) && CouldBeAccount(account):
		if exists, err := d.client.UserExists(ctx, account); !exists {
			return "", cmp.Or(err, quayclient.ErrUnknownUser)
		}
		return account, nil
	case known != "" && d.searchable && d.mayLink:
		return d.client.LinkUser(ctx, name)
	case known != "":
		return known, nil
	case d.searchable:
		return d.search(ctx, name)
	case CouldBeAccount(name):
		return name, nil
	default:
		return "", problem.Stall(api.ReasonPartiallyApplied, "no account can have this name, and this Quay has no directory that it can search").
			Advise("write the account's name as Quay shows it, in lower case")
	}
}

// search takes a name for an account's or a person's, and refuses one that fits two people.
func (d directory) search(ctx context.Context, name string) (string, error) {
	found, err := d.client.SearchUsers(ctx, name)
	if err != nil {
		return "", err
	}
	isAccount, people := exactMatches(name, found)
	switch {
	case len(people) > 1:
		return "", problem.Stall(api.ReasonConflict, "%q fits both %.255q and %.255q in the directory", name, people[0].Name, people[1].Name).Advise("write a name that only one of them has")
	case isAccount && len(people) == 1:
		return "", twoPeople(name, "the account that the person gets by signing in")
	case isAccount && (len(found) == 1 || !d.mayLink):
		return name, nil
	case !d.mayLink:
		return d.shownAccount(ctx, name, found, people)
	case len(found) == 0 && isUsualAccount(name):
		// Any other name is worth a link's answer: the search garbles some, and hides a directory that refuses Quay.
		return "", quayclient.ErrUnknownUser
	}
	// Other results can hide the person: Quay lists only ten, and nobody whose account it lists.
	linked, err := d.client.LinkUser(ctx, name)
	switch {
	case isAccount && errors.Is(err, quayclient.ErrUnknownUser):
		return name, nil
	case isAccount && err == nil && linked != name:
		return "", twoPeople(name, linked)
	default:
		return linked, err
	}
}

func exactMatches(name string, found []quayclient.Entity) (isAccount bool, people []quayclient.Entity) {
	for _, entity := range found {
		if entity.Kind != quayclient.EntityExternal {
			isAccount = isAccount || entity.Name == name
		} else if strings.EqualFold(entity.Name, name) || strings.EqualFold(entity.Email, name) {
			people = append(people, entity)
		}
	}
	return isAccount, people
}

func twoPeople(name, account string) *problem.Problem {
	return problem.Stall(api.ReasonConflict, "the Quay account %q and the directory user %q are different people", name, name).
		Advise(problem.Advice(fmt.Sprintf("for the account's owner, write the name that the directory has; for the other person, write %.255s", account)))
}

// shownAccount finds a person's account by its avatar. That is good enough to show a plan, but not to give access.
func (d directory) shownAccount(ctx context.Context, name string, found, people []quayclient.Entity) (string, error) {
	if len(people) == 0 {
		// A name that differs from its account's only in case finds nothing but that account.
		if len(found) == 1 && strings.EqualFold(found[0].Name, name) {
			return found[0].Name, nil
		}
		return name, nil
	}
	person := people[0]
	candidates, err := d.client.SearchUsers(ctx, item.UsualAccount(person.Name))
	for _, candidate := range candidates {
		if candidate.Kind != quayclient.EntityExternal && person.Avatar.Hash != "" && candidate.Avatar == person.Avatar {
			return candidate.Name, nil
		}
	}
	return name, err
}
