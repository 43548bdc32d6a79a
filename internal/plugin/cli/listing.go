package cli

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// alignedRows is how many rows a table holds back to line up its columns.
const alignedRows = 10_000

// listing prints what a command says of each organization as it comes, so that no more than one need be in memory.
type listing struct {
	out    *bufio.Writer
	format string
	header []string

	table          *tabwriter.Writer
	csv            *csv.Writer
	begun          bool
	entries, lines int
}

// entry is what a listing says of one organization.
type entry interface {
	rows(add func(cells ...string))
	// writeJSON starts each line but the first with indent.
	writeJSON(w io.Writer, indent string)
}

func addListingFlag(command *cobra.Command) *choice {
	return addFormatFlag(command, "table", "json", "csv")
}

func newListing(w io.Writer, output *choice, header ...string) *listing {
	out := bufio.NewWriterSize(w, 64<<10)
	return &listing{out: out, format: output.chosen, header: header, table: tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), csv: csv.NewWriter(out)}
}

// begin has the listing printed even if it stays empty.
func (l *listing) begin() {
	switch {
	case l.begun:
	case l.format == "json":
		fmt.Fprint(l.out, "{\n  \"organizations\": [")
	default:
		l.addRow(l.header...)
	}
	l.begun = true
}

func (l *listing) add(next entry) error {
	l.begin()
	if l.format == "json" {
		const indent = "    "
		startItem(l.out, l.entries, indent)
		next.writeJSON(l.out, indent)
	} else {
		next.rows(l.addRow)
	}
	l.entries++
	return l.out.Flush()
}

// startItem goes before the item at an index of a list in JSON.
func startItem(w io.Writer, index int, indent string) {
	if index > 0 {
		fmt.Fprint(w, ",")
	}
	fmt.Fprint(w, "\n", indent)
}

// indented is for this package's own types, all of which JSON can hold.
func indented[T any](value T, indent string) []byte {
	text, _ := json.MarshalIndent(value, indent, "  ")
	return text
}

// addRow leaves any failure in the buffer, which returns it when it is flushed.
func (l *listing) addRow(cells ...string) {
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

// close ends the listing, if it has begun. fields are further ones for JSON, each as "key": value.
func (l *listing) close(fields ...string) error {
	if l.format == "json" && l.begun {
		fmt.Fprint(l.out, strings.Join(append([]string{"\n  ]"}, fields...), ",\n  "), "\n}\n")
	}
	l.csv.Flush()
	return cmp.Or(l.table.Flush(), l.out.Flush())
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
