package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/audit"
)

func (a *auditCommand) listUnused(ctx context.Context, typed string, names []string) error {
	typed = strings.TrimSpace(typed)
	period, err := api.Duration(typed).Parse()
	if _, notBare := strconv.Atoi(typed); err != nil || notBare == nil || period == 0 {
		return fmt.Errorf("--unused takes a period above 0 with its unit, such as 90d, 12w or 1y, and not %q", typed)
	}
	since := time.Now().Add(-period)
	read := func(ctx context.Context, conn *connection.Connection, of target) (audit.Disuse, error) {
		observed, err := existing(observe.Lists(ctx, conn, of.org))
		if err != nil {
			return audit.Disuse{}, err
		}
		found, err := audit.FindUnused(ctx, conn.Client, of.org, observed, since)
		if err != nil {
			return found, observe.Explain(err, conn)
		}
		return found, nil
	}
	list := newListing(a.stdout, a.output, "ORGANIZATION", "TYPE", "NAME", "LAST USED")
	failed := readEach(ctx, a.selection, names, read, func(of target, found audit.Disuse) error {
		for _, doubt := range found.Doubts {
			a.tell(of.org, doubt)
		}
		return list.add(disuseEntry(found))
	})
	return cmp.Or(list.close(), failed)
}

type disuseEntry audit.Disuse

func (e disuseEntry) rows(add func(...string)) {
	for _, unused := range e.Unused {
		last := "not on record"
		if !unused.LastUsed.IsZero() {
			last = unused.LastUsed.Format(time.DateOnly)
		}
		add(e.Organization, string(unused.Type), unused.Name, last)
	}
}

func (e disuseEntry) writeJSON(w io.Writer, indent string) { fmt.Fprintf(w, "%s", indented(e, indent)) }
