package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// The kinds of change that concern QuayPullSecrets.
const (
	kindSharing api.ItemKind = "sharing of robot"
	kindCopy    api.ItemKind = "Secret of QuayPullSecret"
)

// servedPullSecrets lists the cluster's QuayPullSecrets that have been given a token.
func servedPullSecrets(ctx context.Context, cluster client.Reader) ([]*api.QuayPullSecret, error) {
	if cluster == nil {
		return nil, nil
	}
	served := func(pullSecret *api.QuayPullSecret) bool { return pullSecret.Status.DeliveredRobot != "" }
	return snapshot.Select(ctx, cluster, []client.ObjectList{&api.QuayPullSecretList{}}, served, client.Limit(snapshot.PageSize))
}

// planConsumers is for files that hold only QuayPullSecrets of an organization. Their author need not be able to read it, or its Quay.
func (p *previewer) planConsumers(ctx context.Context, given []*api.QuayPullSecret) {
	if len(given) == 0 {
		return
	}
	var live group
	failure := unreadable(errNoCluster)
	if p.Cluster != nil {
		_, failure = p.overlayLive(ctx, &live)
	}
	if failure != nil || live.org == nil {
		p.note("QuayOrganization %s was not read, so it is not known whether its robots are shared with these QuayPullSecrets; -f can add it", p.key)
		return
	}
	p.Organization = live.org.OrganizationName()
	owner := &snapshot.Snapshot{Name: p.key, Organization: live.org, Attachments: live.attachments, Inventory: inventory.Load(&live.org.Status)}
	for _, pullSecret := range given {
		if p.consent(ctx, owner, pullSecret).Answer != tenancy.Granted {
			p.fail(status.NotShared(pullSecret).About("%s", label(pullSecret)))
		}
	}
}

// recordCopies shows what becomes of the files' QuayPullSecrets and the cluster's, once a plan has been applied and approved.
func (p *previewer) recordCopies(ctx context.Context, seen observe.Observation, planned *plan.Plan, earlier group, owner string) {
	union := seen.Union
	after, org := *union.Snapshot, *union.Organization
	org.Spec.Mode, org.Status.Ownership = api.ModeApply, cmp.Or(org.Status.Ownership, api.OwnershipCreated)
	after.Organization, after.Inventory = &org, planned.Intent.Clone()
	after.Inventory.RestoredAt = metav1.Time{}
	for _, pullSecret := range p.recordAnswers(ctx, &after, planned, earlier) {
		if robot := pullSecret.RobotName(); union.Unproven(robot, seen.Observed, owner) {
			p.fail(union.ForeignRobot(robot).About("%s", label(pullSecret)))
		}
	}
}

// recordAnswers fails for the files' QuayPullSecrets that lack consent, and returns the others. It also shows the cluster's that lose it.
func (p *previewer) recordAnswers(ctx context.Context, owner *snapshot.Snapshot, planned *plan.Plan, earlier group) (granted []*api.QuayPullSecret) {
	given := p.current.groups[p.key].pullSecrets
	removes := func(changes []*action.Change, robot item.Key) bool {
		return slices.ContainsFunc(changes, func(change *action.Change) bool { return change.Key == robot && change.Verb == item.Remove })
	}
	consent := func(pullSecret *api.QuayPullSecret) tenancy.Consent {
		if robot := item.Robot(pullSecret.RobotName()); removes(planned.Changes, robot) || removes(planned.Waiting, robot) {
			return tenancy.Consent{Answer: tenancy.Refused}
		}
		return p.consent(ctx, owner, pullSecret)
	}
	for _, pullSecret := range given {
		if consent(pullSecret).Answer == tenancy.Granted {
			granted = append(granted, pullSecret)
		} else {
			p.fail(status.NotShared(pullSecret).About("%s", label(pullSecret)))
		}
	}
	// Most users may not list them in every namespace, which matters only where a robot has been shared.
	live, err := p.served()
	if err != nil && sharesAny(earlier) {
		p.note("the cluster's QuayPullSecrets were not read (%v), so those that lose their Secret are not shown", err)
	}
	for _, pullSecret := range live {
		if pullSecret.Organization() != p.key {
			continue
		}
		answer := consent(pullSecret)
		if answer.Answer == tenancy.Refused && !slices.ContainsFunc(given, sameResource(pullSecret)) {
			p.recordLostCopy(pullSecret, removes(planned.Waiting, item.Robot(pullSecret.RobotName())))
		}
		if answer.Rotates(owner.Organization) {
			p.recordRotation(pullSecret.RobotName())
		}
	}
	return granted
}

// recordRotation shows the one that follows the withdrawal of a robot's copies.
func (p *previewer) recordRotation(robot string) {
	rotation := Change{
		Action: item.Update, Kind: api.KindToken, Of: robot, Detail: "rotation ten minutes later, unless consent returns",
		Loss: item.LossCredential, Irreversible: item.LossCredential.Irreversible(),
	}
	if !slices.Contains(p.Changes, rotation) {
		p.Changes = append(p.Changes, rotation)
	}
}

// consent takes a namespace that cannot be read to be selected, and says so if that decides.
func (p *previewer) consent(ctx context.Context, owner *snapshot.Snapshot, pullSecret *api.QuayPullSecret) tenancy.Consent {
	s := *owner
	s.Labels, s.Skipped = map[string]map[string]string{}, map[snapshot.Reference]error{}
	maps.Copy(s.Labels, owner.Labels)
	maps.Copy(s.Skipped, owner.Skipped)
	_ = overlay{Reader: p.Cluster}.forgivingLoader().ReadLabels(ctx, &s, pullSecret.Namespace)
	consent, err := tenancy.ConsentTo(&s, pullSecret), s.Skipped[snapshot.Reference{Kind: snapshot.KindNamespace, Name: pullSecret.Namespace}]
	if err != nil && consent.Answer == tenancy.Granted && consent.Holder.GetNamespace() != pullSecret.Namespace {
		p.noteUnreadNamespace(pullSecret.Namespace, err)
	}
	return consent
}

func sameResource(a *api.QuayPullSecret) func(*api.QuayPullSecret) bool {
	return func(b *api.QuayPullSecret) bool { return a.Namespace == b.Namespace && a.Name == b.Name }
}

// recordDeletedPullSecrets shows the Secrets of those that only the previous files hold.
func (p *previewer) recordDeletedPullSecrets(before, now []*api.QuayPullSecret) {
	for _, pullSecret := range before {
		if !slices.ContainsFunc(now, sameResource(pullSecret)) {
			p.recordLostCopy(pullSecret, false)
		}
	}
}

func (p *previewer) recordLostCopy(pullSecret *api.QuayPullSecret, waits bool) {
	p.Changes = append(p.Changes, Change{
		Action: item.Remove, Kind: kindCopy, Name: client.ObjectKeyFromObject(pullSecret).String(),
		Detail: item.Robot(pullSecret.RobotName()).String(), Loss: item.LossAccess, Waits: waits,
	})
}

// recordSharing shows each changed shareWith, since it gives a token away or takes one back. given is what the files declare.
func (p *previewer) recordSharing(earlier, given group) {
	if earlier.org == nil {
		return
	}
	before, now := selectors(earlier), selectors(given)
	for _, robot := range slices.Sorted(maps.Keys(now)) {
		if was, is := cmp.Or(before[robot], sharedWithNone), now[robot]; was != is {
			p.Changes = append(p.Changes, Change{Action: item.Update, Kind: kindSharing, Name: robot, Detail: action.Transition(was, is)})
			if _, err := p.served(); (err != nil || p.Cluster == nil) && was != sharedWithNone && is != sharedWithAll && !cmp.Or(given.org, earlier.org).IsReference() {
				p.note("if a namespace loses its copy of robot %q, the operator rotates the token ten minutes later", robot)
			}
		}
	}
}

const sharedWithNone, sharedWithAll = "no namespace", "every namespace"

// selectors describes, for each robot of a group, whom it is shared with.
func selectors(g group) map[string]string {
	described := map[string]string{}
	describe := func(robot string, selector *metav1.LabelSelector) {
		switch {
		case selector == nil:
			described[robot] = sharedWithNone
		case len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
			described[robot] = sharedWithAll
		default:
			described[robot] = metav1.FormatLabelSelector(selector)
		}
	}
	for _, attachment := range g.attachments {
		if robot, is := attachment.(*api.QuayRobot); is {
			_, name := robot.Item()
			describe(name, robot.Spec.ShareWith)
		}
	}
	for _, robot := range cmp.Or(g.org, &api.QuayOrganization{}).Spec.QuayRobots {
		describe(api.ShortRobotName(robot.Name), robot.ShareWith)
	}
	return described
}

// sharesAny reports whether a group has a robot with shareWith.
func sharesAny(g group) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(selectors(g))), func(with string) bool { return with != sharedWithNone })
}
