package model

import (
	"maps"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Denied holds, in lower case, the users and e-mail addresses that may have no access. Once made, it is never changed.
type Denied map[string]bool

// Has reports whether a user's name or an e-mail address is denied. Case makes no difference.
func (d Denied) Has(name string) bool { return len(d) > 0 && d[strings.ToLower(name)] }

// Bars is false for the user that the operator acts as, who would lock the operator out.
func (d Denied) Bars(grantee item.Grantee, self string) bool {
	return grantee.Type == api.GranteeUser && grantee.Name != self && d.Has(grantee.Name)
}

// HasPerson reports whether the list gives the directory's name of a person. A name that an account could have stands for that account.
func (d Denied) HasPerson(name string) bool { return d.Has(name) && name != item.UsualAccount(name) }

// With returns the list with the account of each person whom it gives by the directory's name.
func (d Denied) With(accounts item.Accounts) Denied {
	more := Denied{}
	for name, account := range accounts {
		if d.HasPerson(name) {
			more[account] = true
		}
	}
	if len(more) == 0 {
		return d
	}
	maps.Copy(more, d)
	return more
}

// NamedButDenied returns the denied users whom a spec or the baseline names, sorted.
func (d *Desired) NamedButDenied() (names []string) {
	if len(d.Denied) == 0 {
		return nil
	}
	note := func(name *string, _ item.Key) {
		if d.Denied.Has(*name) {
			names = append(names, *name)
		}
	}
	item.EachUser(&d.Contents, nil, note)
	item.EachUser(&d.Baseline, nil, note)
	for _, user := range d.QuayUsers {
		note(&user.Username, item.Key{})
	}
	slices.Sort(names)
	return slices.Clone(slices.Compact(names))
}
