package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// NotificationMethod says how a notification is delivered.
// +kubebuilder:validation:Enum=webhook;slack;email;quay_notification
type NotificationMethod string

// The ways to deliver a notification.
const (
	NotifyWebhook NotificationMethod = "webhook"
	NotifySlack   NotificationMethod = "slack"
	NotifyEmail   NotificationMethod = "email"
	NotifyInQuay  NotificationMethod = "quay_notification"
)

// Notification has Quay report an event on a repository.
// +kubebuilder:validation:XValidation:rule="self.method.lowerAscii() in ['webhook','slack'] ? has(self.url) != has(self.urlSecretRef) : !has(self.url) && !has(self.urlSecretRef)",message="methods webhook and slack, and no others, take exactly one of url and urlSecretRef"
// +kubebuilder:validation:XValidation:rule="(self.method.lowerAscii() == 'email') == has(self.email)",message="method email, and no other, takes email"
// +kubebuilder:validation:XValidation:rule="(self.method.lowerAscii() == 'quay_notification') == has(self.target)",message="method quay_notification, and no other, takes target"
// +kubebuilder:validation:XValidation:rule="self.method.lowerAscii() == 'webhook' || !has(self.template)",message="only method webhook takes template"
// +kubebuilder:validation:XValidation:rule="(self.event.lowerAscii() == 'repo_image_expiry') == has(self.days)",message="event repo_image_expiry, and no other, takes days"
// +kubebuilder:validation:XValidation:rule="self.event.lowerAscii() == 'vulnerability_found' || !has(self.level)",message="only event vulnerability_found takes level"
// +kubebuilder:validation:XValidation:rule="self.event.lowerAscii().startsWith('build_') || !has(self.refRegex)",message="only build events take refRegex"
type Notification struct {
	// Identifies the notification: any other with this title on the repository is replaced.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Title string `json:"title"`

	// What to report.
	// +kubebuilder:validation:Enum=repo_push;repo_mirror_sync_started;repo_mirror_sync_success;repo_mirror_sync_failed;vulnerability_found;repo_image_expiry;build_queued;build_start;build_success;build_failure;build_cancelled
	Event string `json:"event"`

	// How to deliver it.
	Method NotificationMethod `json:"method"`

	// Where to post. Anyone who can read this resource can read it: prefer urlSecretRef.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`a URL that starts with https:// or http://, without spaces ^|^https?://\S+$`
	URL string `json:"url,omitempty"`

	// Where to read the URL.
	// +optional
	URLSecretRef *SecretKeyReference `json:"urlSecretRef,omitempty"`

	// A JSON template for a webhook's body.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Template string `json:"template,omitempty"`

	// The recipient, who must have confirmed the address for this repository in Quay.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one e-mail address, such as team@example.com ^|^[^@\s]+@[^@\s]+$`
	Email string `json:"email,omitempty"`

	// Who is notified inside Quay.
	// +optional
	Target *NotificationTarget `json:"target,omitempty"`

	// The least severe vulnerability to report.
	// +optional
	Level *Severity `json:"level,omitempty"`

	// How many days before an image expires to report it.
	// +optional
	Days Days `json:"days,omitempty"`

	// Limits a build event to the git refs that match.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	RefRegex string `json:"refRegex,omitempty"`
}

// QuotaNotification has Quay report that the organization's quota is nearly or wholly used.
// +kubebuilder:validation:XValidation:rule="self.method.lowerAscii() in ['webhook','slack'] ? has(self.url) != has(self.urlSecretRef) : !has(self.url) && !has(self.urlSecretRef)",message="methods webhook and slack, and no others, take exactly one of url and urlSecretRef"
// +kubebuilder:validation:XValidation:rule="self.method.lowerAscii() == 'email' || !has(self.email)",message="only method email takes email"
// +kubebuilder:validation:XValidation:rule="(self.method.lowerAscii() == 'quay_notification') == has(self.target)",message="method quay_notification, and no other, takes target"
// +kubebuilder:validation:XValidation:rule="self.method.lowerAscii() == 'webhook' || !has(self.template)",message="only method webhook takes template"
type QuotaNotification struct {
	// Identifies the notification: any other with this title on the organization is replaced.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Title string `json:"title"`

	// What to report: quota_warning at the quota's warningPercent, quota_error at its rejectPercent.
	// +kubebuilder:validation:Enum=quota_warning;quota_error
	Event string `json:"event"`

	// How to deliver it.
	Method NotificationMethod `json:"method"`

	// Where to post. Anyone who can read this resource can read it: prefer urlSecretRef.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`a URL that starts with https:// or http://, without spaces ^|^https?://\S+$`
	URL string `json:"url,omitempty"`

	// Where to read the URL.
	// +optional
	URLSecretRef *SecretKeyReference `json:"urlSecretRef,omitempty"`

	// A JSON template for a webhook's body.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Template string `json:"template,omitempty"`

	// Not needed: Quay stores it and ignores it. Mail goes to the organization's address, or else to its admins.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one e-mail address, such as team@example.com ^|^[^@\s]+@[^@\s]+$`
	Email string `json:"email,omitempty"`

	// Who is notified inside Quay.
	// +optional
	Target *NotificationTarget `json:"target,omitempty"`
}

// Notification returns it in the form of a repository's, which has the same fields and more.
func (n QuotaNotification) Notification() Notification {
	return Notification{
		Title: n.Title, Event: n.Event, Method: n.Method, URL: n.URL, URLSecretRef: n.URLSecretRef, Template: n.Template, Email: n.Email, Target: n.Target,
	}
}

// NotificationTarget is a recipient inside Quay.
type NotificationTarget struct {
	// The kind of recipient.
	// +kubebuilder:validation:Enum=user;team;org
	Kind string `json:"kind"`
	// Its name.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name or e-mail address, without spaces or commas ^|^([A-Za-z0-9._@'-]|[^\x00-\x7f])+$`
	Name string `json:"name"`
}

func (c *canonicalizer) notifications(notifications []Notification, path *field.Path) {
	for i, notification := range notifications {
		c.items++
		notifications[i].Event = strings.ToLower(notification.Event)
		c.number(int32(ptr.Deref(notification.Level, 0)), path.Index(i).Child("level"), "critical, high, medium, low, negligible or unknown, or 0 to 5 for these")
		c.number(int32(notification.Days), path.Index(i).Child("days"), "a number of days")
		c.target(notification.Target, path.Index(i))
	}
}

// target checks a team's or an organization's name. The schema lets more pass, for a directory's people.
func (c *canonicalizer) target(target *NotificationTarget, notification *field.Path) {
	if target == nil {
		return
	}
	if target.Kind = strings.ToLower(target.Kind); target.Kind != string(GranteeUser) {
		c.name(target.Name, notification.Child("target", "name"))
	}
}
