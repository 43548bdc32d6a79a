package cli

import (
	"bytes"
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
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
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
	// out is nil without a terminal.
	out io.Writer

	mu                    sync.Mutex
	done, total, requests int
	// shown is set while the line is there, and midLine while other output has left its own unfinished.
	shown, midLine bool
}

func newProgress(stderr io.Writer) *progress {
	if !isTerminal(stderr) {
		return &progress{}
	}
	return &progress{out: stderr}
}

// add counts organizations to read, organizations read, and requests.
func (p *progress) add(total, done, requests int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total, p.done, p.requests = p.total+total, p.done+done, p.requests+requests
	p.erase()
	if p.shown = p.out != nil && p.done < p.total && !p.midLine; p.shown {
		fmt.Fprintf(p.out, "Read %d of %s, in %s", p.done, status.Count(p.total, "organization"), status.Count(p.requests, "request"))
	}
}

// end takes the line away, however much is left.
func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total = 0
	p.erase()
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.shown = false
	}
}

// sharedWith returns a writer that takes turns with the line, if it goes to the terminal too.
func (p *progress) sharedWith(w io.Writer) io.Writer {
	if !isTerminal(w) {
		return w
	}
	return besideProgress{p, w}
}

type besideProgress struct {
	progress *progress
	out      io.Writer
}

func (b besideProgress) Write(text []byte) (int, error) {
	b.progress.mu.Lock()
	defer b.progress.mu.Unlock()
	b.progress.erase()
	b.progress.midLine = !bytes.HasSuffix(text, []byte("\n"))
	return b.out.Write(text)
}
