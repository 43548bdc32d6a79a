package quaytest

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

type robot struct {
	org *organization
	// name is the full name, org+short.
	name, short        string
	description, token string
	created, accessed  time.Time
	metadata           jsonObject
	federations        []Federation
}

const robotTokenLength = 64

func isRobot(account string) bool { return strings.Contains(account, "+") }

func (q *Quay) robotNamed(fullName string) *robot {
	orgName, short, _ := strings.Cut(fullName, "+")
	if org := q.orgs[orgName]; org != nil {
		return org.robots[short]
	}
	return nil
}

// listedRobots finds robots as Quay's SQL does, where an underscore in the organization's name matches any character.
func (q *Quay) listedRobots(org *organization) []*robot {
	names := []string{org.name}
	if pattern := strings.ReplaceAll(org.name, "_", "?"); pattern != org.name {
		names = slices.DeleteFunc(sortedKeys(q.orgs), func(name string) bool {
			matches, _ := path.Match(pattern, name)
			return !matches
		})
	}
	var robots []*robot
	for _, name := range names {
		for _, short := range sortedKeys(q.orgs[name].robots) {
			robots = append(robots, q.orgs[name].robots[short])
		}
	}
	return robots
}

func (q *Quay) removeRobot(r *robot) {
	q.forget(r.name)
	delete(r.org.robots, r.short)
	if r.org.mirror != nil && r.org.mirror.Robot == r.name {
		r.org.mirror = nil
	}
}

// creationTime is at least a second after that of a deleted namesake, so that a test need not move the clock to tell them apart.
func (q *Quay) creationTime(robotName string) time.Time {
	q.robotsCreated[robotName] = slices.MaxFunc([]time.Time{q.now(), q.robotsCreated[robotName].Add(time.Second)}, time.Time.Compare)
	return q.robotsCreated[robotName]
}

func (c *call) robot() *robot { return c.org.robots[c.params["robot"]] }

func noSuchRobot() *reply { return dataError("Could not find robot with specified username") }

func robotExists(c *call) *reply {
	if c.robot() == nil {
		return noSuchRobot()
	}
	return nil
}

// robotGrantsReader needs user:admin too, and has a 403 of its own.
func robotGrantsReader(c *call) *reply {
	if refusal := c.allow(c.may(ScopeUserAdmin)); refusal != nil || orgAdmin(c) == nil {
		return refusal
	}
	return message(http.StatusForbidden,
		"You don't have the permission to access the requested resource. It is either read-protected or not readable by the server.")
}

func robotRoutes() []route {
	const robotPath = orgPath + "/robots/{robot}"
	existing := all(orgAdmin, robotExists)
	return []route{
		on(get, api+"/user/robots", func(c *call) *reply { return c.allow(c.may(ScopeUserAdmin)) }, listOwnRobots),
		on(get, orgPath+"/robots", anyone, listRobotsOfNamespace),
		on(put, robotPath, orgAdmin, createRobot),
		on(get, robotPath, existing, func(c *call) *reply { return ok(c.robot().fullView()) }),
		on(del, robotPath, existing, deleteRobot),
		on(post, robotPath+"/regenerate", existing, regenerateRobotToken),
		on(get, robotPath+"/permissions", all(robotGrantsReader, robotExists), func(c *call) *reply {
			return c.org.listGrants(grantee{name: c.robot().name})
		}),
		on(get, robotPath+"/federation", existing, getFederations),
		onJSON(post, robotPath+"/federation", existing, setFederations),
		on(del, robotPath+"/federation", existing, func(c *call) *reply {
			c.robot().federations = nil
			c.log("delete_robot_federation")
			return noContent()
		}),
	}
}

type robotView struct {
	Name         string     `json:"name"`
	Created      *string    `json:"created"`
	LastAccessed *string    `json:"last_accessed"`
	Description  string     `json:"description"`
	Token        string     `json:"token,omitempty"`
	Teams        []nameView `json:"teams,omitzero"`
	Repositories []string   `json:"repositories,omitzero"`
}

type fullRobotView struct {
	robotView
	Metadata jsonObject `json:"unstructured_metadata"`
}

func (r *robot) view() robotView {
	return robotView{Name: r.name, Created: mailDate(r.created), LastAccessed: mailDate(r.accessed), Description: r.description, Token: r.token}
}

func (r *robot) fullView() fullRobotView { return fullRobotView{r.view(), r.metadata} }

// listOwnRobots finds none, since only organizations have robots here.
func listOwnRobots(*call) *reply { return ok(keyed("robots", []robotView{})) }

// listRobotsOfNamespace also takes the caller's own name for an organization.
func listRobotsOfNamespace(c *call) *reply {
	if c.may(ScopeOrgAdmin) && c.params["org"] == c.user.name {
		return listOwnRobots(c)
	}
	return all(orgMember, listRobots)(c)
}

func listRobots(c *call) *reply {
	isAdmin := c.orgLevel(c.org) == administrator // Full access opens the list, but not its tokens and grants.
	withTokens, withGrants := isAdmin && c.flag("token", true), isAdmin && c.flag("permissions", false)
	teams := c.org.teamsByMember()
	return ok(keyed("robots", each(c.listedRobots(c.org), func(r *robot) robotView {
		view := r.view()
		if !withTokens {
			view.Token = ""
		}
		if withGrants {
			view.Teams = append([]nameView{}, teams[r.name]...)
			view.Repositories = r.org.grantedNames(r.name)
		}
		return view
	})))
}

type robotRequest struct {
	Description string     `json:"description" maxLength:"255"`
	Metadata    jsonObject `json:"unstructured_metadata"`
}

func createRobot(c *call) *reply {
	var in robotRequest
	if len(c.body) > 0 {
		if refusal := c.decode(&in); refusal != nil {
			return refusal
		}
	}
	short := c.params["robot"]
	name := c.org.name + "+" + short
	switch fault := nameFault(short, "Namespace"); {
	case fault != "":
		return invalid("The name for the robot '%s' is invalid: %s", short, fault)
	case c.robot() != nil:
		return invalid("Existing robot with name: %s", name)
	case len(name) > maxNameLength:
		return dataError("value too long for type character varying(%d)", maxNameLength)
	}
	c.org.robots[short] = &robot{
		org: c.org, name: name, short: short, description: in.Description, metadata: in.Metadata,
		token: c.secret(robotTokenLength), created: c.creationTime(c.org.name + "+" + c.params["robot"]),
	}
	c.log("create_robot")
	return created(c.robot().fullView())
}

func deleteRobot(c *call) *reply {
	r := c.robot()
	usesIt := func(repo *repository) bool { return repo.mirror != nil && repo.mirror.Robot == r.name }
	if slices.ContainsFunc(c.org.oldestFirst, usesIt) || slices.ContainsFunc(c.org.deleted, usesIt) {
		return invalid("Robot is being used by a mirror")
	}
	c.removeRobot(r)
	c.log("delete_robot")
	return noContent()
}

func regenerateRobotToken(c *call) *reply {
	c.robot().token = c.secret(robotTokenLength)
	c.log("regenerate_robot_token")
	return ok(c.robot().view())
}

func getFederations(c *call) *reply { return ok(append([]Federation{}, c.robot().federations...)) }

func setFederations(c *call, in []Federation) *reply {
	for i, federation := range in {
		switch {
		case federation.Issuer == "" || federation.Subject == "":
			return invalid("Missing one or more required fields (issuer, subject)")
		case !isWebURL(federation.Issuer):
			return invalid("Issuer must be a URL (http:// or https://)")
		case slices.Contains(in[:i], federation):
			return invalid("Duplicate federation config entry")
		}
	}
	c.robot().federations = in
	c.log("create_robot_federation")
	return getFederations(c)
}

func isWebURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}
