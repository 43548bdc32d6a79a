package v1alpha1

import "k8s.io/apimachinery/pkg/util/validation/field"

// Application is an OAuth application.
// +kubebuilder:validation:XValidation:rule="!has(self.applicationUri) || !has(self.application_uri)",message="applicationUri and application_uri are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.redirectUri) || !has(self.redirect_uri)",message="redirectUri and redirect_uri are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.avatarEmail) || !has(self.avatar_email)",message="avatarEmail and avatar_email are one field: give one"
type Application struct {
	// The application's name; any text.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// Shown to users who are asked to authorize it.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Description *string `json:"description,omitempty"`

	// The application's home page.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ApplicationURI *string `json:"applicationUri,omitempty"`

	// The prefix of the URLs that Quay may redirect to. It is cleared when this is dropped.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	RedirectURI *string `json:"redirectUri,omitempty"`

	// The address whose avatar is shown.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	AvatarEmail *string `json:"avatarEmail,omitempty"`

	// Delivers clientId and clientSecret in a Secret in this resource's namespace.
	// +optional
	Secret *LocalReference `json:"secret,omitempty"`

	// The Ansible role's spelling of applicationUri.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	RoleApplicationURI *string `json:"application_uri,omitempty"`
	// The Ansible role's spelling of redirectUri.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	RoleRedirectURI *string `json:"redirect_uri,omitempty"`
	// The Ansible role's spelling of avatarEmail.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	RoleAvatarEmail *string `json:"avatar_email,omitempty"`
}

func (c *canonicalizer) application(app *Application, path *field.Path) {
	c.items++
	respell(&app.ApplicationURI, &app.RoleApplicationURI)
	respell(&app.RedirectURI, &app.RoleRedirectURI)
	respell(&app.AvatarEmail, &app.RoleAvatarEmail)
	if app.Secret != nil {
		c.unique("Secret", app.Secret.Name, path.Child("secret", "name"))
	}
}
