package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

// User is an account in Quay's own database. Its e-mail and password are set only if this resource created it or, with adoptionPolicy Adopt, took it on.
// +kubebuilder:validation:XValidation:rule="!has(self.password) || !has(self.passwordSecretRef)",message="password and passwordSecretRef exclude each other"
type User struct {
	// The account's name.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside ^|^[a-z0-9]+([._-][a-z0-9]+)*$`
	Username string `json:"username"`

	// The account's e-mail address.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one e-mail address, such as team@example.com ^|^\s*([^@\s]+@[^@\s]+)?\s*$`
	Email string `json:"email,omitempty"`

	// Eight characters or more, without white space. Anyone who can read this resource can read it: prefer passwordSecretRef.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Password string `json:"password,omitempty"`

	// Where to read the password. It is sent to Quay only when it changes.
	// +optional
	PasswordSecretRef *SecretKeyReference `json:"passwordSecretRef,omitempty"`
}

// PasswordRule is what Quay demands of a password.
const PasswordRule = "must have 8 characters or more and no white space"

// ValidPassword reports whether a password follows PasswordRule.
func ValidPassword(password string) bool {
	words := strings.FieldsFunc(password, spelling.IsSpace)
	return len(words) == 1 && words[0] == password && len([]rune(password)) >= 8
}

func (c *canonicalizer) user(user *User, path *field.Path) {
	c.items++
	user.Email = strings.TrimSpace(user.Email)
	// The schema cannot check this: the API server would quote the password in its refusal.
	if user.Password != "" && !ValidPassword(user.Password) {
		c.refuse(path.Child("password"), PasswordRule)
	}
	if user.Username == c.org {
		c.refuse(path.Child("username"), "is the organization's name; users and organizations share one namespace")
	}
}

// FirstUser is the first account of a Quay. Its name and password are in the connection's Secret.
type FirstUser struct {
	// The user's e-mail address, which a Quay with FEATURE_MAILING requires. It is used only when the user is created.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one e-mail address, such as team@example.com ^|^\s*([^@\s]+@[^@\s]+)?\s*$`
	Email string `json:"email,omitempty"`
}
