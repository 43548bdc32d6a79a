package quaytest

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	api      = "/api/v1"
	orgPath  = api + "/organization/{org}"
	repoPath = api + "/repository/{org}/{repo}"

	get  = http.MethodGet
	post = http.MethodPost
	put  = http.MethodPut
	del  = http.MethodDelete
)

// call is one request on its way through a handler, under the lock.
type call struct {
	*Quay
	caller
	method, origin, host string
	url                  *url.URL
	query                url.Values
	header               http.Header
	body                 []byte

	params map[string]string
	// org and repo are those of the path, or nil if they do not exist.
	org  *organization
	repo *repository
}

// flag reads a boolean query parameter.
func (c *call) flag(name string, fallback bool) bool {
	if !c.query.Has(name) {
		return fallback
	}
	return !slices.Contains([]string{"false", "False", "0"}, c.query.Get(name))
}

// handler answers a call. A guard is a handler that returns nil to let the call pass.
type handler func(*call) *reply

type route struct {
	method   string
	segments []string
	features []string
	handle   handler
}

// on makes a route that reads no body.
func on(method, pattern string, guard, handle handler) route {
	return route{method: method, segments: strings.Split(pattern, "/"), handle: func(c *call) *reply {
		if refusal := guard(c); refusal != nil {
			return refusal
		}
		return handle(c)
	}}
}

// onJSON makes a route with a body. Quay validates that before it checks permissions, except below a repository.
func onJSON[T any](method, pattern string, guard handler, handle func(*call, T) *reply) route {
	first := anyone
	if strings.HasPrefix(pattern, repoPath) {
		first, guard = guard, anyone
	}
	return on(method, pattern, first, func(c *call) *reply {
		var in T
		if refusal := c.decode(&in); refusal != nil {
			return refusal
		}
		if refusal := guard(c); refusal != nil {
			return refusal
		}
		return handle(c, in)
	})
}

// behind makes routes depend on a feature.
func behind(feature string, routes ...route) []route {
	for i := range routes {
		routes[i].features = append(routes[i].features, feature)
	}
	return routes
}

// routes has longer patterns first, so that a sub-route wins over a nested repository name.
var routes = func() []route {
	table := slices.Concat(
		[]route{on(get, "/config", anyone, getConfig)},
		sessionRoutes(), refusalRoutes(), userRoutes(), entityRoutes(), organizationRoutes(), teamRoutes(), teamSyncRoutes(), invitationRoutes(),
		robotRoutes(), repositoryRoutes(), permissionRoutes(), defaultPermissionRoutes(), applicationRoutes(), policyRoutes(),
		quotaRoutes(), proxyCacheRoutes(), repositoryMirrorRoutes(), organizationMirrorRoutes(), notificationRoutes(), logRoutes(),
	)
	slices.SortStableFunc(table, func(a, b route) int { return len(b.segments) - len(a.segments) })
	return table
}()

// match reports whether a path fits, and fills params unless that is nil. {repo} takes one or more segments.
func (r route) match(path []string, params map[string]string) bool {
	spare := len(path) - len(r.segments)
	if spare < 0 {
		return false
	}
	for _, segment := range r.segments {
		width := 1
		if segment == "{repo}" {
			width += spare
		}
		taken := path[:width]
		path = path[width:]
		switch {
		case !strings.HasPrefix(segment, "{"):
			if taken[0] != segment {
				return false
			}
		case slices.Contains(taken, ""):
			return false
		case params != nil:
			params[strings.Trim(segment, "{}")] = strings.Join(taken, "/")
		}
	}
	return len(path) == 0
}

func (q *Quay) offers(r route) bool {
	return !slices.ContainsFunc(r.features, func(feature string) bool { return !q.has(feature) }) &&
		!slices.ContainsFunc(q.options.AbsentRoutes, func(segment string) bool { return slices.Contains(r.segments, segment) })
}

func (c *call) dispatch() *reply {
	slashed := strings.Split(c.url.Path+"/", "/")
	path := slashed[:len(slashed)-1]
	for _, r := range routes {
		switch {
		case r.method != c.method:
		case r.match(path, nil) && c.offers(r):
			c.params = map[string]string{}
			r.match(path, c.params)
			return c.run(r)
		case r.segments[len(r.segments)-1] == "" && r.match(slashed, nil) && c.offers(r):
			return c.addSlash()
		}
	}
	return c.unrouted(path)
}

func (c *call) run(r route) *reply {
	if c.method != get && c.url.Path != firstUserPath && !c.passesCSRF() {
		return answer(http.StatusForbidden, keyed("error", "CSRF token was invalid or missing."))
	}
	if c.readOnly && c.method != get && c.url.Path != signInPath {
		return readOnlyRefusal()
	}
	if name, inRepository := c.params["repo"]; !inRepository {
		c.org = c.orgs[c.params["org"]]
	} else if c.org = c.namespace(c.params["org"]); c.org != nil {
		c.repo = c.org.repos[name]
	}
	return r.handle(c)
}

// unrouted answers as Quay's web interface does, which takes every GET that the API leaves.
func (c *call) unrouted(path []string) *reply {
	switch {
	case c.method == get && strings.HasSuffix(c.url.Path, "/"):
		return htmlPage(http.StatusNotFound)
	case c.method == get:
		return c.addSlash()
	case slices.ContainsFunc(routes, func(r route) bool { return r.match(path, nil) && c.offers(r) }):
		return message(http.StatusMethodNotAllowed, "The method is not allowed for the requested URL.")
	default:
		return htmlPage(http.StatusMethodNotAllowed)
	}
}

func (c *call) addSlash() *reply {
	target := url.URL{Path: c.url.Path + "/", RawQuery: c.url.RawQuery}
	return htmlPage(http.StatusPermanentRedirect).with("Location", c.origin+target.String())
}
