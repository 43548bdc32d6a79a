package model

import (
	"path"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Known is what Quay has told about declared items. It holds secrets.
type Known struct {
	// Tokens holds the robots' tokens, by short name.
	Tokens map[string]string
	// Applications holds the applications, by name.
	Applications map[string]quayclient.Application
	// Mirrors holds the mirrors' sync status, by repository; "" is the organization's. It is empty for one that is unknown.
	Mirrors map[string]string
}

// KnownOf returns what an observation tells.
func KnownOf(observed *Observed, inventory inventory.Inventory) Known {
	known := Known{Tokens: map[string]string{}, Applications: map[string]quayclient.Application{}, Mirrors: map[string]string{}}
	for name, robot := range observed.Robots {
		if !observed.IsUnknown(item.Scope(api.KindToken, name)) && !observed.IsStrayTwin(name) {
			known.Tokens[name] = robot.Token
		}
	}
	for _, app := range observed.Applications {
		if inventory.Items[item.Application(app.Name)].ClientID == app.ClientID {
			known.Applications[app.Name] = app
		}
	}
	return known
}

// CreatorField is the entry of a robot's metadata that names the owner that it was created for. Quay never changes metadata.
const CreatorField = "createdFor"

// CreatedFor reports whether the robot was made for an owner, as its metadata or an earlier look at it shows.
func (r *Robot) CreatedFor(owner string, inventory inventory.Inventory) bool {
	record := inventory.Tokens[r.Name]
	return record.Created && record.TokenFingerprint == item.Digest(r.Token) || SameResource(r.Metadata[CreatorField], owner)
}

// SameResource reports whether two owners have the same namespace and name. The owner ID before those may have changed.
func SameResource(owner, other string) bool {
	return owner != "" && path.Base(owner) == path.Base(other) && path.Base(path.Dir(owner)) == path.Base(path.Dir(other))
}

// CreatedByAnOperator is CreatedFor for any owner. known is the record of an earlier look, if there was one.
func (r *Robot) CreatedByAnOperator(known api.RobotStatus) bool {
	return known.Created && known.TokenFingerprint == item.Digest(r.Token) || r.Metadata[CreatorField] != ""
}
