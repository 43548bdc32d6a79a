package spelling

import (
	"regexp"
	"strings"
)

var (
	// discoveryOrSlip is what people copy along with an issuer, or type in it by accident.
	discoveryOrSlip = regexp.MustCompile(`/\.well-known/|[?#*]|://.*//`)
	// slashedIssuer is that of a provider which ends its issuers with a slash: Auth0, AKS, Entra ID or authentik.
	slashedIssuer = regexp.MustCompile(`(\.auth0\.com|\.oic\.prod-aks\.azure\.com|//sts\.windows\.net|/application/o)/`)
)

// FederationDoubt says why no token is likely to match a federation, or nothing. Quay compares both texts exactly, and never contacts an issuer beforehand.
func FederationDoubt(issuer, subject string) string {
	switch {
	case strings.Contains(subject, "*"):
		return `Quay knows no wildcard in a subject, so nobody can sign in; give each token's "sub" claim an entry of its own`
	case subject != Trim(subject):
		return "the subject starts or ends with white space, so nobody can sign in; remove it"
	case discoveryOrSlip.MatchString(issuer):
		return `the issuer must be exactly the token's "iss" claim, or nobody can sign in; write it without //, *, a query or /.well-known/`
	case strings.HasSuffix(issuer, "/") && !slashedIssuer.MatchString(issuer):
		return `the issuer ends with a slash, so nobody can sign in unless the token's "iss" claim does too; most have none`
	default:
		return ""
	}
}

// WithinOrganization returns a repository's name without the organization, and the registry, that an image's name starts with.
func WithinOrganization(org, name string) (short string, hadPrefix bool) {
	if first, rest, _ := strings.Cut(name, "/"); first != org && strings.Contains(first, ".") {
		name = rest
	}
	return strings.CutPrefix(name, org+"/")
}
