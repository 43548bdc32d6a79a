package plan

import (
	"fmt"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// HandEdit is an entry of Quay's log that accounts for drift.
type HandEdit struct {
	// Verb is what was done to the item, and not what repairs it.
	Verb Verb
	Key  Key
	By   string
	// At is by Quay's clock, whose time zone is not known.
	At time.Time
}

func (e HandEdit) String() string {
	did := map[Verb]string{Add: "added", Update: "changed", Remove: "removed"}[e.Verb]
	return fmt.Sprintf("%.255q %s %s at %s", e.By, did, e.Key, e.At.Format(time.DateTime))
}

// loggedAs lists the kinds of log entry for each kind of item and verb. Quay logs a new grant as a changed one.
var loggedAs = map[api.ItemKind]map[Verb][]string{
	api.KindOrganization: {Update: {"org_change_email", "org_change_tag_expiration"}},
	api.KindRobot:        {Add: {"create_robot"}, Remove: {"delete_robot"}},
	api.KindFederation:   {Update: {"create_robot_federation"}, Remove: {"delete_robot_federation"}},
	api.KindTeam:         {Add: {"org_create_team"}, Update: {"org_set_team_description", "org_set_team_role"}, Remove: {"org_delete_team"}},
	api.KindMember:       {Add: {"org_add_team_member", "org_invite_team_member"}, Remove: {"org_remove_team_member", "org_delete_team_member_invite"}},
	api.KindTeamSync:     {Add: {"enable_team_sync"}, Remove: {"disable_team_sync"}},
	api.KindDefaultPermission: {
		Add: {"create_prototype_permission"}, Update: {"modify_prototype_permission"}, Remove: {"delete_prototype_permission"},
	},
	api.KindApplication: {Add: {"create_application"}, Update: {"update_application"}, Remove: {"delete_application"}},
	api.KindPrunePolicy: {
		Add:    {"create_namespace_autoprune_policy", "create_repository_autoprune_policy"},
		Update: {"update_namespace_autoprune_policy", "update_repository_autoprune_policy"},
		Remove: {"delete_namespace_autoprune_policy", "delete_repository_autoprune_policy"},
	},
	api.KindImmutabilityPolicy: {Add: {"create_immutability_policy"}, Update: {"update_immutability_policy"}, Remove: {"delete_immutability_policy"}},
	api.KindNotification: {
		Add: {"add_repo_notification", "create_namespace_notification"}, Remove: {"delete_repo_notification", "delete_namespace_notification"},
	},
	api.KindProxyCache: {Add: {"create_proxy_cache_config"}, Remove: {"delete_proxy_cache_config"}},
	api.KindMirror:     {Add: {"org_mirror_enabled"}, Update: {"org_mirror_config_changed", "repo_mirror_config_changed"}, Remove: {"org_mirror_disabled"}},
	api.KindRepository: {Add: {"create_repo"}, Update: {"set_repo_description"}, Remove: {"delete_repo"}},
	api.KindVisibility: {Update: {"change_repo_visibility"}},
	api.KindState:      {Update: {"change_repo_state"}},
	api.KindGrant:      {Update: {"change_repo_permission"}, Remove: {"delete_repo_permission"}},
}

// editKinds is loggedAs by kind of entry.
var editKinds = func() map[string]HandEdit {
	edits := map[string]HandEdit{}
	for item, verbs := range loggedAs {
		for verb, entries := range verbs {
			for _, entry := range entries {
				edits[entry] = HandEdit{Verb: verb, Key: Key{Kind: item}}
			}
		}
	}
	return edits
}()

// Traceable reports whether Quay logs edits of the item that a change is about.
func (c *Change) Traceable() bool { return loggedAs[c.Key.Kind] != nil }

// Logged reports whether every Quay whose log works writes an entry for this change. A denial may take a route that
// logs nothing, and giving up a robot that is kept sends no request.
func (c *Change) Logged() bool {
	return c.Traceable() && !c.Denial && (c.Key.Kind != api.KindRobot || c.Loss != LossAccess)
}

// editOf returns what an entry says. The key has no name where the log does not give one, as for a policy.
func editOf(org string, entry quayclient.LogEntry) HandEdit {
	edit := editKinds[entry.Kind]
	edit.By, edit.At = entry.Performer, entry.Time
	grantee := GranteeOf(org, entry.User)
	if entry.Team != "" {
		grantee = Grantee{api.GranteeTeam, entry.Team}
	}
	switch key := &edit.Key; key.Kind {
	case api.KindRobot:
		key.Name = entry.Robot
	case api.KindFederation:
		key.Of = entry.Robot
	case api.KindTeam:
		key.Name = entry.Team
	case api.KindMember:
		key.Of, key.Name = entry.Team, entry.User
	case api.KindTeamSync:
		key.Of = entry.Team
	case api.KindDefaultPermission:
		key.Name = grantee.String()
	case api.KindApplication:
		key.Name = entry.Application
	case api.KindRepository:
		key.Name = entry.Repository
	case api.KindGrant:
		key.Of, key.Name = entry.Repository, grantee.String()
	default:
		key.Of = entry.Repository
	}
	return edit
}

// about reports whether an edit may be one of this item. A default permission's key goes on to name its creator.
func (e HandEdit) about(item Key) bool {
	name := item.Name
	if item.Kind == api.KindDefaultPermission {
		name, _, _ = strings.Cut(name, " ")
	}
	return e.Key.Kind == item.Kind && e.Key.Of == item.Of && (e.Key.Name == "" || e.Key.Name == name)
}

// Blame returns the edit that made a repair necessary, if these entries tell it. They are the newest first, and from before the repair.
// Only the last word on an item counts, since anything earlier has been overwritten.
func Blame(org string, observed *Observed, repair *Change, entries []quayclient.LogEntry) (edit HandEdit, told bool) {
	for _, entry := range entries {
		otherSetting := repair.Key.Kind == api.KindOrganization && (entry.Kind == "org_change_email") != (repair.Stage == stageEmail)
		if edit = editOf(org, entry); !edit.about(repair.Key) || otherSetting || entry.Field == "sync_status" {
			continue
		}
		// certain is set when the entry cannot be that of the operator's own earlier write.
		fits, certain := edit.Verb != Remove, false
		switch {
		case repair.Key.Kind == api.KindVisibility:
			repo := observed.Repositories[repair.Key.Of]
			fits, certain = repo != nil && repo.Public == (entry.Visibility == "public"), true
		case repair.Verb == Add:
			// Changing a policy or a federation drops the one that there was.
			fits, certain = edit.Verb == Remove || edit.Verb == Update && edit.Key.Name == "", edit.Verb == Remove && edit.Key.Name != ""
		case repair.Verb == Remove:
			certain = edit.Key.Name != ""
		case edit.Key.Name == "":
			fits = true
		}
		if edit.Key.Name != "" || repair.Key.Kind == api.KindOrganization {
			edit.Key = repair.Key
		}
		return edit, fits && edit.By != "" && !edit.At.IsZero() && (certain || edit.By != observed.Self)
	}
	return HandEdit{}, false
}
