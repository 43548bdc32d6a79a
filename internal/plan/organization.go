package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/setting"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (p *planner) organization() {
	email := p.Desired.QuayOrgEmail
	if !p.Observed.Exists {
		p.change(action.Change{Verb: item.Add, Key: item.Key{Kind: api.KindOrganization, Name: p.Desired.Name}, Stage: action.StageCreate}, action.Call1((*quay).CreateOrganization, email))
		p.Observed = p.Observed.OnceCreated(email)
	}
	marker, hasMarker := ownership.MarkerIn(p.Observed)
	p.marked, p.clusterUID, p.Ownership = marker == p.Marker, p.Marker.ClusterUID, p.Marker.Ownership()
	if !hasMarker && !p.Marker.Adopted {
		p.Ownership = api.OwnershipCreating
	}
	if !p.marked {
		change := p.change(action.Change{Verb: item.Add, Key: item.Key{Kind: api.KindMarker}, Detail: "team " + api.MarkerTeam, Stage: action.StageMark}, action.Mark(p.Marker))
		if hasMarker {
			// Nobody has edited a marker that only lacks this cluster's names.
			change.Verb, change.Routine = item.Update, !marker.Released
		}
	}
	if email != "" && email != p.Observed.Email {
		change := action.Change{Verb: item.Update, Key: item.Key{Kind: api.KindOrganization, Name: p.Desired.Name}, Detail: "e-mail " + email, Stage: action.StageEmail}
		p.change(change, action.Call1((*quay).UpdateOrganization, quayclient.OrganizationUpdate{Email: email}))
	}
	p.tagExpiration()
}

func (p *planner) tagExpiration() {
	want, options := p.Desired.QuayTagExpiration, p.Observed.Config.TagExpirationOptions
	key := item.Key{Kind: api.KindOrganization, Name: p.Desired.Name}
	switch {
	case want == "":
		if safe := setting.TagExpiration(p.Observed, p.Inventory); safe != "" && item.FeatureTagExpiration.Enabled(p.Observed.Config) {
			dropped := item.TagExpiration(p.Observed.TagExpirationSeconds)
			p.retain(dropped)
			p.change(action.Change{Verb: item.Update, Key: key, Detail: "tag expiration " + string(safe), Stage: action.StageTagExpiration, Forgets: []item.Key{dropped}}, setTagExpiration(safe))
		}
	case want.Seconds() == p.Observed.TagExpirationSeconds:
		p.declare(item.TagExpiration(want.Seconds()))
	case !item.FeatureTagExpiration.Enabled(p.Observed.Config):
		unsupported := item.FeatureTagExpiration.Unsupported(p.Observed.Config)
		p.raise(key, problem.Stall(unsupported.Reason, "quayTagExpiration %s", unsupported.Cause).Advise(unsupported.Advice))
	case len(options) > 0 && !slices.ContainsFunc(options, func(option string) bool { return api.Duration(option).Seconds() == want.Seconds() }):
		p.raise(key, problem.Stall(api.ReasonUnsupported, "quayTagExpiration must be one of this Quay's TAG_EXPIRATION_OPTIONS: %s", strings.Join(options, ", ")))
	default:
		change := action.Change{Verb: item.Update, Key: key, Detail: "tag expiration " + string(want), Stage: action.StageTagExpiration}
		if p.admits(&change, item.TagExpiration(want.Seconds()), p.removals.TagExpiration(want.Seconds())) {
			p.change(change, setTagExpiration(want))
		}
	}
}

func setTagExpiration(to api.Duration) action.Op {
	return action.Call1((*quay).UpdateOrganization, quayclient.OrganizationUpdate{TagExpirationSeconds: new(to.Seconds())})
}
