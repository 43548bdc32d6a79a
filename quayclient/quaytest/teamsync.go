package quaytest

import (
	"cmp"
	"maps"
	"strings"
	"time"
)

type teamSync struct {
	config  syncConfig
	updated time.Time
}

type syncConfig struct {
	GroupDN   string `json:"group_dn,omitempty"`
	GroupName string `json:"group_name,omitempty"`
}

func (s *teamSync) group() string {
	if s == nil {
		return ""
	}
	return cmp.Or(s.config.GroupDN, s.config.GroupName)
}

func teamSyncRoutes() []route {
	guard := all(freshLogin, func(c *call) *reply { return c.allow(c.maySync()) }, teamExists)
	return behind(featureTeamSyncing,
		onJSON(post, teamPath+"/syncing", guard, enableTeamSync),
		on(del, teamPath+"/syncing", guard, func(c *call) *reply {
			c.team().sync = nil
			c.log("disable_team_sync")
			return c.team().saved(false)
		}),
	)
}

func (c *call) maySync() bool {
	return (c.isSuperuser() || c.has(featureAnyoneSyncs)) && c.orgLevel(c.org) == administrator
}

func notSynced(c *call) *reply {
	if c.team().sync != nil && c.has(featureTeamSyncing) && !isRobot(c.params["member"]) {
		return invalid("Cannot call this method on an auth-synced team")
	}
	return nil
}

func enableTeamSync(c *call, in syncConfig) *reply {
	t, directory := c.team(), c.options.Authentication
	switch {
	case directory == Database:
		return invalid("Could not sync to group: Not supported")
	case directory == LDAP && in.GroupDN == "":
		return invalid("Could not sync to group: Missing group_dn")
	case directory == LDAP && len(c.options.DirectoryGroups[in.GroupDN]) == 0:
		return invalid("Could not sync to group: Group does not exist or is empty")
	case t.sync != nil:
		return crash()
	}
	t.sync = &teamSync{config: in}
	c.log("enable_team_sync")
	if directory == OIDC {
		t.removeUsers()
	}
	return t.saved(false)
}

func (t *team) removeUsers() {
	maps.DeleteFunc(t.members, func(name string, _ bool) bool { return !isRobot(name) })
}

type syncView struct {
	Service string `json:"service"`
	BaseDN  string `json:"base_dn,omitempty"`
	*syncDetailsView
}

type syncDetailsView struct {
	LastUpdated *string    `json:"last_updated"`
	Config      syncConfig `json:"config"`
}

func (c *call) syncViews(t *team) (canSync, synced *syncView) {
	if !c.has(featureTeamSyncing) || c.options.Authentication == Database {
		return nil, nil
	}
	service := strings.ToLower(string(c.options.Authentication))
	if c.maySync() {
		canSync = &syncView{Service: service}
		if c.options.Authentication == LDAP {
			canSync.BaseDN = BaseDN
		}
	}
	if t.sync == nil {
		return canSync, nil
	}
	synced = &syncView{Service: service}
	if c.isSuperuser() || c.has(featureAnyoneSyncs) {
		synced.syncDetailsView = &syncDetailsView{LastUpdated: mailDate(t.sync.updated), Config: t.sync.config}
	}
	return canSync, synced
}

// mailDate formats a time as most of the API does. The zero time is null.
func mailDate(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.Format("Mon, 02 Jan 2006 15:04:05") + " -0000")
}
