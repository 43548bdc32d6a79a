package quiet

import (
	"context"

	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// maxAwaitedProbes bounds what a large group's absentees cost each resync. The rest have their turn in the next.
const maxAwaitedProbes = 20

// probesOfAwaited covers a member's first sign-in, of which the organization's log shows nothing.
func probesOfAwaited(seen observe.Observation) (probes []probe) {
	names, authentication, turn := seen.Awaited(), seen.Observed.Config.AuthenticationType, 0
	for range min(len(names), maxAwaitedProbes) {
		probes = append(probes, func(ctx context.Context, client *quayclient.Client, _ string) bool {
			turn++
			appeared, err := observe.Appeared(ctx, client, authentication, names[turn%len(names)])
			return err == nil && !appeared
		})
	}
	return probes
}
