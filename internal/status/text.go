package status

import (
	"fmt"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	maxMessageBytes = 2000
	maxLineBytes    = 400
)

// enumerate joins as many texts as fit, and counts the rest.
func enumerate(texts []string, maxBytes int) string {
	const roomForCount = 24
	joined := Clip(texts[0], maxBytes-roomForCount)
	for i, text := range texts[1:] {
		if len(joined)+len(text) > maxBytes-roomForCount {
			return fmt.Sprintf("%s. And %d more", joined, len(texts)-1-i)
		}
		joined += ". " + text
	}
	return joined
}

// listed returns the lines that status has room for, and the number of all.
func listed[T fmt.Stringer](items []T) ([]string, int32) {
	return lines(items[:min(len(items), api.MaxListed)]), int32(len(items))
}

func lines[T fmt.Stringer](items []T) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, Clip(item.String(), maxLineBytes))
	}
	return texts
}

// Clip shortens a text that is too long for its field.
func Clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-3], "") + "..."
}

// Count reads as "1 change" or "2 changes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
