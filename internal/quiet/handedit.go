package quiet

import (
	"fmt"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// HandEdit is an entry of Quay's log that accounts for drift.
type HandEdit struct {
	// Verb is what was done to the item, and not what repairs it.
	Verb item.Verb
	Key  item.Key
	By   string
	// At is by Quay's clock, whose time zone is not known.
	At time.Time
}

func (e HandEdit) String() string {
	did := map[item.Verb]string{item.Add: "added", item.Update: "changed", item.Remove: "removed"}[e.Verb]
	return fmt.Sprintf("%.255q %s %s at %s", e.By, did, e.Key, e.At.Format(time.DateTime))
}

// traceable reports whether Quay logs edits of the item that a change is about.
func traceable(c *action.Change) bool { return item.KindOf(c.Key).Logged != nil }

// Logged reports whether every Quay whose log works writes an entry for this change. Giving up a robot that is kept sends no request.
func Logged(c *action.Change) bool {
	return traceable(c) && (c.Key.Kind != api.KindRobot || c.Loss != item.LossAccess)
}

// editOf returns what an entry says. The key has no name where the log does not give one, as for a policy.
func editOf(org string, entry quayclient.LogEntry) HandEdit {
	done := item.EditIn(entry.Kind)
	edit := HandEdit{Verb: done.Verb, Key: item.Key{Kind: done.Kind}, By: entry.Performer, At: entry.Time}
	grantee := item.GranteeOf(org, entry.User)
	if entry.Team != "" {
		grantee = item.Grantee{Type: api.GranteeTeam, Name: entry.Team}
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
func (e HandEdit) about(item item.Key) bool {
	name := item.Name
	if item.Kind == api.KindDefaultPermission {
		name, _, _ = strings.Cut(name, " ")
	}
	return e.Key.Kind == item.Kind && e.Key.Of == item.Of && (e.Key.Name == "" || e.Key.Name == name)
}

// blame returns the edit that made a repair necessary, if these entries tell it. They are the newest first, and from before the repair.
// Only the last word on an item counts, since anything earlier has been overwritten.
func blame(org string, observed *model.Observed, repair *action.Change, entries []quayclient.LogEntry) (edit HandEdit, told bool) {
	for _, entry := range entries {
		otherSetting := repair.Key.Kind == api.KindOrganization && (entry.Kind == "org_change_email") != (repair.Stage == action.StageEmail)
		if edit = editOf(org, entry); !edit.about(repair.Key) || otherSetting || entry.Field == "sync_status" {
			continue
		}
		// certain is set when the entry cannot be that of the operator's own earlier write.
		fits, certain := edit.Verb != item.Remove, false
		switch {
		case repair.Key.Kind == api.KindVisibility:
			repo := observed.Repositories[repair.Key.Of]
			fits, certain = repo != nil && repo.Public == (entry.Visibility == "public"), true
		case repair.Verb == item.Add:
			// Changing a policy or a federation drops the one that there was.
			fits, certain = edit.Verb == item.Remove || edit.Verb == item.Update && edit.Key.Name == "", edit.Verb == item.Remove && edit.Key.Name != ""
		case repair.Verb == item.Remove:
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
