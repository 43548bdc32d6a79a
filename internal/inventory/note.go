package inventory

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// An entry in status has one text for all that a record says beyond its source. These words are stored, and never change.
const (
	noteDeparted   = "departed"
	noteWithImages = "departed with images"
	noteFrom       = " from "
	noteTakenOver  = "taken over "
	noteAdopted    = "adopted"
	noteUnmailed   = "unmailed"
	noteOfAccess   = "access"
)

// noteOf relies on each kind using only one of these fields at a time.
func noteOf(r Record) string {
	from := strings.TrimSuffix(noteFrom+string(r.DepartedFrom), noteFrom)
	switch {
	case r.WithImages:
		return noteWithImages + from
	case r.Departed:
		return noteDeparted + from
	case r.TakenOver:
		return noteTakenOver + r.TakenFrom
	case r.Adopted:
		return noteAdopted
	case r.Unmailed:
		return noteUnmailed
	case r.OfAccess:
		return noteOfAccess
	case r.LastPush != 0:
		return strconv.FormatInt(r.LastPush, 10)
	default:
		return cmp.Or(r.ClientID, string(r.Role), r.Namespace, r.Sent)
	}
}

func recordOf(entry api.InventoryEntry) Record {
	r, note := Record{Source: entry.Source, Baseline: entry.Baseline}, entry.Note
	switch entry.Kind {
	case api.KindTeam, api.KindRobot, api.KindRepository:
		how, from, _ := strings.Cut(note, noteFrom)
		r.WithImages, r.DepartedFrom = how == noteWithImages, types.UID(from)
		r.Departed = how == noteDeparted || r.WithImages
		if source, taken := strings.CutPrefix(note, noteTakenOver); taken {
			r.TakenOver, r.TakenFrom = true, source
		}
	case api.KindUser:
		r.Adopted = note == noteAdopted
	case api.KindMember:
		r.Unmailed = note == noteUnmailed
	case api.KindRepositoryRule:
		r.OfAccess = note == noteOfAccess
	case api.KindApplication:
		r.ClientID = note
	case api.KindDefaultPermission:
		r.Role = api.Role(note)
	case item.KindPullSecret:
		r.Namespace = note
	case item.KindMirroring:
		r.LastPush, _ = strconv.ParseInt(note, 10, 64)
	default:
		r.Sent = note
	}
	return r
}

func noteOfTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func timeIn(note string) time.Time {
	at, _ := time.Parse(time.RFC3339, note)
	return at
}

func noteOfFormer(f Former) string {
	return strings.TrimSpace(noteOfTime(f.Until) + " " + noteOf(Record{LastPush: f.LastPush}))
}

func formerIn(note string) Former {
	until, lastPush, _ := strings.Cut(note, " ")
	former := Former{Until: timeIn(until)}
	former.LastPush, _ = strconv.ParseInt(lastPush, 10, 64)
	return former
}
