package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// alignedRows is how many rows a table holds back to line up its columns.
const alignedRows = 10_000

// listing prints what a command says of each organization as it comes, so that no more than one need be in memory.
type listing[T any] struct {
	out    *bufio.Writer
	format string
	header []string
	rows   func(T) iter.Seq[[]string]

	table          *tabwriter.Writer
	csv            *csv.Writer
	entries, lines int
}

func addListingFlag(command *cobra.Command) *choice {
	return addFormatFlag(command, "table", "json", "csv")
}

func newListing[T any](w io.Writer, output *choice, rows func(T) iter.Seq[[]string], header ...string) *listing[T] {
	out := bufio.NewWriterSize(w, 64<<10)
	return &listing[T]{out: out, format: output.chosen, header: header, rows: rows, table: tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), csv: csv.NewWriter(out)}
}

func (l *listing[T]) add(entry T) error {
	l.entries++
	if l.format == "json" {
		return l.addJSON(entry)
	}
	if l.entries == 1 {
		l.addRow(l.header)
	}
	for cells := range l.rows(entry) {
		l.addRow(cells)
	}
	return l.out.Flush()
}

func (l *listing[T]) addJSON(entry T) error {
	const indent = "    "
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent(indent, "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(entry); err != nil {
		return err
	}
	before := ","
	if l.entries == 1 {
		before = "{\n  \"organizations\": ["
	}
	fmt.Fprint(l.out, before, "\n", indent)
	_, err := l.out.Write(bytes.TrimSpace(encoded.Bytes()))
	return err
}

// addRow leaves any failure in the buffer, which returns it when it is flushed.
func (l *listing[T]) addRow(cells []string) {
	if l.format == "csv" {
		for i, cell := range cells {
			cells[i] = inert(printable(cell))
		}
		_ = l.csv.Write(cells)
		return
	}
	for i, cell := range cells {
		cells[i] = printable(cmp.Or(cell, "-"))
	}
	fmt.Fprintln(l.table, strings.Join(cells, "\t"))
	if l.lines++; l.lines%alignedRows == 0 {
		_ = l.table.Flush()
	}
}

// close prints nothing if nothing was added.
func (l *listing[T]) close() error {
	if l.format == "json" && l.entries > 0 {
		fmt.Fprint(l.out, "\n  ]\n}\n")
	}
	l.csv.Flush()
	return cmp.Or(l.table.Flush(), l.out.Flush())
}

func rowsOf[T any](items []T, cells func(T) []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for _, item := range items {
			if !yield(cells(item)) {
				return
			}
		}
	}
}

// inert puts an apostrophe before what a spreadsheet would run as a formula. In many languages, those also start a cell at each semicolon.
func inert(cell string) string {
	parts := strings.Split(cell, ";")
	for i, part := range parts {
		first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(part, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }))
		if strings.ContainsRune("=+-@＝＋－＠", first) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
