package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// CreateOrganization creates the organization.
	CreateOrganization struct {
		op
		Email string
	}
	// UpdateOrganization changes one of its settings.
	UpdateOrganization struct {
		op
		Update quayclient.OrganizationUpdate
	}
)

// MarkOrganization returns the request that writes a marker.
func MarkOrganization(marker Marker) PutTeam {
	return PutTeam{Name: api.MarkerTeam, Role: api.TeamMember, Description: new(marker.String())}
}

func (p *planner) organization() {
	email := p.Desired.QuayOrgEmail
	if !p.Observed.Exists {
		p.change(Change{Verb: Add, Key: Key{Kind: api.KindOrganization, Name: p.Desired.Name}, Op: CreateOrganization{Email: email}, Stage: StageCreate})
		p.Observed = p.Observed.onceCreated(email)
	}
	if marker, marked := p.Observed.Marker(); marker != p.Marker {
		verb := Add
		if marked {
			verb = Update
		}
		p.change(Change{Verb: verb, Key: Key{Kind: api.KindMarker}, Detail: "team " + api.MarkerTeam, Op: MarkOrganization(p.Marker), Stage: StageMark})
	}
	if email != "" && email != p.Observed.Email {
		p.setting("e-mail "+email, quayclient.OrganizationUpdate{Email: email})
	}
	p.tagExpiration()
}

func (p *planner) tagExpiration() {
	want, options := p.Desired.QuayTagExpiration, p.Observed.Config.TagExpirationOptions
	key := Key{Kind: api.KindOrganization, Name: p.Desired.Name}
	switch {
	case want == "" || want.Seconds() == p.Observed.TagExpirationSeconds:
	case !featureTagExpiration.Enabled(p.Observed.Config):
		p.problem(key, api.ReasonUnsupported, "quayTagExpiration %s", featureTagExpiration.Unsupported().Message)
	case len(options) > 0 && !slices.ContainsFunc(options, func(option string) bool { return api.Duration(option).Seconds() == want.Seconds() }):
		p.problem(key, api.ReasonUnsupported, "quayTagExpiration must be one of this Quay's TAG_EXPIRATION_OPTIONS: %s", strings.Join(options, ", "))
	default:
		p.setting("tag expiration "+string(want), quayclient.OrganizationUpdate{TagExpirationSeconds: new(want.Seconds())})
	}
}

// setting plans one request for each setting, in stages of their own: Quay saves the whole row, so two at once could undo each other.
func (p *planner) setting(detail string, update quayclient.OrganizationUpdate) {
	stage := StagePrincipals
	if update.Email == "" {
		stage = StageMembers
	}
	p.change(Change{Verb: Update, Key: Key{Kind: api.KindOrganization, Name: p.Desired.Name}, Detail: detail, Op: UpdateOrganization{Update: update}, Stage: stage})
}
