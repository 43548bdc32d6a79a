package quaytest

import "slices"

// defaultPermission is what the API calls a prototype.
type defaultPermission struct {
	delegate      grantee
	role, creator string
}

func (o *organization) dropDefaults(gone grantee) {
	o.defaults = slices.DeleteFunc(o.defaults, func(it *item[defaultPermission]) bool {
		return it.value.delegate == gone || gone == grantee{name: it.value.creator}
	})
}

// applyDefaults gives a new repository its grants. Of several for one delegate the first counts, unless a later one names the creator.
func (q *Quay) applyDefaults(org *organization, repo *repository, creator string) {
	for _, it := range org.defaults {
		if d := it.value; d.creator == creator || d.creator == "" && repo.grants[d.delegate] == "" {
			q.grant(org, repo, d.delegate, d.role)
		}
	}
}

func defaultPermissionRoutes() []route {
	const list = orgPath + "/prototypes"
	existing := all(orgAdmin, func(c *call) *reply { return found(c.org.defaults.find(c.params["id"]) != nil) })
	return []route{
		on(get, list, orgAdmin, func(c *call) *reply { return ok(keyed("prototypes", each(c.org.defaults, c.org.defaultView))) }),
		onJSON(post, list, orgAdmin, createDefaultPermission),
		onJSON(put, list+"/{id}", existing, func(c *call, in roleRequest) *reply {
			it := c.org.defaults.find(c.params["id"])
			it.value.role = in.Role
			c.logDefault("modify_prototype_permission", it)
			return ok(c.org.defaultView(it))
		}),
		on(del, list+"/{id}", existing, func(c *call) *reply {
			c.logDefault("delete_prototype_permission", c.org.defaults.find(c.params["id"]))
			c.org.defaults.remove(c.params["id"])
			return noContent()
		}),
	}
}

type defaultPermissionView struct {
	ID             string      `json:"id"`
	Role           string      `json:"role"`
	Delegate       entityView  `json:"delegate"`
	ActivatingUser *entityView `json:"activating_user"`
}

func (o *organization) defaultView(it *item[defaultPermission]) defaultPermissionView {
	d := it.value
	view := defaultPermissionView{ID: it.id, Role: d.role, Delegate: entityView{Name: d.delegate.name, Kind: kindTeam}}
	if !d.delegate.team {
		view.Delegate = accountView(d.delegate.name, o)
	}
	if d.creator != "" {
		view.ActivatingUser = new(accountView(d.creator, o))
	}
	return view
}

type defaultPermissionRequest struct {
	Role     string `json:"role" required:"true" enum:"read write admin"`
	Delegate struct {
		Name string `json:"name" required:"true"`
		Kind string `json:"kind" required:"true" enum:"user team"`
	} `json:"delegate" required:"true"`
	ActivatingUser struct {
		Name string `json:"name" required:"true"`
	} `json:"activating_user"`
}

func createDefaultPermission(c *call, in defaultPermissionRequest) *reply {
	d := defaultPermission{grantee{in.Delegate.Kind == kindTeam, in.Delegate.Name}, in.Role, in.ActivatingUser.Name}
	switch {
	case d.delegate.team && c.org.teams[d.delegate.name] == nil:
		return dataError("('Team does not exist: %%s/%%s', '%s', '%s')", c.org.name, d.delegate.name)
	case d.creator != "" && !c.isAccount(d.creator):
		return invalid("Unknown activating user")
	case !d.delegate.team && !c.isAccount(d.delegate.name):
		return invalid("Missing delegate user or team")
	}
	if !d.delegate.team {
		c.mention(d.delegate.name, c.org)
	}
	if d.creator != "" {
		c.mention(d.creator, c.org)
	}
	it := c.org.defaults.add(c.uuid(), d)
	c.logDefault("create_prototype_permission", it)
	return ok(c.org.defaultView(it))
}

func (c *call) logDefault(kind string, it *item[defaultPermission]) {
	key := "delegate_user"
	if it.value.delegate.team {
		key = "delegate_team"
	}
	c.log(kind, "prototypeid", it.id, "username", c.user.name, key, it.value.delegate.name)
}
