package v1alpha1

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Robot is a robot account.
type Robot struct {
	// The robot's name, as "ci" or "<organization>+ci".
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$`
	Name string `json:"name"`

	RobotSettings `json:",inline"`
}

// RobotSettings is all of a robot but its name.
type RobotSettings struct {
	// What the robot is for. Quay cannot change it later; a difference is reported.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description *string `json:"description,omitempty"`

	// OIDC identities that may sign in as the robot. A given list is exact.
	// +optional
	// +listType=map
	// +listMapKey=issuer
	// +listMapKey=subject
	// +kubebuilder:validation:MaxItems=100
	Federations []Federation `json:"federations,omitzero"`

	// Delivers the robot's token as a pull Secret in this resource's namespace.
	// +optional
	Secret *PullSecret `json:"secret,omitempty"`

	// The other namespaces whose QuayPullSecrets may have the robot's token. Omitted selects none, and {} selects all.
	// +optional
	ShareWith *metav1.LabelSelector `json:"shareWith,omitempty"`

	// Replaces the token once it is this old. The old token stops working at once, unless rotateOverlap is set.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self <= 0 || self >= 3600",message="a number below 3600 needs its unit, as in 30d, 12h or 90s"
	RotateEvery Duration `json:"rotateEvery,omitempty"`

	// How long the old login still works after a rotation. The user name then alternates. Dropping the field ends an overlap at once.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self <= 0 || self >= 3600",message="a number below 3600 needs its unit, as in 30d, 12h or 90s"
	RotateOverlap Duration `json:"rotateOverlap,omitempty"`

	// Its roles on the organization's repositories.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	Access []Access `json:"access,omitempty"`

	Expiry `json:",inline"`
}

// Federation is an OIDC identity.
type Federation struct {
	// The URL of the identity's issuer.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`a URL that starts with https:// or http://, without spaces ^|^https?://\S+$`
	Issuer string `json:"issuer"`
	// The identity's "sub" claim.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Subject string `json:"subject"`
}

// PullSecret is a Secret of type kubernetes.io/dockerconfigjson that the operator keeps.
type PullSecret struct {
	LocalReference `json:",inline"`

	// Service accounts to link the Secret to, now or whenever they appear. "*" is every account in the namespace.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`one name of a-z and 0-9, with dots or - inside, or "*" for every account ^|^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$`
	ServiceAccounts []string `json:"serviceAccounts,omitempty"`

	// Makes the Secret's entries <host>/<organization>, so that they do not collide with those of other Secrets for the same registry.
	// +optional
	Scoped bool `json:"scoped,omitempty"`

	SecretExtras `json:",inline"`
}

// RobotUsername returns the name that Quay knows a robot by.
func RobotUsername(org, robot string) string { return org + "+" + robot }

// IsRobot reports whether a member's or grantee's name is a robot's.
func IsRobot(username string) bool { return strings.Contains(username, "+") }

// ShortRobotName drops the organization from a robot's name.
func ShortRobotName(name string) string { return name[strings.Index(name, "+")+1:] }

func (c *canonicalizer) robot(robot *Robot, path *field.Path) {
	c.items += 1 + len(robot.Federations)
	robot.Name = c.robotName(robot.Name, path.Child("name"))
	c.unique("robot", robot.Name, path.Child("name"))
	c.access(robot.Access, path.Child("access"))
	c.expiry(robot.Expiry, path)
	c.longDuration(robot.RotateEvery, time.Second, path.Child("rotateEvery"))
	c.longDuration(robot.RotateOverlap, 0, path.Child("rotateOverlap"))
	if robot.Secret != nil {
		c.unique("Secret", robot.Secret.Name, path.Child("secret", "name"))
		c.errors = append(c.errors, robot.Secret.Validate(path.Child("secret"))...)
	}
	if _, err := metav1.LabelSelectorAsSelector(robot.ShareWith); err != nil {
		c.refuse(path.Child("shareWith"), "%v", err)
	}
}

// robotName returns the short name of one of the organization's own robots. If the organization is unknown, any prefix may be its name.
func (c *canonicalizer) robotName(name string, path *field.Path) string {
	short := ShortRobotName(name)
	switch full := RobotUsername(c.org, short); {
	case c.org != "" && IsRobot(name) && name != full:
		c.refuse(path, "%q is not a robot of organization %q", name, c.org)
	case len(short) < 2 || len(full) > 255 || !nameShape.MatchString(short):
		c.refuse(path, "%q must be %s, and fit in 255 characters together with the organization's name", short, nameRule)
	}
	return short
}
