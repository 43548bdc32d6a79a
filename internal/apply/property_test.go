package apply_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func randomQuay(t *rapid.T) quaytest.Options {
	if rapid.Bool().Draw(t, "directory") {
		return specs.Directory()
	}
	return specs.Database()
}

func (w *world) editAtRandom(t *rapid.T) {
	for _, edit := range specs.RandomEdits(t, w.org.Name) {
		if edit.Apply(w.quay) == nil {
			t.Logf("by hand: %s", edit)
		}
	}
}

// step is one reconcile in a random history.
type step struct {
	run
	before, after facts
	declared      declaration
	// managed is what this spec or an earlier one declared, and has been in Quay ever since.
	managed facts
	// kept holds the robots that have lost their access, and are yet to be deleted.
	kept facts
}

// history runs a sequence of random specs, with hand edits between them.
func history(t *rapid.T, access api.UnmanagedAccess, check func(*world, step)) {
	options := randomQuay(t)
	w := newWorld(t, options)
	w.converge()
	managed := facts{}
	var org *api.QuayOrganization
	for range 3 {
		w.editAtRandom(t)
		if org == nil || rapid.IntRange(0, 3).Draw(t, "next spec") < 3 {
			org = specs.Random(t, "acme", options)
			org.Spec.UnmanagedAccess = access
		}
		s := step{before: factsOf(w.state()), declared: w.declaration(org), managed: managed}
		maps.Copy(managed, s.declared.facts)
		s.run = w.use(org).approveAll().reconcile()
		require.Nil(t, s.refusal)
		t.Logf("changes: %q\nproblems: %q\nwarnings: %q", s.changes(), s.problems(), s.warnings())
		s.after, s.kept = factsOf(w.state()), facts{}
		for _, robot := range w.org.Status.KeptRobots {
			s.kept[exists("robot/"+robot.Name)] = ""
		}

		s.requireDeclared(t)
		s.requireNothingLost(t)
		if len(s.outcome.Problems) == 0 {
			w.requireIdle()
		}
		check(w, s)
		w.now = w.now.AddDate(0, 0, rapid.SampledFrom([]int{0, 7}).Draw(t, "days"))
		maps.DeleteFunc(managed, func(f fact, _ string) bool { return !s.after.has(f) && !s.declared.has(f) })
	}
}

// excused reports whether the run named the item that a fact belongs to as one that it could not bring in line.
func (s step) excused(f fact) bool {
	concerns := func(key item.Key) bool {
		it := key.Root()
		name := string(it.Kind) + "/" + it.Name
		return name == f.of || exists(name) == f || f.of == "" && key.Of == "" && strings.HasPrefix(string(key.Kind), f.kind)
	}
	return slices.ContainsFunc(s.outcome.Problems, func(p item.Problem) bool { return concerns(p.Key) }) ||
		slices.ContainsFunc(s.outcome.Warnings, func(w item.Finding) bool {
			return concerns(w.Key) && w.Key.Kind != api.KindRobot || f == exists("robot/"+w.Key.Name)
		})
}

func (s step) requireDeclared(t *rapid.T) {
	for _, problem := range s.outcome.Problems {
		// Things made by hand, or kept for their tags, can stand in the way of an organization's mirror.
		mirror := problem.Key == item.Key{Kind: api.KindMirror} || problem.Cause == "waits for mirror"
		require.True(t, mirror || problem.Key.Kind == api.KindProxyCache && strings.Contains(problem.Cause, "immutable tags"), "%s", problem.Error())
	}
	for _, f := range s.declared.unmet(s.after) {
		require.True(t, s.excused(f), "%v is declared as %q, and is %q", f, s.declared.facts[f], s.after[f])
	}
	for f := range s.after {
		fromDirectory := f.kind == "member" && s.after.has(fact{kind: "sync", of: f.of}) && strings.HasPrefix(f.name, "user/")
		if s.declared.exact[fact{kind: f.kind, of: f.of}] && !s.declared.has(f) && !fromDirectory {
			require.True(t, s.excused(f), "%v is not in its exact list", f)
		}
	}
}

// requireNothingLost checks the tags and the operator's own access.
func (s step) requireNothingLost(t *rapid.T) {
	for f := range s.before {
		require.True(t, f.kind != "tag" || s.after.has(f), "%v is lost", f)
	}
	require.Empty(t, s.requests.Where(func(r quaytest.Request) bool { return r.Status == 403 }))
	for f := range s.after {
		if f.kind == "member" && f.name == "user/admin" && s.after[fact{kind: "setting", of: f.of, name: "role"}] == "admin" {
			return
		}
	}
	t.Fatal("the operator's user is in no admin team")
}

func (s step) wentWithParent(f fact) bool {
	gone := func(name string) bool {
		return s.kept.has(exists(name)) || s.before.has(exists(name)) && !s.after.has(exists(name))
	}
	if quota := (fact{kind: "quota"}); f.kind == "notification" && f.of == "" {
		return s.before.has(quota) && !s.after.has(quota)
	}
	return f.kind != "item" && (gone(f.of) || gone(f.name))
}

func TestUnderReportOnlyWhatTheSpecControlsIsTouched(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		history(t, api.UnmanagedReport, func(_ *world, s step) {
			for f, value := range s.before {
				now, stays := s.after[f]
				if stays && now == value || s.managed.has(f.subject()) || s.declared.exact[fact{kind: f.kind, of: f.of}] || s.wentWithParent(f) {
					continue
				}
				t.Fatalf("%v was made by hand as %q, and is now %q (exists: %t)", f, value, now, stays)
			}
		})
	})
}

func TestUnderRemoveNoUndeclaredAccessIsLeft(t *testing.T) {
	t.Parallel()
	rank := map[string]int{"read": 1, "write": 2, "admin": 3}
	rapid.Check(t, func(t *rapid.T) {
		history(t, api.UnmanagedRemove, func(w *world, s step) {
			byDefault := func(f fact) bool {
				for d := range s.declared.facts {
					if _, role, _ := strings.Cut(d.name, "/"); d.kind == "default role" && d.of == f.name && rank[role] >= rank[s.after[f]] {
						return true
					}
				}
				return false
			}
			for f, value := range s.after {
				switch {
				case !slices.Contains([]string{"item", "member", "grant", "default role"}, f.kind), s.declared.has(f):
				case f == exists("team/"+api.OwnersTeam), f == exists("team/"+api.MarkerTeam), f.name == "user/admin":
				case f.kind == "item" && (strings.HasPrefix(f.name, "repository/") || s.kept.has(f) || s.excused(f)):
				case f == exists(s.after[fact{kind: "mirror", of: "", name: "robot"}]):
				case f.kind == "member" && s.after.has(fact{kind: "sync", of: f.of}) && strings.HasPrefix(f.name, "user/"):
				case f.kind == "grant" && byDefault(f):
				case f.kind == "grant" && value == "admin" && !s.declared.has(exists(f.of)) && !strings.HasPrefix(f.name, "team/"):
				default:
					t.Fatalf("%v is left", f)
				}
			}
			require.Len(t, w.state().DefaultPermissions, len(w.org.Spec.QuayDefaultPerms), "no namesake is left")
		})
	})
}

func TestAnEmptySpecLeavesNothingButWhatQuayKeeps(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		options := randomQuay(t)
		w := newWorld(t, options)
		w.use(specs.Random(t, "acme", options)).converge()
		done := w.declare("{}").finishRemovals()
		for f := range factsOf(w.state()) {
			ours := f.name == "user/admin" || strings.HasPrefix(f.name, "team/") && f.kind == "item" &&
				(f.name == "team/"+api.OwnersTeam || f.name == "team/"+api.MarkerTeam || step{run: done}.excused(f))
			require.True(t, ours || f.kind == "setting", "%v is left", f)
		}
	})
}

// twins runs two random specs on two registries, the second of which gets each in another form.
func twins(t *rapid.T, reshape func(*world, *api.QuayOrganization)) {
	options := randomQuay(t)
	plain, reshaped := newWorld(t, options), newWorld(t, options)
	for range 2 {
		org := specs.Random(t, "acme", options)
		reshape(reshaped, org)
		first, second := plain.use(org).reconcile(), reshaped.reconcile()
		require.Equal(t, first.changes(), second.changes())
		require.Equal(t, first.problems(), second.problems())
		require.Equal(t, plain.state(), reshaped.state())
		require.Equal(t, plain.quay.Users(), reshaped.quay.Users())
	}
	// Going over to the other form changes nothing either.
	want := plain.reconcile().changes()
	reshape(plain, plain.org)
	require.Equal(t, want, plain.reconcile().changes())
}

func TestListOrderNeverMatters(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		twins(t, func(w *world, org *api.QuayOrganization) { w.use(specs.Shuffled(t, org)) })
	})
}

func TestAnItemInItsOwnResourceGivesTheSameQuay(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		twins(t, func(w *world, org *api.QuayOrganization) {
			rest, parts := specs.Split(w.use(org).org)
			for _, part := range parts {
				part.SetFinalizers([]string{api.Finalizer})
			}
			w.use(rest).deleteAttachments()
			leaving := slices.DeleteFunc(w.attachments, func(old api.Attachment) bool {
				return slices.ContainsFunc(parts, func(part api.Attachment) bool { return part.GetName() == old.GetName() })
			})
			w.attachments = slices.Concat(parts, leaving)
		})
	})
}

func TestAForeignMarkerMeansNoWrite(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		options := randomQuay(t)
		w := newWorld(t, options)
		w.use(specs.Random(t, "acme", options)).converge()
		foreign := ownership.Marker{Owner: "elsewhere/shop/acme", Adopted: rapid.Bool().Draw(t, "adopted"), Released: rapid.Bool().Draw(t, "released")}
		w.byHand(markAs(foreign)).editAtRandom(t)
		w.use(specs.Random(t, "acme", options))
		w.org.Spec.AdoptionPolicy, w.org.Spec.UnmanagedAccess, w.org.Spec.DeletionPolicy = api.AdoptionAdopt, api.UnmanagedRemove, api.DeletionDelete
		w.org.Status.Ownership = rapid.SampledFrom([]api.Ownership{api.OwnershipCreated, api.OwnershipCreating, api.OwnershipAdopted, ""}).Draw(t, "held")

		refused := w.reconcile()
		require.Equal(t, api.ReasonOwnedElsewhere, refused.refusal.Reason)
		require.Equal(t, []string{"GET " + orgPath}, refused.requests.Strings())
		deleted, problem := w.delete()
		require.False(t, deleted)
		require.Nil(t, problem)
		require.NoError(t, w.release())
		require.Empty(t, w.quay.Requests().Writes())
	})
}

func TestNoTagIsLostWithoutDelete(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		options := randomQuay(t)
		w := newWorld(t, options)
		w.use(specs.Random(t, "acme", options)).converge()
		w.editAtRandom(t)
		tagged := slices.ContainsFunc(slices.Collect(maps.Values(w.state().Repositories)), func(r quaytest.Repository) bool { return len(r.Tags) > 0 })

		deleted, problem := w.delete()
		if problem != nil && problem.Reason == api.ReasonApprovalRequired {
			require.Contains(t, problem.Cause, "made by hand")
			w.org.Annotations = map[string]string{api.ApproveAnnotation: regexp.MustCompile(`approve=(\w+)`).FindStringSubmatch(problem.Error())[1]}
			deleted, problem = w.delete()
		}
		require.Equal(t, !tagged, deleted)
		require.Equal(t, tagged, problem != nil && problem.Reason == api.ReasonHasImages)
		require.Equal(t, tagged, slices.Contains(w.quay.Organizations(), "acme"))
	})
}
