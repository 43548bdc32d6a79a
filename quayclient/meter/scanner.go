package meter

import (
	"bytes"
	"context"
	"encoding/json"
	"unicode/utf8"
)

// Abridger returns what to keep of a description. team is empty for that of a repository.
type Abridger func(team, description string) string

type abridgerKey struct{}

// WithAbridger has the descriptions of teams and repositories pass through abridge while they are read, so that only
// what it returns counts against the limits. A hundred valid repositories can make a page of 75 MiB.
func WithAbridger(ctx context.Context, abridge Abridger) context.Context {
	return context.WithValue(ctx, abridgerKey{}, abridge)
}

// AbridgerOf returns the context's Abridger, or nil.
func AbridgerOf(ctx context.Context) Abridger {
	abridge, _ := ctx.Value(abridgerKey{}).(Abridger)
	return abridge
}

const (
	// fieldCost is the most that a field of a record decodes to, beyond its text.
	fieldCost = 32
	// maxFields is more than any of Quay's records has. An object with more is a map, and each further field an entry.
	maxFields = 32
)

// Scanner collects a JSON text as it arrives, abridges its descriptions, and reckons what decoding it can take.
// It checks nothing: a text that is not JSON stays so, for the decoder to refuse.
type Scanner struct {
	// Abridge may be nil.
	Abridge Abridger
	// Text is what has arrived, abridged.
	Text []byte
	// Cost is the most that Text decodes to, beyond its own length.
	Cost int64

	// open holds the lists and objects that have begun and not ended, innermost last.
	open []container
	// stringAt is where the current string began.
	stringAt int
	inString bool
}

type container struct {
	isList, inValue bool
	fields          int
	// keyFrom and keyTo locate an object's latest key in the text.
	keyFrom, keyTo int
}

// Add takes the next part of the text.
func (s *Scanner) Add(chunk []byte) {
	for len(chunk) > 0 {
		piece, rest, quoted := bytes.Cut(chunk, []byte(`"`))
		s.Text, chunk = append(s.Text, piece...), rest
		if !s.inString {
			s.punctuation(piece)
		}
		if quoted {
			s.quote()
		}
	}
}

func (s *Scanner) quote() {
	backslashes := len(s.Text) - len(bytes.TrimRight(s.Text, `\`))
	s.Text = append(s.Text, '"')
	if !s.inString {
		s.inString, s.stringAt = true, len(s.Text)-1
	} else if backslashes%2 == 0 {
		s.inString = false
		s.endString()
	}
}

// punctuation follows what stands between two strings.
func (s *Scanner) punctuation(piece []byte) {
	for _, b := range piece {
		switch {
		case b <= ' ':
		case b == '[' || b == '{':
			s.open = append(s.open, container{isList: b == '['})
			s.beginEntry()
		case len(s.open) == 0:
		case b == ']' || b == '}':
			s.open = s.open[:len(s.open)-1]
		case b == ',':
			s.beginEntry()
		case b == ':':
			s.open[len(s.open)-1].inValue = true
		}
	}
}

func (s *Scanner) beginEntry() {
	inner := &s.open[len(s.open)-1]
	inner.inValue, inner.fields = false, inner.fields+1
	if inner.isList || inner.fields > maxFields {
		s.Cost += EntryCost
	} else {
		s.Cost += fieldCost
	}
}

func (s *Scanner) endString() {
	if len(s.open) == 0 || s.Abridge == nil {
		return
	}
	inner := &s.open[len(s.open)-1]
	if inner.isList {
		return
	} else if !inner.inValue {
		inner.keyFrom, inner.keyTo = s.stringAt+1, len(s.Text)-1
		return
	}
	var description string
	value := s.Text[s.stringAt:]
	if !bytes.Equal(s.key(inner), []byte("description")) || !utf8.Valid(value) || json.Unmarshal(value, &description) != nil {
		return
	}
	// A team is an object under its name, and a repository one in a list.
	team := ""
	if len(s.open) > 1 {
		team = string(s.key(&s.open[len(s.open)-2]))
	}
	if kept := s.Abridge(team, description); kept != description {
		quoted, _ := json.Marshal(kept)
		s.Text = append(s.Text[:s.stringAt], quoted...)
	}
}

func (s *Scanner) key(of *container) []byte { return s.Text[of.keyFrom:of.keyTo] }
