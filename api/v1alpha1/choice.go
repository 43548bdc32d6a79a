package v1alpha1

import (
	"slices"
	"strings"
)

// A spec may write the value of an enum in any case. hack/schemas makes the CRDs accept that, so a CEL rule must compare
// with lowerAscii(). The types below decode to their constants, and Canonical lowers the enums that are plain strings.

// choose keeps a text that is none of the choices, for the schema's check to name.
func choose[T ~string](into *T, text []byte, choices ...T) error {
	*into = T(text)
	if i := slices.IndexFunc(choices, func(choice T) bool { return strings.EqualFold(string(choice), string(text)) }); i >= 0 {
		*into = choices[i]
	}
	return nil
}

// UnmarshalText takes any case.
func (a *AdoptionPolicy) UnmarshalText(text []byte) error {
	return choose(a, text, AdoptionRefuse, AdoptionAdopt)
}

// UnmarshalText takes any case.
func (d *DeletionPolicy) UnmarshalText(text []byte) error {
	return choose(d, text, DeletionDelete, DeletionDeleteIfEmpty, DeletionArchive, DeletionOrphan)
}

// UnmarshalText takes any case.
func (g *GranteeType) UnmarshalText(text []byte) error {
	return choose(g, text, GranteeUser, GranteeTeam, GranteeRobot)
}

// UnmarshalText takes any case.
func (m *Mode) UnmarshalText(text []byte) error {
	return choose(m, text, ModeApply, ModePlan, ModeReference)
}

// UnmarshalText takes any case.
func (n *NamingRule) UnmarshalText(text []byte) error {
	return choose(n, text, NamesNamespace, NamesAny)
}

// UnmarshalText takes any case.
func (n *NotificationMethod) UnmarshalText(text []byte) error {
	return choose(n, text, NotifyWebhook, NotifySlack, NotifyEmail, NotifyInQuay)
}

// UnmarshalText takes any case.
func (p *Privilege) UnmarshalText(text []byte) error {
	return choose(p, text, AllowPublicRepositories, AllowAdminAccess, AllowAdoption, AllowUsers, AllowQuota,
		AllowTeamSync, AllowOutboundConnections, AllowCreateRepositories, AllowReference)
}

// UnmarshalText takes any case.
func (p *PruneMethod) UnmarshalText(text []byte) error {
	return choose(p, text, PruneByTags, PruneByDate, PruneNone)
}

// UnmarshalText takes any case.
func (r *RepositoryState) UnmarshalText(text []byte) error {
	return choose(r, text, StateNormal, StateReadOnly, StateMirror)
}

// UnmarshalText takes any case.
func (r *Role) UnmarshalText(text []byte) error {
	return choose(r, text, RoleRead, RoleWrite, RoleAdmin)
}

// UnmarshalText takes any case.
func (t *TeamRole) UnmarshalText(text []byte) error {
	return choose(t, text, TeamMember, TeamCreator, TeamAdmin)
}

// UnmarshalText takes any case.
func (u *UnmanagedAccess) UnmarshalText(text []byte) error {
	return choose(u, text, UnmanagedReport, UnmanagedRemove)
}

// UnmarshalText takes any case.
func (v *Visibility) UnmarshalText(text []byte) error {
	return choose(v, text, VisibilityPublic, VisibilityPrivate)
}
