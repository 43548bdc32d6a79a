package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxBaselineItems bounds a baseline, since every organization's inventory has to hold it beside its own items.
const MaxBaselineItems = 1000

// Baseline is what every organization of a connection holds, beside what it declares itself. It grants only to users and to its own teams.
type Baseline struct {
	// Teams that no organization can redeclare. Role and members are always exact, and members are users.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=50
	QuayTeams []Team `json:"quayTeams,omitempty"`

	// Grants on every repository, which no organization can lower.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	QuayRepositoryPerms []RepositoryPermission `json:"quayRepositoryPerms,omitempty"`

	// Grants that Quay copies onto each new repository, which no organization can lower.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	QuayDefaultPerms []DefaultPermission `json:"quayDefaultPerms,omitempty"`

	// Auto-prune policies for each organization that has none of its own.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	QuayPrune []PrunePolicy `json:"quayPrune,omitempty"`
}

// CanonicalBaseline returns a copy of the baseline in canonical form. It is of use only if Validate finds no fault.
func (c *QuayConnection) CanonicalBaseline() Contents {
	return newCanonicalizer("").baseline(c.Spec.Baseline)
}

func (c *canonicalizer) baseline(given *Baseline) Contents {
	if given == nil {
		return Contents{}
	}
	b, path, teams := given.DeepCopy(), field.NewPath("spec", "baseline"), map[string]bool{}
	for i := range b.QuayTeams {
		c.baselineTeam(&b.QuayTeams[i], path.Child("quayTeams").Index(i))
		teams[b.QuayTeams[i].Name] = true
	}
	named := Declaration{Contents: Contents{QuayTeams: b.QuayTeams, QuayDefaultPerms: b.QuayDefaultPerms}}
	for _, bare := range named.takeBareNames() {
		// baselineGrantee deals with those that have a type.
		if teams[bare.Name] && bare.Name != bare.Of && (bare.IsCreator || bare.Kind == KindMember) {
			c.refuse(path.Child(strings.TrimPrefix(bare.Path.String(), "spec.")), "%q is a team of the baseline, and only a user can stand here; for the user, write %s", bare.Name, UserPrefix+bare.Name)
		}
	}
	for i := range b.QuayRepositoryPerms {
		if rule, at := &b.QuayRepositoryPerms[i], path.Child("quayRepositoryPerms").Index(i); c.baselineGrantee(rule.Permission, teams, at) {
			c.repositoryPermission(rule, at)
		}
	}
	for i := range b.QuayDefaultPerms {
		if grant, at := &b.QuayDefaultPerms[i], path.Child("quayDefaultPerms").Index(i); c.baselineGrantee(grant.Permission, teams, at) {
			c.defaultPermission(grant, at)
		}
	}
	c.prunePolicies(b.QuayPrune, path.Child("quayPrune"))
	if len(b.QuayPrune) == 0 {
		b.QuayPrune = nil // Unlike an organization's, an empty list removes nothing.
	}
	if c.items > MaxBaselineItems {
		c.refuse(path, "declares %d items, counting members; the limit is %d", c.items, MaxBaselineItems)
	}
	return Contents{QuayTeams: b.QuayTeams, QuayRepositoryPerms: b.QuayRepositoryPerms, QuayDefaultPerms: b.QuayDefaultPerms, QuayPrune: b.QuayPrune}
}

// baselineTeam leaves nothing open that an organization's earlier team of this name could keep.
func (c *canonicalizer) baselineTeam(team *Team, path *field.Path) {
	c.team(team, path)
	if team.Role == "" && team.Name != OwnersTeam {
		team.Role = TeamMember
	}
	if team.Members == nil {
		team.Members = []string{}
	}
	for i, from := range team.MembersFrom {
		if from.Role != "" {
			c.refuse(path.Child("membersFrom").Index(i).Child("role"), "a baseline has no namespace to take RoleBindings from; its teams take only a group")
		}
	}
	for i, member := range team.Members {
		if IsRobot(member) {
			c.refuse(path.Child("members").Index(i), "%q is a robot, which belongs to one organization; a baseline's teams take only users", member)
		}
	}
}

// baselineGrantee reports whether a grant is for someone whom no organization can stand in for.
func (c *canonicalizer) baselineGrantee(grant Permission, teams map[string]bool, path *field.Path) bool {
	switch {
	case grant.Type == GranteeRobot, IsRobot(grant.Name):
		c.refuse(path.Child("name"), "%q is a robot, which belongs to one organization; a baseline grants only to users and to its own teams", grant.Name)
	case grant.Type == GranteeTeam && !teams[grant.Name]:
		c.refuse(path.Child("name"), "team %q is not in baseline.quayTeams; a baseline grants only to users and to its own teams", grant.Name)
	case grant.Type == "" && teams[grant.Name]:
		c.refuse(path.Child("type"), "is omitted, which means a user, but the baseline has a team %q; write team or user", grant.Name)
	default:
		return true
	}
	return false
}

// PolicyStatus says how far an organization follows its connection's baseline.
type PolicyStatus struct {
	// The QuayConnection.
	// +kubebuilder:validation:MaxLength=253
	Connection string `json:"connection"`
	// A digest of the baseline that the operator last acted on; empty while a dropped policy is taken back.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Digest string `json:"digest,omitempty"`
	// What the organization lacks of the baseline, or why the operator cannot tell.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Lacks string `json:"lacks,omitempty"`
	// Set while the baseline's prune policies wait here for this code on the connection.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ApprovalCode string `json:"approvalCode,omitempty"`
}
