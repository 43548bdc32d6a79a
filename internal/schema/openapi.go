package schema

import (
	"regexp"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// MaxFaults is about as many faults as are looked for. The validator compares each new one with all before it.
const MaxFaults = 1000

// openAPIRun validates one object as the API server does, but looks at no further value once it has found MaxFaults.
type openAPIRun struct {
	schema *spec.Schema
	faults int
}

func (r *openAPIRun) Validate(value any, _ ...validation.ValidationOption) *validate.Result {
	return r.part(r.schema, "").Validate(value)
}

func (r *openAPIRun) part(schema *spec.Schema, path string) validate.ValueValidator {
	return countingValidator{validate.NewSchemaValidator(schema, nil, path, strfmt.Default, r.countParts), r}
}

func (r *openAPIRun) countParts(options *validate.SchemaValidatorOptions) {
	options.NewValidatorForIndex = func(_ int, schema *spec.Schema, _ any, path string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
		return r.part(schema, path)
	}
	options.NewValidatorForField = func(_ string, schema *spec.Schema, _ any, path string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
		return r.part(schema, path)
	}
}

type countingValidator struct {
	validate.ValueValidator
	run *openAPIRun
}

func (v countingValidator) Validate(value any) *validate.Result {
	before := v.run.faults
	if before >= MaxFaults {
		return &validate.Result{}
	}
	result := v.ValueValidator.Validate(value)
	v.run.faults = before + len(result.Errors)
	return result
}

// Each pattern of the CRDs starts with advice, up to " ^|". That branch can match nothing, and the API server quotes it in its refusal.
// A CEL rule could not do this: it would cost too much in nested lists and, on Kubernetes 1.30, on a mirror's periods too.
var patternAdvice = regexp.MustCompile(`^should match '(.*?) \^\|.*`)

// advise leaves only the advice of a pattern.
func advise(fault *field.Error) {
	fault.Detail = patternAdvice.ReplaceAllString(fault.Detail, "write $1")
}
