package export

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

var (
	// indivisibleFields go as a whole: what is left of one would be taken for all that Quay should hold.
	indivisibleFields = []string{"members", "federations", "prune", "quayPrune", "tags", "architectures", "repositories", "proxy", "sync"}
	// The items of a list whose name ends in one of indivisibleItems go as a whole: without one of its fields, an item would be another.
	indivisibleItems = []string{"perms", "notifications", "immutability"}
)

// fit takes out of a resource what Quay holds and the API's rules refuse, such as a name from before Quay's
// present rules. It lets the repositories be more than their list holds, since split deals with that.
func (e *exporter) fit(resource *api.QuayOrganization) error {
	var fitted []api.Repository
	for rest, more := resource.Spec.QuayRepositories, true; more; more = len(rest) > 0 {
		count := min(len(rest), maxListedRepositories)
		resource.Spec.QuayRepositories, rest = rest[:count], rest[count:]
		if err := e.fitPart(resource); err != nil {
			return err
		}
		fitted = append(fitted, resource.Spec.QuayRepositories...)
	}
	resource.Spec.QuayRepositories = fitted
	if _, faults := resource.Canonical(); len(faults) > 0 {
		return unfit(faults[0])
	}
	return nil
}

func unfit(fault *field.Error) error {
	return fmt.Errorf("not exported, because no resources can hold it: %s: %s", fault.Field, fault.Detail)
}

func (e *exporter) fitPart(resource *api.QuayOrganization) error {
	for {
		faults := schema.Check(resource)
		if len(faults) == 0 {
			_, faults = resource.Canonical()
		}
		if len(faults) == 0 {
			return nil
		}
		if err := e.cut(&resource.Spec.Contents, faults); err != nil {
			return err
		}
	}
}

// cut goes from the last path to the first, so that the positions in those still to come stay right.
func (e *exporter) cut(contents *api.Contents, faults field.ErrorList) error {
	slices.SortStableFunc(faults, func(a, b *field.Error) int { return slices.CompareFunc(unit(b), unit(a), compareSteps) })
	var notes, last []string
	for _, fault := range faults {
		path := unit(fault)
		if len(last) > 0 && len(path) >= len(last) && slices.Equal(path[:len(last)], last) {
			continue
		}
		// An export without any of its teams or robots would pass for a whole one.
		wholeList := len(path) == 1 && fault.Type == field.ErrorTypeTooMany && !slices.Contains(indivisibleFields, path[0])
		names, steps := remove(reflect.ValueOf(contents).Elem(), path)
		if steps == 0 || wholeList {
			return unfit(fault)
		}
		last = path[:steps]
		notes = append(notes, fmt.Sprintf("left out %s: %s: %s", strings.TrimPrefix(names, "."), fault.Field[strings.LastIndex(fault.Field, ".")+1:], fault.Detail))
	}
	slices.Reverse(notes)
	e.notes = append(e.notes, notes...)
	return nil
}

// unit returns the path, below spec, of the least that can go with a faulty field.
func unit(fault *field.Error) []string {
	path := strings.FieldsFunc(fault.Field, func(r rune) bool { return strings.ContainsRune(".[]", r) })[1:]
	for i, step := range path {
		if slices.Contains(indivisibleFields, step) {
			return path[:i+1]
		}
		if slices.ContainsFunc(indivisibleItems, func(ending string) bool { return strings.HasSuffix(strings.ToLower(step), ending) }) {
			return path[:min(i+2, len(path))]
		}
	}
	return path
}

func compareSteps(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b) // so that 10 follows 9
	}
	return strings.Compare(a, b)
}

// remove takes out what a path leads to or, if that is a required field, what holds it. It returns the path of
// what went, with names for positions, and its length: 0 if nothing could go.
func remove(value reflect.Value, path []string) (names string, steps int) {
	if value = reflect.Indirect(value); len(path) == 0 || !value.IsValid() {
		return "", 0
	}
	if value.Kind() == reflect.Slice {
		at, _ := strconv.Atoi(path[0])
		label := fmt.Sprintf("[%.80q]", itemName(value.Index(at)))
		if names, steps = remove(value.Index(at), path[1:]); steps == 0 {
			value.Set(reflect.AppendSlice(value.Slice(0, at), value.Slice(at+1, value.Len())))
		}
		return label + names, steps + 1
	}
	for _, member := range reflect.VisibleFields(value.Type()) {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name != path[0] {
			continue
		}
		child := value.FieldByIndex(member.Index)
		if names, steps = remove(child, path[1:]); steps == 0 {
			if required := options == ""; required || child.IsZero() {
				break
			}
			child.SetZero()
		}
		return "." + name + names, steps + 1
	}
	return "", 0
}

func itemName(item reflect.Value) string {
	for _, key := range []string{"Name", "Title", "TagPattern"} {
		if name := item.FieldByName(key); name.IsValid() {
			return name.String()
		}
	}
	return ""
}

// confirm has the planner confirm that a resource changes nothing.
func (e *exporter) confirm(resource *api.QuayOrganization) error {
	union := tenancy.Merge(&snapshot.Snapshot{Organization: resource})
	if union.Problem != nil {
		return union.Problem
	}
	for _, change := range plan.Build(plan.Input{Desired: union.Desired, Observed: e.observed}).Changes {
		if change.Key.Kind != api.KindMarker && change.Stage != action.StageTwins {
			return fmt.Errorf("not exported, because applying it would %s", change)
		}
	}
	return nil
}
