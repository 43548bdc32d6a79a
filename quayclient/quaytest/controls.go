package quaytest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Password returns the first password of a user who exists from the start or came from [Quay.AddUser].
func Password(username string) string { return username + "-password" }

// AdminToken returns a token with all scopes for admin, the superuser.
func (q *Quay) AdminToken() string { return q.Token("admin") }

// Token returns a user's token with all scopes. It is the same on each call, also after it was revoked.
// It panics if there is no such user.
func (q *Quay) Token(username string) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.mustUser(username)
	if u.token == "" {
		u.token = q.issueToken(u, allScopes)
	}
	return u.token
}

// IssueToken returns a new token with these scopes, or with all if none is given. It panics if there is no such user.
func (q *Quay) IssueToken(username string, scopes ...string) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(scopes) == 0 {
		scopes = allScopes
	}
	return q.issueToken(q.mustUser(username), slices.Clone(scopes))
}

func (q *Quay) mustUser(name string) *user {
	if q.users[name] == nil {
		panic(fmt.Sprintf("quaytest: there is no user %q", name))
	}
	return q.users[name]
}

// RevokeToken makes a token count as no token at all.
func (q *Quay) RevokeToken(secret string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.tokens, secret)
}

// AddUser adds an ordinary user with a [Password], unless it exists.
func (q *Quay) AddUser(username string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.users[username] == nil {
		q.seedUser(username, username)
	}
}

// ExpireSessions makes all cookies count as absent: reads are anonymous and writes fail the CSRF check.
func (q *Quay) ExpireSessions() {
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.sessions)
}

// SignOut ends a user's sessions, as a sign-out elsewhere does. Their writes pass the CSRF check and get 401.
func (q *Quay) SignOut(username string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.endSessions(q.users[username])
}

// MakeSessionsStale makes the present sessions too old for the calls that need a fresh login.
func (q *Quay) MakeSessionsStale() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, s := range q.sessions {
		s.stale = true
	}
}

// Advance moves Quay's clock, which ages sessions, refills the rate limit and ends the pause after a wrong password.
func (q *Quay) Advance(d time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.skew += d
}

// SetLatency replaces [Options.Latency].
func (q *Quay) SetLatency(latency time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.options.Latency = latency
}

// SetFeature turns a flag on or off, as a restart with a new configuration would.
func (q *Quay) SetFeature(name string, on bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.features[strings.TrimPrefix(name, featurePrefix)] = on
}

// Do makes one API call as a user, the way a person would by hand. It is not among [Quay.Requests], nor counted, delayed or subject to faults.
// The path starts with /api/v1 and the body is JSON or empty. It returns the reply's body, and an error unless the status is 2xx.
func (q *Quay) Do(username, method, path, body string) ([]byte, error) {
	r, err := http.NewRequestWithContext(context.Background(), method, URL+path, nil)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.users[username]
	if u == nil {
		return nil, fmt.Errorf("there is no user %q", username)
	}
	c := q.newCall(r, []byte(body))
	c.caller = caller{user: u, token: &token{u, allScopes}}
	answered := c.dispatch().encode(c.origin)
	text, err := io.ReadAll(answered.body)
	if answered.status >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %d %s", method, path, answered.status, text)
	}
	return text, err
}

func (q *Quay) inOrganization(name string, change func(*organization) error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.orgs[name] == nil {
		return fmt.Errorf("there is no organization %q", name)
	}
	return change(q.orgs[name])
}

func (q *Quay) inRepository(org, name string, change func(*organization, *repository) error) error {
	return q.inOrganization(org, func(o *organization) error {
		if o.repos[name] == nil {
			return fmt.Errorf("there is no repository %s/%s", org, name)
		}
		return change(o, o.repos[name])
	})
}

// Pull logs a pull by a user or robot, whose rights are not checked. Through a proxy cache, it creates a missing repository.
func (q *Quay) Pull(account, org, repo string) error {
	return q.inOrganization(org, func(o *organization) error {
		if o.repos[repo] == nil && o.proxyCache == nil {
			return fmt.Errorf("there is no repository %s/%s", org, repo)
		} else if o.repos[repo] == nil {
			q.addRepository(o, repo, account, "read")
		}
		q.logIn(o, account, "pull_repo", "repo", repo, "username", account)
		return nil
	})
}

// AcceptInvitation turns a user's invitations to a team into a membership.
func (q *Quay) AcceptInvitation(org, teamName, username string) error {
	return q.inOrganization(org, func(o *organization) error {
		t := o.teams[teamName]
		if t == nil || !slices.Contains(t.invited, username) {
			return fmt.Errorf("%s is not invited to team %s of %s", username, teamName, org)
		}
		t.invited = slices.DeleteFunc(t.invited, func(name string) bool { return name == username })
		q.join(o, t, username)
		q.logIn(o, username, "org_team_member_invite_accepted", "team", teamName, "member", username)
		return nil
	})
}

// SetMirrorStatus gives a repository's mirror a sync status such as SUCCESS or FAIL, and moves its next run and logs it as Quay's worker does.
// An empty repo means the organization's mirror.
func (q *Quay) SetMirrorStatus(org, repo, status string) error {
	return q.inOrganization(org, func(o *organization) error {
		var m *mirror
		switch r := o.repos[repo]; {
		case repo == "" && o.mirror != nil:
			m = &o.mirror.mirror
		case r != nil && r.mirror != nil:
			m = &r.mirror.mirror
		default:
			return fmt.Errorf("there is no mirror at %s/%s", org, repo)
		}
		m.reschedule(status, m.nextRun(q.now()))
		m.ExpirationDate, m.sync = nil, nil
		switch stage, logged := map[string]string{syncing: "started", "SUCCESS": "success", "FAIL": "failed", cancelled: "failed"}[status]; {
		case logged && repo == "":
			q.logIn(o, m.Robot, "org_mirror_sync_"+stage)
		case logged:
			q.logIn(o, "", "repo_mirror_sync_"+stage, "repo", repo)
		}
		return nil
	})
}

// FailNotification sets the number of failed deliveries of a repository's notifications with that title. Quay stops delivering at three.
// An empty repo means the organization's notifications.
func (q *Quay) FailNotification(org, repo, title string, failures int) error {
	fail := func(list items[notification]) error {
		err := fmt.Errorf("%s/%s has no notification %q", org, repo, title)
		for _, it := range list {
			if valueOr(it.value.Title, "") == title {
				it.value.Failures, err = failures, nil
			}
		}
		return err
	}
	if repo == "" {
		return q.inOrganization(org, func(o *organization) error { return fail(o.notifications) })
	}
	return q.inRepository(org, repo, func(_ *organization, r *repository) error { return fail(r.notifications) })
}

// ConfirmEmail lets a repository's notifications go to an address.
func (q *Quay) ConfirmEmail(org, repo, email string) error {
	return q.inRepository(org, repo, func(_ *organization, r *repository) error {
		r.confirmedEmails = append(r.confirmedEmails, email)
		return nil
	})
}

// SyncTeams makes the users of each synced team those of its group in [Options.DirectoryGroups].
func (q *Quay) SyncTeams() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, org := range q.orgs {
		for _, t := range org.teams {
			if t.sync == nil {
				continue
			}
			t.removeUsers()
			t.sync.updated = q.now()
			for _, name := range q.options.DirectoryGroups[t.sync.group()] {
				q.join(org, t, q.link(name).name)
			}
		}
	}
}

// CollectGarbage purges deleted repositories, which takes them out of grant lists and frees their mirrors' robots.
// It also frees the names of deleted organizations, and purges the images that have been in the time machine for long enough.
func (q *Quay) CollectGarbage() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reserved = nil
	for _, org := range q.orgs {
		for _, repo := range org.deleted {
			for who := range repo.grants {
				org.revoke(repo, who)
			}
		}
		org.deleted = nil
		for _, repo := range org.repos {
			repo.collect(q.now().Add(-time.Duration(org.tagExpiration) * time.Second))
		}
	}
}
