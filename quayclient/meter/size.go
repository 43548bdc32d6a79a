package meter

import "reflect"

// EntryCost is the memory that one entry of a list takes beyond its text: decoded, in the observation and in the plan.
const EntryCost = 320

// Size is how much a decoded value holds.
type Size struct {
	// Entries counts those of all its lists and maps.
	Entries int64
	// Text is the bytes of all its strings.
	Text int64
}

// Cost is the memory that keeping the value takes.
func (s Size) Cost() int64 { return s.Entries*EntryCost + s.Text }

// SizeOf measures a value that has no cycle.
func SizeOf[T any](value T) (size Size) {
	size.add(reflect.ValueOf(value))
	return size
}

func (s *Size) add(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.String, kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		s.Text += int64(value.Len())
	case kind == reflect.Pointer:
		s.add(value.Elem())
	case kind == reflect.Struct:
		for i := range value.NumField() {
			s.add(value.Field(i))
		}
	case kind == reflect.Slice:
		s.Entries += int64(value.Len())
		for i := range value.Len() {
			s.add(value.Index(i))
		}
	case kind == reflect.Map:
		s.Entries += int64(value.Len())
		for entry := value.MapRange(); entry.Next(); {
			s.add(entry.Key())
			s.add(entry.Value())
		}
	}
}
