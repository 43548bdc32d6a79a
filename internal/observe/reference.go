package observe

import (
	"context"
	"fmt"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ForReference reads the robots that a resource in Reference mode lists. It only reads from Quay. known holds the records
// of an earlier read, which save asking again who created a robot.
func ForReference(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, known map[string]api.RobotStatus) (Reference, *problem.Problem) {
	ctx, began := WithAccount(ctx, declaredBy(union)), time.Now()
	observed, err := observeWith(ctx, conn, union.Desired.Name, func(o *observer) error { return o.forReference(ctx, union, claim, known) })
	if err != nil {
		return Reference{}, Explain(err, conn)
	}
	found := Reference{Outcome: referencedRobots(union, observed, known), Config: observed.Config, Began: began}
	marker, marked := ownership.MarkerIn(observed)
	found.Referred = api.Referred{Host: conn.Host, Owner: item.Digest(marker.Owner)}
	if marked && !claim.NamedBy(marker) {
		found.Contradicted = claim.Contradicted(observed)
	} else {
		found.Outcome.Ownership = claim.Held
	}
	return found, nil
}

// Reference is what Quay holds for a resource in Reference mode.
type Reference struct {
	// Outcome has the listed robots' tokens, their records and their problems. A record's Created stands for any operator.
	// Its Ownership is what the resource had before, unless another has taken over.
	Outcome  *action.Outcome
	Config   quayclient.Config
	Referred api.Referred
	// Contradicted is set if the resource once held the organization, and another has taken it over.
	Contradicted bool
	// Began is a time before the first read.
	Began time.Time
}

var (
	missingRobot = &problem.Problem{
		Reason: api.ReasonPartiallyApplied, Transient: true, Cause: "Quay has no such robot, and Reference mode creates none",
		Advice: "the operator waits for the organization's owner to create it",
	}
	hiddenToken = problem.Stall(api.ReasonForbidden, "Quay does not show its token to the operator's user").Advise("add the user to an admin team")
)

func (o *observer) forReference(ctx context.Context, union *tenancy.Union, claim ownership.Claim, known map[string]api.RobotStatus) error {
	if !o.seen.Exists {
		return &problem.Problem{
			Reason: api.ReasonOrganizationMissing, Transient: true, Cause: fmt.Sprintf("Quay has no organization %q, and Reference mode creates none", o.org),
			Advice: "the operator waits for its owner to create it; if that has happened, check quayOrgName and quayHost",
		}
	}
	if refusal := union.CheckReferenced(claim, o.seen); refusal != nil {
		return refusal
	}
	if err := o.listRobots(ctx); err != nil {
		return err
	}
	if err := o.pairTwins(ctx, nil); err != nil {
		return err
	}
	origins := &batch{observer: o}
	for _, listed := range union.Desired.QuayRobots {
		if have := o.seen.Robots[listed.Name]; have != nil && union.ReferencedOriginMatters() && union.WantsToken(listed) && !have.CreatedByAnOperator(known[listed.Name]) {
			readIfThere(origins, item.Robot(listed.Name), o.client.GetRobot, listed.Name, o.keepMetadata)
		}
	}
	return origins.run(ctx)
}

func referencedRobots(union *tenancy.Union, observed *model.Observed, known map[string]api.RobotStatus) *action.Outcome {
	outcome := &action.Outcome{Inventory: inventory.New(), Known: model.Known{Tokens: map[string]string{}}}
	for _, listed := range union.Desired.QuayRobots {
		var failure *problem.Problem
		switch have := observed.Robots[listed.Name]; {
		case have == nil, observed.IsStrayTwin(listed.Name):
			failure = missingRobot
		case have.Token == "":
			failure = hiddenToken
		default:
			record := api.RobotStatus{Name: listed.Name, TokenFingerprint: item.Digest(have.Token), Created: have.CreatedByAnOperator(known[listed.Name])}
			outcome.Tokens[listed.Name], outcome.Inventory.Tokens[listed.Name] = have.Token, observed.Twins[listed.Name].Describe(record)
			// A QuayPullSecret shows its own refusal.
			if listed.Secret != nil && !union.MayHandOut(record, have.Token) {
				failure = union.HandMadeRobot()
			}
		}
		if failure != nil && union.WantsToken(listed) {
			outcome.Problems = append(outcome.Problems, item.Problem{Key: item.Robot(listed.Name), Problem: failure})
		}
	}
	return outcome
}
