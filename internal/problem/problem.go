// Package problem describes why something is not as declared, and what to do about it.
package problem

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Problem is an error that a resource's conditions can show. Once made, it is never changed.
type Problem struct {
	// Reason is one of the API's reasons.
	Reason string
	// Cause says what failed.
	Cause string
	// Advice says what to do. It may be empty.
	Advice Advice
	// Transient is set when trying again may be enough.
	Transient bool
	// Brief, if set, stands for a long list where that would otherwise be repeated.
	Brief string
	// Reply, if set, identifies Quay's answer apart from the request that got it. It is never shown.
	Reply string
	// Fields are the faults that Cause lists, if it is about fields of a spec.
	Fields field.ErrorList
}

// Advice is a sentence for the person who has to act.
type Advice string

// The advice that only suits the operator. The plugin has its own for each.
const (
	CheckHost     Advice = "check quayHost and the registry, while the operator keeps trying"
	TrustCA       Advice = "put its CA in the Secret's ca.crt, or set quayValidateCerts to false"
	RenewToken    Advice = "give the Secret a live token with the scopes org:admin, repo:admin and user:admin, or a user and password"
	JoinAdminTeam Advice = "add the user to an admin team, or choose another name"
)

// BeSuperuser is the advice for all that only a superuser may do.
const BeSuperuser Advice = "that needs a user in Quay's SUPER_USERS, and a token needs the scope super:user"

// Stall returns a problem that needs a person.
func Stall(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Cause: fmt.Sprintf(format, args...)}
}

// Retry returns a problem that may pass by itself.
func Retry(format string, args ...any) *Problem {
	return &Problem{Reason: api.ReasonQuayUnavailable, Cause: fmt.Sprintf(format, args...), Transient: true}
}

// OfFields returns one problem for the faulty fields of a spec, or nil if there are none.
func OfFields(reason string, faults field.ErrorList) *Problem {
	if len(faults) == 0 {
		return nil
	}
	texts := make([]string, len(faults))
	for i, fault := range faults {
		texts[i] = fault.Error()
		if fault.Type == field.ErrorTypeForbidden || fault.BadValue == (field.OmitValueType{}) {
			texts[i] = fault.Field + ": " + fault.Detail
		}
	}
	return &Problem{Reason: reason, Cause: strings.Join(texts, "; "), Fields: faults}
}

// Advise returns the problem with this advice.
func (p Problem) Advise(advice Advice) *Problem {
	p.Advice = advice
	return &p
}

// Reworded returns the problem with other advice, if there is a replacement for its own.
func (p Problem) Reworded(replacements map[Advice]Advice) *Problem {
	return p.Advise(cmp.Or(replacements[p.Advice], p.Advice))
}

// About returns the problem with its subject named first.
func (p Problem) About(format string, args ...any) *Problem {
	p.Cause = fmt.Sprintf(format, args...) + ": " + p.Cause
	return &p
}

func (p Problem) Error() string {
	if p.Advice == "" {
		return p.Cause
	}
	return p.Cause + "; " + string(p.Advice)
}
