package quaytest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTitleLength = 255

var notificationEvents = []string{
	"repo_push", "repo_mirror_sync_started", "repo_mirror_sync_success", "repo_mirror_sync_failed", "vulnerability_found",
	"repo_image_expiry", "build_queued", "build_start", "build_success", "build_failure", "build_cancelled",
}

var (
	quotaEvents         = []string{"quota_error", "quota_warning"}
	notificationMethods = []string{"webhook", "slack", "flowdock", "hipchat", "email", "quay_notification"}
)

// jsonObject is an object that Quay keeps as it was sent.
type jsonObject map[string]json.RawMessage

func (o jsonObject) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text)
	return text
}

type notification struct {
	Title       *string    `json:"title"`
	Event       string     `json:"event"`
	Method      string     `json:"method"`
	Config      jsonObject `json:"config"`
	EventConfig jsonObject `json:"event_config"`
	Failures    int        `json:"number_of_failures"`
}

type notificationView struct {
	UUID string `json:"uuid"`
	notification
}

func viewNotification(it *item[notification]) notificationView {
	return notificationView{it.id, it.value}
}

// notifications are those of the path's repository or, if it names none, of its organization. A missing repository has none.
func (c *call) notifications() *items[notification] {
	switch {
	case c.params["repo"] == "":
		return &c.org.notifications
	case c.repo == nil:
		return &items[notification]{}
	default:
		return &c.repo.notifications
	}
}

func (c *call) notification() *item[notification] { return c.notifications().find(c.params["id"]) }

func (c *call) logNotification(ofRepository, ofOrganization string) {
	if c.repo != nil {
		c.log(ofRepository)
	} else {
		c.log(ofOrganization)
	}
}

func notificationRoutes() []route {
	const inRepo, inOrg = repoPath + "/notification/", orgPath + "/notifications"
	exists := func(c *call) *reply { return found(c.notification() != nil) }
	writable := func(c *call) *reply {
		if c.notification() == nil {
			return invalid("No repository notification found for: %s, %s, %s", c.org.name, c.params["repo"], c.params["id"])
		}
		return nil
	}
	return append(behind(featureQuotaNotices,
		on(get, inOrg, orgAdmin, listNotifications),
		on(post, inOrg, orgAdmin, createOrganizationNotification),
		on(get, inOrg+"/{id}", all(orgAdmin, exists), getNotification),
		on(post, inOrg+"/{id}", all(orgAdmin, exists), resetNotification),
		on(del, inOrg+"/{id}", all(orgAdmin, exists), deleteNotification),
	),
		on(get, inRepo, repoAdmin, listNotifications),
		onJSON(post, inRepo, repoAdmin, createRepositoryNotification),
		on(get, inRepo+"{id}", all(repoAdmin, exists), getNotification),
		on(post, inRepo+"{id}", all(repoAdmin, writable), resetNotification),
		on(del, inRepo+"{id}", all(repoAdmin, writable), deleteNotification),
	)
}

func listNotifications(c *call) *reply {
	return ok(keyed("notifications", each(*c.notifications(), viewNotification)))
}

func getNotification(c *call) *reply { return ok(viewNotification(c.notification())) }

func resetNotification(c *call) *reply {
	c.notification().value.Failures = 0
	c.logNotification("reset_repo_notification", "reset_namespace_notification")
	return noContent()
}

func deleteNotification(c *call) *reply {
	c.notifications().remove(c.params["id"])
	c.logNotification("delete_repo_notification", "delete_namespace_notification")
	return noContent()
}

type notificationRequest struct {
	Event       string     `json:"event" required:"true"`
	Method      string     `json:"method" required:"true"`
	Config      jsonObject `json:"config" required:"true"`
	EventConfig jsonObject `json:"eventConfig" required:"true"`
	Title       *string    `json:"title"`
}

func createRepositoryNotification(c *call, in notificationRequest) *reply {
	if refusal := c.refuseDelivery(in.Method, in.Config); refusal != nil {
		return refusal
	}
	if c.repo == nil || !slices.Contains(notificationEvents, in.Event) {
		return crash()
	}
	return c.addNotification(in)
}

// createOrganizationNotification reads the body itself, because here Quay checks permissions first.
func createOrganizationNotification(c *call) *reply {
	var in notificationRequest
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	switch {
	case !slices.Contains(quotaEvents, in.Event):
		return invalid("Invalid event '%s'. Must be one of: %s", in.Event, strings.Join(quotaEvents, ", "))
	case !slices.Contains(notificationMethods, in.Method):
		return invalid("Unknown notification method '%s'", in.Method)
	case in.Method != "email": // Mail goes to the organization's own address, so Quay checks none.
		if refusal := c.refuseDelivery(in.Method, in.Config); refusal != nil {
			return refusal
		}
	}
	return c.addNotification(in)
}

func (c *call) addNotification(in notificationRequest) *reply {
	if utf8.RuneCountInString(valueOr(in.Title, "")) > maxTitleLength {
		return crash()
	}
	n := notification{Title: in.Title, Event: in.Event, Method: in.Method, Config: in.Config, EventConfig: in.EventConfig}
	c.logNotification("add_repo_notification", "create_namespace_notification")
	return created(viewNotification(c.notifications().add(c.uuid(), n)))
}

func (c *call) refuseDelivery(method string, config jsonObject) *reply {
	need := func(key, complaint string) *reply {
		if config.text(key) == "" {
			return invalid("%s", complaint)
		}
		return nil
	}
	switch method {
	case "webhook":
		if target := config.text("url"); target != "" && !validWebhook(target) {
			return invalid("Invalid webhook URL")
		}
		return need("url", "Missing webhook URL")
	case "slack":
		return need("url", "Missing Slack Callback URL")
	case "flowdock":
		return need("flow_api_token", "Missing Flowdock API Token")
	case "hipchat":
		return cmp.Or(need("notification_token", "Missing Hipchat Room Notification Token"), need("room_id", "Missing Hipchat Room ID"))
	case "email":
		if c.repo != nil && slices.Contains(c.repo.confirmedEmails, config.text("email")) {
			return nil
		}
		return cmp.Or(need("email", "Missing e-mail address"),
			invalid("The specified e-mail address is not authorized to receive notifications for this repository"))
	case "quay_notification":
		var target jsonObject
		_ = json.Unmarshal(config["target"], &target)
		return c.refuseRecipient(target.text("kind"), target.text("name"))
	default:
		return crash()
	}
}

func validWebhook(target string) bool {
	parsed, err := url.Parse(target)
	return err == nil && isWebURL(target) && !slices.Contains([]string{"", "localhost", "127.0.0.1"}, parsed.Hostname())
}

func (c *call) refuseRecipient(kind, name string) *reply {
	switch {
	case kind == "":
		return invalid("Missing target")
	case kind == kindUser && c.users[name] == nil:
		return invalid("Unknown user %s", name)
	case kind == kindTeam && c.org.teams[name] == nil:
		return invalid("Unknown team %s", name)
	case kind == "org" && c.orgs[name] == nil:
		return invalid("Unknown organization %s", name)
	case kind == "org" && name != c.org.name:
		return crash()
	}
	return nil
}
