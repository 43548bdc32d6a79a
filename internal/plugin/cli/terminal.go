package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printable escapes what would let text from Quay or from a file start a line or steer the terminal.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// progress keeps one line on a terminal up to date, and is silent anywhere else.
type progress struct {
	out io.Writer

	mu                    sync.Mutex
	done, total, requests int
}

func newProgress(stderr io.Writer) *progress {
	if !isTerminal(stderr) {
		stderr = io.Discard
	}
	return &progress{out: stderr}
}

// add counts organizations to read, organizations read, and requests.
func (p *progress) add(total, done, requests int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total, p.done, p.requests = p.total+total, p.done+done, p.requests+requests
	if p.total == 0 {
		return
	}
	fmt.Fprint(p.out, "\r\x1b[K")
	if p.done < p.total {
		fmt.Fprintf(p.out, "Read %d of %s, in %s", p.done, status.Count(p.total, "organization"), status.Count(p.requests, "request"))
	}
}
