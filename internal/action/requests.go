package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Mark returns the operation that writes a marker.
func Mark(marker ownership.Marker) Op {
	return Call3((*quayclient.Client).PutTeam, api.MarkerTeam, string(api.TeamMember), new(marker.String()))
}

// MirrorIs records the sync status that a request has led to.
func MirrorIs(repo, syncStatus string) Op {
	return Note(func(o *Outcome) { o.Mirrors[repo] = syncStatus })
}

// TryPrunePolicy creates a policy and reads it back, since Quay before 3.13 drops a pattern without a word.
// It deletes the policy again unless it is seen to be right, and is to be kept.
func (r *Run) TryPrunePolicy(ctx context.Context, repo string, policy quayclient.PrunePolicy, keep bool) (err error) {
	if policy.ID, err = r.Quay.CreatePrunePolicy(ctx, r.Org, repo, policy); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	var stored []quayclient.PrunePolicy
	// A replica of Quay's database may take a moment to show it.
	err = wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: time.Second, Factor: 2, Steps: 5}, func(ctx context.Context) (bool, error) {
		listed, err := r.Quay.ListPrunePolicies(ctx, r.Org, repo)
		stored = slices.DeleteFunc(listed, func(have quayclient.PrunePolicy) bool { return have.ID != policy.ID })
		return len(stored) > 0, err
	})
	switch {
	case wait.Interrupted(err):
		err = problem.Retry("Quay does not list the policy that was just created; the operator tries again")
	case err != nil:
	case stored[0] != policy:
		err = Futile{ReadsBackDifferently(", so it was deleted again. A tagPattern needs Quay " + item.FeaturePrune.Since + " or later")}
	case keep:
		return nil
	}
	return cmp.Or(r.Quay.DeletePrunePolicy(ctx, r.Org, repo, policy.ID), err)
}

// SetQuotaLimit creates a limit whose ID is 0. A quotaID of 0 means the quota that was just created, whose reply has no id.
func SetQuotaLimit(quotaID int64, limit quayclient.QuotaLimit) Op {
	return func(ctx context.Context, run *Run) error {
		switch {
		case limit.ID != 0:
			return run.Quay.UpdateQuotaLimit(ctx, run.Org, quotaID, limit)
		case quotaID != 0:
			return run.Quay.CreateQuotaLimit(ctx, run.Org, quotaID, limit)
		}
		quota, err := run.Quay.GetQuota(ctx, run.Org)
		if err != nil {
			return err
		} else if quota == nil {
			return problem.Retry("Quay does not list the quota that was just created; the operator reads it again")
		}
		err = run.Quay.CreateQuotaLimit(ctx, run.Org, quota.ID, limit)
		// Whoever could create the quota is a superuser, so this is a Quay that hides its version.
		if errors.Is(err, quayclient.ErrForbidden) {
			return item.QuotaLimitsUnsupported
		}
		return err
	}
}

// ExplainGroup says what to write when LDAP finds no group, since Quay gives one answer for every cause.
func ExplainGroup(sync Op, verb item.Verb, team, groupDN string) Op {
	return func(ctx context.Context, run *Run) error {
		err := sync(ctx, run)
		if !errors.Is(err, quayclient.ErrUnknownGroup) {
			return err
		}
		// The base DN only improves the advice, so failing to read it changes nothing else.
		members, _ := run.Quay.GetTeamMembers(ctx, run.Org, team)
		refusal := problem.Stall(api.ReasonPartiallyApplied, "Quay refused to %s it (%v)", verb, err).Advise(groupAdvice(groupDN, members.BaseDN))
		if _, futile := errors.AsType[Futile](err); futile {
			return Futile{refusal}
		}
		return refusal
	}
}

func groupAdvice(groupDN, baseDN string) problem.Advice {
	if baseDN == "" {
		return "Quay wants groupDN relative to the base DN, and a group that has members"
	}
	parts, base := strings.Split(groupDN, ","), strings.Split(baseDN, ",")
	relative := len(parts) - len(base)
	if relative > 0 && slices.EqualFunc(parts[relative:], base, func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }) {
		return problem.Advice(fmt.Sprintf("Quay wants groupDN relative to the base DN %q, so write %q", baseDN, strings.Join(parts[:relative], ",")))
	}
	return problem.Advice(fmt.Sprintf("Quay wants groupDN relative to the base DN %.255q, and a group that has members", baseDN))
}

// InvitationPending is the warning about a member who has yet to accept.
const InvitationPending = "invited, and has not accepted yet"

// UnmailedAdvice is for an invitation that Quay has answered with a failure.
const UnmailedAdvice = "check Quay's mail settings; to have it sent again, withdraw the invitation in Quay"

// AddMember notes a failure, because Quay stores an invitation before it mails it, and later shows no difference.
func AddMember(member item.Key, observed *model.Observed) Op {
	mayInvite := observed.Invites() && observed.Config.Features["REQUIRE_TEAM_INVITE"] && !api.IsRobot(member.Name)
	return func(ctx context.Context, run *Run) error {
		var invited bool
		err := each(run.accountsOf(member.Name), func(account string) (err error) {
			invited, err = run.Quay.AddTeamMember(ctx, run.Org, member.Of, account)
			return err
		})
		switch {
		case invited:
			run.Update(func(o *Outcome) {
				o.Warnings = append(o.Warnings, item.Finding{Key: member, Detail: InvitationPending})
			})
		case mayInvite && (errors.Is(err, quayclient.ErrMailFailed) || errors.Is(err, quayclient.ErrUnavailable) && quayclient.CauseOf(err) == ""):
			run.Update(func(o *Outcome) { o.Inventory.Edit(member, func(r *inventory.Record) { r.Unmailed = true }) })
			return problem.Retry("Quay failed (%v); if it has stored an invitation, the mail may not have gone out", err).Advise(UnmailedAdvice)
		}
		return err
	}
}

// SetGrant gives a user, team or robot a role on a repository.
func SetGrant(repo string, grantee item.Grantee, role api.Role) Op {
	return func(ctx context.Context, run *Run) error {
		if grantee.Type == api.GranteeTeam {
			return run.Quay.SetTeamPermission(ctx, run.Org, repo, grantee.Name, string(role))
		}
		return each(run.accountsOf(grantee.QuayName(run.Org)), func(account string) error {
			return run.Quay.SetUserPermission(ctx, run.Org, repo, account, string(role))
		})
	}
}

// DeleteGrant takes that role away.
func DeleteGrant(repo string, grantee item.Grantee) Op {
	return func(ctx context.Context, run *Run) error {
		if grantee.Type == api.GranteeTeam {
			return run.Quay.DeleteTeamPermission(ctx, run.Org, repo, grantee.Name)
		}
		return each(run.accountsOf(grantee.QuayName(run.Org)), func(account string) error {
			return unlessGone(run.Quay.DeleteUserPermission(ctx, run.Org, repo, account))
		})
	}
}

// RemoveMember withdraws the invitations first, since Quay does.
func RemoveMember(member item.Key, membership model.Membership) Op {
	requests := membership.Invitations
	if membership.Joined {
		requests++
	}
	// A twin is in the marker's team to show that it is in use.
	if !api.IsRobot(member.Name) || member.Of == api.MarkerTeam {
		return Repeat(requests, Call2((*quayclient.Client).RemoveTeamMember, member.Of, member.Name))
	}
	return func(ctx context.Context, run *Run) error {
		return each(run.accountsOf(member.Name), func(account string) error {
			return unlessGone(run.Quay.RemoveTeamMember(ctx, run.Org, member.Of, account))
		})
	}
}

// CreateApplication notes the client id, which alone tells the application from its namesakes.
func CreateApplication(app quayclient.Application) Op {
	return func(ctx context.Context, run *Run) error {
		created, err := run.Quay.CreateApplication(ctx, run.Org, app)
		if err == nil {
			run.Update(func(o *Outcome) {
				o.Applications[app.Name] = created
				o.Inventory.Edit(item.Application(app.Name), func(r *inventory.Record) { r.ClientID = created.ClientID })
			})
		}
		return err
	}
}

// UpdateUser changes an account, which belongs to no organization.
func UpdateUser(name string, update quayclient.UserUpdate) Op {
	return func(ctx context.Context, run *Run) error { return run.Quay.UpdateUser(ctx, name, update) }
}
