package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// pairTwins finds the twins among the robots that have been read. known holds the robots' records, which name a twin that cannot be read.
func (o *observer) pairTwins(ctx context.Context, known map[string]api.RobotStatus) error {
	proofs := &batch{observer: o}
	for name, robot := range o.seen.Robots {
		if robot.MayBeTwin() && robot.Metadata == nil {
			readItem(proofs, item.Robot(name), o.client.GetRobot, name, func(detailed quayclient.Robot) { robot.Metadata = detailed.Metadata })
		}
	}
	if err := proofs.run(ctx); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(o.seen.Robots)) {
		account := o.seen.Robots[name]
		robot, _, _ := strings.Cut(account.Metadata[model.TwinField], " ")
		if have := o.seen.Robots[robot]; have != nil && o.seen.Twins[robot] == nil && model.Identity(have.Robot) == account.Metadata[model.TwinField] {
			o.seen.Pair(robot, account.Robot)
		} else if account.MayBeTwin() && o.seen.IsUnknown(item.Robot(name)) {
			o.doubtRobotsOf(account)
		}
	}
	for robot, record := range known {
		if fault := cmp.Or(o.seen.Fault(item.Robot(robot)), o.seen.Fault(item.Robot(record.Twin))); record.Twin != "" && o.seen.Twins[robot] == nil && fault != nil {
			// A revocation must reach it all the same.
			o.seen.Unknown[item.Robot(robot)] = fault
			o.seen.Pair(robot, quayclient.Robot{Name: record.Twin})
		}
	}
	for robot := range o.seen.Twins {
		// Only the list tells which of the two is in use.
		if fault := o.seen.Unknown[model.RobotList]; fault != nil {
			o.seen.Unknown[item.Scope(api.KindToken, robot)] = fault
		}
	}
	return nil
}

// pairNamedTwins is for an observation without the list of robots. It reads that only if a member or a grantee is named like a twin.
func (o *observer) pairNamedTwins(ctx context.Context) error {
	found := false
	o.seen.EachReference(o.org, func(_ item.Key, named item.Grantee) {
		found = found || named.Type == api.GranteeRobot && strings.Contains(named.Name, model.TwinSuffix)
	})
	if !found {
		return nil
	}
	if err := o.listRobots(ctx); err != nil {
		return err
	}
	return o.pairTwins(ctx, nil)
}

// doubtRobotsOf makes the robots unknown whose twin an unknown account may be.
func (o *observer) doubtRobotsOf(account *model.Robot) {
	for robot := range o.seen.Robots {
		if model.TwinDescription(robot) == account.Description {
			o.seen.Unknown[item.Robot(robot)] = o.seen.Fault(item.Robot(account.Name))
		}
	}
}

// twinGrants adds the reads that robots does not.
func (b *batch) twinGrants() {
	for robot, twin := range b.seen.Twins {
		if len(twin.Repositories) > 0 || b.seen.IsUnknown(model.RobotList) {
			list := model.GrantsOf(item.Grantee{Type: api.GranteeRobot, Name: robot})
			readItem(b, list, b.client.ListRobotPermissions, twin.Name, b.grantAll(item.Grantee{Type: api.GranteeRobot, Name: twin.Name}))
		}
	}
}

// keepMetadata takes it only from a reply about the very robot that was listed.
func (o *observer) keepMetadata(detailed quayclient.Robot) {
	if robot, twin := o.seen.Robots[detailed.Name], o.seen.Twins[detailed.Name]; robot != nil && (robot.Token == detailed.Token || twin != nil && twin.SpareToken == detailed.Token) {
		robot.Metadata = detailed.Metadata
	}
}
