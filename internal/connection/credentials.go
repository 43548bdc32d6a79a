package connection

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The keys of a credentials Secret.
const (
	KeyHost          = "quayHost"
	KeyToken         = "quayToken"
	KeyUser          = "quayUser"
	KeyPassword      = "quayPassword"
	KeyValidateCerts = "quayValidateCerts"
	KeyCA            = "ca.crt"
	KeyRegistryHosts = "quayRegistryHosts"
	KeyTokenFile     = "token.json"
)

// Credentials says where a Quay is and how to sign in to it. Printing it shows only the host.
type Credentials struct {
	address address
	// registryHosts are the further names that images give the registry.
	registryHosts []string
	// A function, because fmt cannot look inside one, even where it cannot call String.
	access func() access
}

type access struct {
	token, username, password string
	ca                        string
	insecure                  bool
	// bootstrap is set for a token that Quay itself wrote.
	bootstrap bool
}

// Host identifies the Quay, as host[:port][/prefix]. All spellings of one address give the same value.
func (c Credentials) Host() string { return c.address.registry + c.address.prefix }

func (c Credentials) String() string { return "credentials for " + c.Host() }

// Names are what the settings are called where they come from. TokenFile is empty where there is none.
type Names struct{ Host, Token, User, Password, ValidateCerts, CA, TokenFile string }

// ParseSecret reads the data of a credentials Secret.
func ParseSecret(data map[string][]byte) (Credentials, error) {
	credentials, err := Names{KeyHost, KeyToken, KeyUser, KeyPassword, KeyValidateCerts, KeyCA, KeyTokenFile}.Parse(data)
	if err != nil {
		return Credentials{}, fmt.Errorf("key %w", err)
	}
	if credentials.registryHosts, err = parseRegistryHosts(trim(data[KeyRegistryHosts])); err != nil {
		return Credentials{}, fmt.Errorf("key %s %w", KeyRegistryHosts, err)
	}
	return credentials, nil
}

// Parse reads credentials. Its errors start with the setting's name, and never show a value.
func (n Names) Parse(data map[string][]byte) (Credentials, error) {
	address, err := parseAddress(trim(data[n.Host]))
	if err != nil {
		return Credentials{}, fmt.Errorf("%s %w", n.Host, err)
	}
	a := access{token: trim(data[n.Token]), ca: trim(data[n.CA])}
	if a.token == "" {
		a.username, a.password = trim(data[n.User]), trimNewline(data[n.Password])
	}
	if file := trim(data[n.TokenFile]); a.token == "" && a.password == "" && file != "" {
		a.username, a.bootstrap = "", true
		if a.token, err = parseTokenFile(file); err != nil {
			return Credentials{}, fmt.Errorf("%s %w", n.TokenFile, err)
		}
	}
	if err := a.checkIdentity(n); err != nil {
		return Credentials{}, err
	}
	switch strings.ToLower(trim(data[n.ValidateCerts])) {
	case "", "true", "yes", "on", "1":
	case "false", "no", "off", "0":
		a.insecure = true
	default:
		return Credentials{}, fmt.Errorf("%s must be true, false, yes, no, on, off, 1 or 0", n.ValidateCerts)
	}
	if a.ca != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(a.ca)) {
		return Credentials{}, fmt.Errorf("%s holds no PEM certificate", n.CA)
	}
	return Credentials{address: address, access: func() access { return a }}, nil
}

func (a access) checkIdentity(n Names) error {
	switch {
	case !fitsAHeader(a.token):
		return errors.New(n.Token + " must hold the token alone, without white space, control characters or non-ASCII text")
	case a.token != "":
		return nil
	case a.username == "" && a.password == "" && n.TokenFile != "":
		return fmt.Errorf("%s is missing or empty; set it, or both %s and %s, or have Quay write %s", n.Token, n.User, n.Password, n.TokenFile)
	case a.username == "" && a.password == "":
		return fmt.Errorf("%s is missing or empty; set it, or both %s and %s", n.Token, n.User, n.Password)
	case a.username == "":
		return fmt.Errorf("%s is missing or empty, though %s is set", n.User, n.Password)
	case a.password == "":
		return fmt.Errorf("%s is missing or empty, though %s is set", n.Password, n.User)
	case !utf8.ValidString(a.username) || strings.ContainsFunc(a.username, unicode.IsControl):
		return fmt.Errorf("%s must be one line of UTF-8 text", n.User)
	case !utf8.ValidString(a.password):
		return fmt.Errorf("%s must be UTF-8 text", n.Password)
	}
	return nil
}

func fitsAHeader(token string) bool {
	return !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

// parseTokenFile reads what Quay writes under FEATURE_PROGRAMMATIC_BOOTSTRAP. The decoder's own error could quote the token.
func parseTokenFile(text string) (string, error) {
	var file struct {
		Token string `json:"access_token"`
	}
	err := json.Unmarshal([]byte(text), &file)
	token := strings.TrimSpace(file.Token)
	if err != nil || token == "" || !fitsAHeader(token) {
		return "", errors.New(`must hold {"access_token": "..."}, as Quay writes it; a bare token goes in ` + KeyToken)
	}
	return token, nil
}

// byteOrderMark starts the files that some Windows editors save.
const byteOrderMark = "\ufeff"

func trim(value []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(value), byteOrderMark))
}

// trimNewline drops only what echo or an editor adds, since a directory's password may hold spaces.
func trimNewline(value []byte) string {
	text := strings.TrimPrefix(string(value), byteOrderMark)
	if line, found := strings.CutSuffix(text, "\n"); found {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}
