package plan

import (
	"net/url"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// FailuresToSwitchOff is the number of failed deliveries after which Quay makes no more.
const FailuresToSwitchOff = 3

// NotificationKey identifies a repository's notification by its title.
func NotificationKey(repo, title string) Key { return Key{api.KindNotification, repo, title} }

func declaredNotifications(repo *api.Repository, add func(Declared)) {
	for _, notification := range repo.Notifications {
		target := ptr.Deref(notification.Target, api.NotificationTarget{})
		add(Declared{
			NotificationKey(repo.Name, notification.Title), Grantee{api.GranteeType(target.Kind), target.Name},
			ValueSource{notification.URL, ptr.Deref(notification.URLSecretRef, api.SecretKeyReference{}), isWebURL, "must be an http:// or https:// URL"},
		})
	}
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

func (p *planner) notifications(repo string, want []api.Notification, have []quayclient.Notification) {
	byTitle := GroupBy(have, func(notification quayclient.Notification) string { return notification.Title })
	for _, declared := range want {
		key, namesakes := NotificationKey(repo, declared.Title), byTitle[declared.Title]
		p.declare(key)
		address, ok := p.writeOnly(key)
		if address.Unknown && len(namesakes) > 0 {
			address.Value = namesakes[0].Config.URL
		}
		if ok {
			p.notification(key, NotificationOf(declared, address.Value), namesakes)
		}
	}
	for title, namesakes := range byTitle {
		if key := NotificationKey(repo, title); !p.declared[key] {
			p.remove(removal{Change: Change{Key: key}, on: leftSpec}, deleteNotification(repo, namesakes[0].ID))
		}
	}
}

// notification leaves exactly one with the title. Quay cannot change one, so it is replaced.
func (p *planner) notification(key Key, want quayclient.Notification, namesakes []quayclient.Notification) {
	at := slices.IndexFunc(namesakes, func(have quayclient.Notification) bool {
		have.ID, have.Failures = "", 0
		return have == want
	})
	var kept quayclient.Notification
	if len(namesakes) > 0 {
		kept = namesakes[max(at, 0)]
	}
	switch {
	case at < 0:
		change := Change{Verb: Add, Key: key, Detail: want.Event + " by " + want.Method, Stage: StageChildren, Needs: p.created(key.Root())}
		if kept.ID != "" {
			change.Verb, change.Routine = Update, true
		}
		p.change(change, replace(kept.ID != "", deleteNotification(key.Of, kept.ID), create((*quay).CreateNotification, key.Of, want)))
	case kept.Failures >= FailuresToSwitchOff:
		p.change(Change{Verb: Update, Key: key, Detail: "switch on after failed deliveries", Stage: StageChildren}, call2((*quay).ResetNotification, key.Of, kept.ID))
	}
	for _, have := range namesakes {
		if have.ID != kept.ID {
			p.remove(removal{Change: Change{Key: key, Detail: "a second one with this title"}, on: unlisted}, deleteNotification(key.Of, have.ID))
		}
	}
}

func deleteNotification(repo, id string) Op {
	return call2((*quay).DeleteNotification, repo, id)
}

// NotificationOf returns a declared notification as Quay holds it.
func NotificationOf(declared api.Notification, address string) quayclient.Notification {
	notification := quayclient.Notification{
		Title: declared.Title, Event: declared.Event, Method: string(declared.Method),
		Config:      quayclient.NotificationConfig{URL: address, Template: declared.Template, Email: declared.Email},
		EventConfig: quayclient.NotificationEventConfig{Days: int(declared.Days), RefRegex: declared.RefRegex},
	}
	if declared.Target != nil {
		notification.Config.Target = quayclient.NotificationTarget(*declared.Target)
	}
	if declared.Level != nil {
		notification.EventConfig.Level = strconv.Itoa(int(*declared.Level))
	}
	return notification
}
