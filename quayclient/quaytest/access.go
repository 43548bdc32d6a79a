package quaytest

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// The scopes of an OAuth token.
const (
	ScopeOrgAdmin   = "org:admin"
	ScopeRepoAdmin  = "repo:admin"
	ScopeRepoWrite  = "repo:write"
	ScopeRepoRead   = "repo:read"
	ScopeRepoCreate = "repo:create"
	ScopeUserAdmin  = "user:admin"
	ScopeUserRead   = "user:read"
	ScopeSuperuser  = "super:user"
)

var allScopes = []string{
	ScopeOrgAdmin, ScopeRepoAdmin, ScopeRepoWrite, ScopeRepoRead, ScopeRepoCreate, ScopeUserAdmin, ScopeUserRead, ScopeSuperuser,
}

const (
	roleAdmin       = "admin"
	roleWrite       = "write"
	freshLoginLasts = 10 * time.Minute
)

// level ranks the roles of teams and of repository grants.
type level int

const (
	outsider level = iota
	reader
	writer
	administrator

	member  = reader
	creator = writer
)

var levels = map[string]level{"read": reader, roleWrite: writer, "member": member, "creator": creator, roleAdmin: administrator}

type token struct {
	user   *user
	scopes []string
}

// caller is who sent a request. A bad token or cookie is the same as none, and leaves user nil.
type caller struct {
	user    *user
	token   *token
	session *session
}

func (q *Quay) identify(r *http.Request) caller {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if t := q.tokens[secret]; t != nil && strings.EqualFold(scheme, "Bearer") && q.active(t.user) {
		return caller{user: t.user, token: t}
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return caller{}
	}
	s := q.sessions[cookie.Value]
	if s == nil || q.now().After(s.started.Add(sessionLasts)) {
		return caller{}
	}
	if !q.active(s.user) {
		return caller{session: s}
	}
	return caller{user: s.user, session: s}
}

func (q *Quay) active(u *user) bool { return u != nil && !u.disabled && q.users[u.name] == u }

func (c *call) passesCSRF() bool {
	return c.token != nil || c.session != nil && c.header.Get("X-CSRF-Token") == c.session.csrf
}

// may reports whether the caller has one of the scopes. A session has them all.
func (c *call) may(scopes ...string) bool {
	return c.user != nil && (c.token == nil || slices.ContainsFunc(scopes, func(s string) bool { return slices.Contains(c.token.scopes, s) }))
}

func (c *call) isSuperuser() bool {
	return c.may(ScopeSuperuser) && c.user.superuser && c.has(featureSuperusers)
}

func (c *call) hasFullAccess() bool { return c.isSuperuser() && c.has(featureFullAccess) }

// orgLevel is the caller's role in an organization, as far as its scopes reach.
func (c *call) orgLevel(org *organization) level {
	switch {
	case org == nil:
		return outsider
	case c.may(ScopeOrgAdmin):
		return org.levelOf(c.user.name)
	case c.may(ScopeRepoCreate):
		return min(org.levelOf(c.user.name), creator)
	default:
		return outsider
	}
}

// repoLevel is the caller's role on the path's repository, which need not exist, as far as its scopes reach.
func (c *call) repoLevel() level {
	switch {
	case c.org == nil:
		return outsider
	case c.may(ScopeRepoAdmin):
		return c.org.levelOn(c.repo, c.user.name)
	case c.may(ScopeRepoWrite):
		return min(c.org.levelOn(c.repo, c.user.name), writer)
	case c.may(ScopeRepoRead):
		return min(c.org.levelOn(c.repo, c.user.name), reader)
	default:
		return outsider
	}
}

// allow returns the refusal that fits the caller, or nil.
func (c *call) allow(allowed bool) *reply {
	switch {
	case allowed:
		return nil
	case c.user == nil:
		return unauthenticated()
	default:
		return forbidden()
	}
}

// allowInOrg also admits a superuser with full access.
func (c *call) allowInOrg(allowed bool) *reply {
	return c.allow(allowed || c.org != nil && c.hasFullAccess())
}

func anyone(*call) *reply       { return nil }
func signedIn(c *call) *reply   { return c.allow(c.user != nil) }
func superuser(c *call) *reply  { return c.allow(c.isSuperuser()) }
func orgAdmin(c *call) *reply   { return c.allowInOrg(c.orgLevel(c.org) == administrator) }
func orgMember(c *call) *reply  { return c.allowInOrg(c.orgLevel(c.org) >= member) }
func repoAdmin(c *call) *reply  { return c.allowInOrg(c.repoLevel() == administrator) }
func repoWriter(c *call) *reply { return c.allowInOrg(c.repoLevel() >= writer) }

func repoReader(c *call) *reply {
	return c.allowInOrg(c.repoLevel() >= reader || c.repo != nil && c.repo.public)
}

func freshLogin(c *call) *reply {
	if c.user != nil && c.session != nil && c.options.Authentication != OIDC &&
		(c.session.stale || c.now().After(c.session.started.Add(freshLoginLasts))) {
		return failure(http.StatusUnauthorized, "fresh_login_required", "Requires fresh login")
	}
	return signedIn(c)
}

func orgExists(c *call) *reply  { return found(c.org != nil) }
func repoExists(c *call) *reply { return found(c.repo != nil) }

func found(exists bool) *reply {
	if !exists {
		return notFound()
	}
	return nil
}

// all passes a call that each guard passes.
func all(guards ...handler) handler {
	return func(c *call) *reply {
		for _, guard := range guards {
			if refusal := guard(c); refusal != nil {
				return refusal
			}
		}
		return nil
	}
}
