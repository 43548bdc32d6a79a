package plan

import (
	"strconv"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// CreateNotification adds a notification. Quay cannot change one, so Replaces is the id of one to delete first.
	CreateNotification struct {
		op
		Repository, Replaces string
		Notification         quayclient.Notification
	}
	// DeleteNotification deletes one.
	DeleteNotification struct {
		op
		Repository, ID string
	}
	// ResetNotification switches on one that Quay switched off.
	ResetNotification struct {
		op
		Repository, ID string
	}
)

// FailuresToSwitchOff is the number of failed deliveries after which Quay makes no more.
const FailuresToSwitchOff = 3

// NotificationKey identifies a repository's notification by its title.
func NotificationKey(repo, title string) Key { return Key{api.KindNotification, repo, title} }

func (p *planner) notifications(want *api.Repository, have *Repository) {
	byTitle := map[string][]quayclient.Notification{}
	for _, notification := range have.Notifications {
		byTitle[notification.Title] = append(byTitle[notification.Title], notification)
	}
	for _, declared := range want.Notifications {
		key := NotificationKey(want.Name, declared.Title)
		p.declare(key)
		if url, ok := p.writeOnly(key); ok {
			p.notification(key, NotificationOf(declared, url.Value), byTitle[declared.Title])
		}
	}
	for title, namesakes := range byTitle {
		if key := NotificationKey(want.Name, title); !p.declared[key] {
			p.leftover(Change{Key: key, Op: DeleteNotification{Repository: want.Name, ID: namesakes[0].ID}})
		}
	}
}

func (p *planner) notification(key Key, want quayclient.Notification, namesakes []quayclient.Notification) {
	var stale []string
	found := false
	for _, have := range namesakes {
		if want.ID, want.Failures = have.ID, have.Failures; found || have != want {
			stale = append(stale, have.ID)
			continue
		}
		if found = true; have.Failures >= FailuresToSwitchOff {
			p.change(Change{Verb: Update, Key: key, Detail: "switch on after failed deliveries", Op: ResetNotification{Repository: key.Of, ID: have.ID}, Stage: StageParts})
		}
	}
	if want.ID, want.Failures = "", 0; !found {
		create, verb := CreateNotification{Repository: key.Of, Notification: want}, Add
		if len(stale) > 0 {
			create.Replaces, stale, verb = stale[0], stale[1:], Update
		}
		p.change(Change{Verb: verb, Key: key, Detail: want.Event + " by " + want.Method, Op: create, Stage: StageParts, Needs: p.created(key.Item()), Routine: verb == Update})
	}
	for _, id := range stale {
		p.remove(Change{Key: key, Detail: "a second one with this title", Op: DeleteNotification{Repository: key.Of, ID: id}})
	}
}

// NotificationOf returns a declared notification as Quay holds it.
func NotificationOf(declared api.Notification, url string) quayclient.Notification {
	notification := quayclient.Notification{
		Title: declared.Title, Event: declared.Event, Method: string(declared.Method),
		Config:      quayclient.NotificationConfig{URL: url, Template: declared.Template, Email: declared.Email},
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
