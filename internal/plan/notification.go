package plan

import (
	"context"
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// notifier is the parent of notifications, with the operations on them.
type notifier struct {
	name          string
	create        func(quayclient.Notification) action.Op
	delete, reset func(id string) action.Op
	// clearedBy is the item whose removal, in this plan, deletes all of the parent's notifications.
	clearedBy *item.Key
}

func repositoryNotifier(repo string) notifier {
	return notifier{
		name:   repo,
		create: func(n quayclient.Notification) action.Op { return action.Create((*quay).CreateNotification, repo, n) },
		delete: func(id string) action.Op { return action.Call2((*quay).DeleteNotification, repo, id) },
		reset:  func(id string) action.Op { return action.Call2((*quay).ResetNotification, repo, id) },
	}
}

func (p *planner) quotaNotifications() {
	if !p.available(item.Scope(api.KindNotification, ""), len(p.Desired.QuayQuotaNotifications) > 0) {
		return
	}
	organization := notifier{
		create: func(n quayclient.Notification) action.Op {
			return func(ctx context.Context, run *action.Run) error {
				return action.DropID(run.Quay.CreateOrganizationNotification(ctx, run.Org, n))
			}
		},
		delete: func(id string) action.Op { return action.Call1((*quay).DeleteOrganizationNotification, id) },
		reset:  func(id string) action.Op { return action.Call1((*quay).ResetOrganizationNotification, id) },
	}
	quota := item.Key{Kind: api.KindQuota}
	if slices.ContainsFunc(p.Changes, func(c *action.Change) bool { return c.Key == quota && c.Verb == item.Remove }) {
		organization.clearedBy = &quota
	}
	var want []api.Notification
	for _, declared := range p.Desired.QuayQuotaNotifications {
		want = append(want, declared.Notification())
	}
	p.notifications(organization, want, p.Observed.QuotaNotifications)
}

func (p *planner) notifications(parent notifier, want []api.Notification, have []quayclient.Notification) {
	byTitle := item.GroupBy(have, func(notification quayclient.Notification) string { return notification.Title })
	for _, declared := range want {
		key, namesakes := item.Notification(parent.name, declared.Title), byTitle[declared.Title]
		p.declare(key)
		address, ok := p.writeOnly(key)
		if address.Unknown && len(namesakes) > 0 {
			address.Value = namesakes[0].Config.URL
		}
		switch {
		case ok:
			p.notification(parent, item.DeclaredNotification(declared, address.Value), namesakes)
		case parent.clearedBy != nil && len(namesakes) > 0:
			// Its Secret cannot be read, which must not cost it: it comes back as Quay shows it now.
			p.notification(parent, namesakes[0], namesakes)
		}
	}
	for title, namesakes := range byTitle {
		if key := item.Notification(parent.name, title); !p.declared[key] {
			p.remove(proposal{Change: action.Change{Key: key}, on: removal.LeftSpec}, parent.delete(namesakes[0].ID))
		}
	}
}

// notification leaves exactly one with the title. Quay cannot change one, so it is replaced.
func (p *planner) notification(parent notifier, want quayclient.Notification, namesakes []quayclient.Notification) {
	key := item.Notification(parent.name, want.Title)
	adding := action.Change{Verb: item.Add, Key: key, Detail: want.Event + " by " + want.Method, Stage: action.StageChildren, Needs: p.created(key.Root())}
	if parent.clearedBy != nil && len(namesakes) > 0 {
		adding.Detail, adding.Routine = fmt.Sprintf("again, since Quay deletes it with the %s", parent.clearedBy), true
		namesakes = nil
	}
	if parent.clearedBy != nil {
		adding.Needs = append(adding.Needs, *parent.clearedBy)
	}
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
		op := parent.create(want)
		if kept.ID != "" {
			adding.Verb, adding.Routine = item.Update, true
			op = action.Replace(parent.delete(kept.ID), op, parent.create(kept))
		}
		p.change(adding, op)
	case kept.Failures >= item.FailuresToSwitchOff:
		p.change(action.Change{Verb: item.Update, Key: key, Detail: "switch on after failed deliveries", Stage: action.StageChildren}, parent.reset(kept.ID))
	}
	for _, have := range namesakes {
		if have.ID != kept.ID {
			p.remove(proposal{Change: action.Change{Key: key, Detail: "a second one with this title"}, on: removal.Unlisted}, parent.delete(have.ID))
		}
	}
}
