package removal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

func TestHowLongRobotsAreKeptAfterAnEdit(t *testing.T) {
	for name, c := range map[string]struct{ inForce, written, want api.Duration }{
		"the default":                      {want: "7d"},
		"a first value applies at once":    {written: "0", want: "0"},
		"so does a longer one":             {inForce: "1d", written: "30d", want: "30d"},
		"so does the default, if longer":   {inForce: "1h", want: "7d"},
		"a shorter one does not":           {inForce: "30d", written: "30", want: "30d"},
		"nor does the default, if shorter": {inForce: "30d", want: "30d"},
	} {
		in := given(t)
		in.managed.Safeguards.KeepRobotsFor, in.desired.Safeguards.KeepRobotsFor = c.inForce, c.written
		assert.Equal(t, c.want, removal.KeepRobotsFor(in.desired, in.managed), name)
	}
}

func TestWhichSafeguardsAreLooser(t *testing.T) {
	five, six := api.Safeguards{MaxRemovals: new(api.Count(5))}, api.Safeguards{MaxRemovals: new(api.Count(6))}
	for name, c := range map[string]struct {
		next, earlier api.Safeguards
		want          bool
	}{
		"the same":                {five, five, false},
		"a lower limit":           {five, six, false},
		"a first limit":           {five, api.Safeguards{}, false},
		"a higher limit":          {six, five, true},
		"no limit":                {api.Safeguards{}, five, true},
		"less than the default":   {api.Safeguards{KeepRobotsFor: "6d"}, api.Safeguards{}, true},
		"the default written out": {api.Safeguards{}, api.Safeguards{KeepRobotsFor: "1w"}, false},
	} {
		assert.Equal(t, c.want, removal.Looser(c.next, c.earlier), name)
	}
}

func TestEachWaitThatTimeEndsHasADeadline(t *testing.T) {
	in := given(t, keptUntil(noon.Add(week)))
	in.managed.Safeguards.QuietSince, in.managed.Safeguards.FewSince, in.managed.RestoredAt = metav1.NewTime(noon), metav1.NewTime(noon), metav1.NewTime(noon.Add(time.Minute))
	assert.ElementsMatch(t, []time.Time{noon.Add(30 * time.Second), noon.Add(10 * time.Minute), noon.Add(11 * time.Minute), noon.Add(week)}, removal.Deadlines(in.managed))
}
