package meter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

func TestSizeOfCountsEntriesAndTextAtAnyDepth(t *testing.T) {
	type item struct {
		name   string
		raw    []byte
		labels map[string]string
		next   *item
	}
	value := []item{{name: "ab", raw: []byte("cde"), next: &item{labels: map[string]string{"f": "gh"}}}, {}}
	assert.Equal(t, meter.Size{Entries: 3, Text: 8}, meter.SizeOf(value))
}
