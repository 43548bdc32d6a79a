package quayclient

import (
	"context"
	"encoding/json"
	"strconv"
)

const (
	notificationsRoute    = repoRoute + "/notification/"
	orgNotificationsRoute = orgRoute + "/notifications"
)

// Notification tells somebody about the events of a repository or of an organization. It cannot change, and
// nothing in it is unique.
type Notification struct {
	// ID is chosen by Quay.
	ID    string
	Title string
	// Event is a name such as "repo_push" or "vulnerability_found". An organization has only
	// "quota_warning" and "quota_error".
	Event string
	// Method is "webhook", "slack", "email", "quay_notification", "flowdock" or "hipchat".
	Method      string
	Config      NotificationConfig
	EventConfig NotificationEventConfig
	// Failures counts failed deliveries. At three, Quay stops delivering until it is reset.
	Failures int
}

// NotificationConfig says where a notification goes. It holds secrets: compare it, but do not log it.
type NotificationConfig struct {
	// URL is for "webhook" and "slack".
	URL string `json:"url,omitempty"`
	// Template is the JSON body of a "webhook".
	Template string `json:"template,omitempty"`
	// Email is for "email". Its holder must have confirmed it for the repository. For an organization Quay
	// stores it unused, and writes to the organization's address, or else to its admins.
	Email string `json:"email,omitempty"`
	// Target is for "quay_notification".
	Target NotificationTarget `json:"target,omitzero"`
	// FlowAPIToken is for "flowdock".
	FlowAPIToken string `json:"flow_api_token,omitempty"`
}

// NotificationTarget is a recipient inside Quay.
type NotificationTarget struct {
	// Kind is "user", "team" or "org".
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// NotificationEventConfig narrows an event.
type NotificationEventConfig struct {
	// Level is the least severe vulnerability to report, from "0" (critical) to "5" (unknown).
	Level string
	// Days is how long before an image expires to report it.
	Days int
	// RefRegex chooses the git refs whose builds are reported.
	RefRegex string
}

// notificationReply is loose because Quay stores both configs as they were sent, by anybody.
type notificationReply struct {
	UUID        string      `json:"uuid"`
	Title       string      `json:"title"`
	Event       string      `json:"event"`
	Method      string      `json:"method"`
	Config      looseObject `json:"config"`
	EventConfig looseObject `json:"event_config"`
	Failures    int         `json:"number_of_failures"`
}

func (r notificationReply) complete() bool { return r.UUID != "" && r.Event != "" && r.Method != "" }

func (r notificationReply) notification() Notification {
	var target NotificationTarget
	_ = json.Unmarshal([]byte(r.Config["target"]), &target) // Absent or malformed, it names nobody.
	days, _ := strconv.Atoi(string(r.EventConfig["days"]))
	return Notification{
		ID: r.UUID, Title: r.Title, Event: r.Event, Method: r.Method, Failures: r.Failures,
		Config: NotificationConfig{
			URL: string(r.Config["url"]), Template: string(r.Config["template"]), Email: string(r.Config["email"]), Target: target,
			FlowAPIToken: string(r.Config["flow_api_token"]),
		},
		EventConfig: NotificationEventConfig{Level: string(r.EventConfig["level"]), Days: days, RefRegex: string(r.EventConfig["ref-regex"])},
	}
}

type eventConfigBody struct {
	Level    json.Number `json:"level,omitempty"`
	Days     int         `json:"days,omitempty"`
	RefRegex string      `json:"ref-regex,omitempty"`
}

// ListNotifications lists a repository's notifications. A missing repository has none.
func (c *Client) ListNotifications(ctx context.Context, org, repo string) ([]Notification, error) {
	return c.listNotifications(ctx, get(notificationsRoute, org, repo))
}

func (c *Client) listNotifications(ctx context.Context, r request) ([]Notification, error) {
	got, err := fetchList[notificationReply](ctx, c, r, "notifications")
	return convert(got, notificationReply.notification), err
}

// CreateNotification adds a notification and returns its ID. A repeat makes a duplicate.
func (c *Client) CreateNotification(ctx context.Context, org, repo string, n Notification) (string, error) {
	return c.createNotification(ctx, post(notificationsRoute, org, repo), n)
}

func (c *Client) createNotification(ctx context.Context, r request, n Notification) (string, error) {
	body := struct {
		Title       string             `json:"title,omitempty"`
		Event       string             `json:"event"`
		Method      string             `json:"method"`
		Config      NotificationConfig `json:"config"`
		EventConfig eventConfigBody    `json:"eventConfig"`
	}{n.Title, n.Event, n.Method, n.Config, eventConfigBody{json.Number(n.EventConfig.Level), n.EventConfig.Days, n.EventConfig.RefRegex}}
	r = r.withBody(body, n.Config.URL, n.Config.Template, n.Config.FlowAPIToken)
	got, err := fetch[notificationReply](ctx, c, r)
	return got.UUID, err
}

// DeleteNotification deletes a notification.
func (c *Client) DeleteNotification(ctx context.Context, org, repo, id string) error {
	return c.write(ctx, del(notificationsRoute+"{id}", org, repo, id))
}

// ResetNotification sets a notification's failures back to zero, so that Quay delivers it again.
func (c *Client) ResetNotification(ctx context.Context, org, repo, id string) error {
	return c.write(ctx, post(notificationsRoute+"{id}", org, repo, id))
}

// ListOrganizationNotifications lists the notifications about an organization's quota. Like the other calls
// on them, it needs Quay 3.18 and FEATURE_QUOTA_NOTIFICATIONS.
func (c *Client) ListOrganizationNotifications(ctx context.Context, org string) ([]Notification, error) {
	return c.listNotifications(ctx, get(orgNotificationsRoute, org))
}

// CreateOrganizationNotification adds a notification and returns its ID. A repeat makes a duplicate. The
// organization needs no quota yet, but DeleteQuota deletes all of its notifications.
func (c *Client) CreateOrganizationNotification(ctx context.Context, org string, n Notification) (string, error) {
	return c.createNotification(ctx, post(orgNotificationsRoute, org), n)
}

// DeleteOrganizationNotification deletes an organization's notification.
func (c *Client) DeleteOrganizationNotification(ctx context.Context, org, id string) error {
	return c.write(ctx, del(orgNotificationsRoute+"/{id}", org, id))
}

// ResetOrganizationNotification sets the failures of an organization's notification back to zero.
func (c *Client) ResetOrganizationNotification(ctx context.Context, org, id string) error {
	return c.write(ctx, post(orgNotificationsRoute+"/{id}", org, id))
}
