package connection

import (
	"crypto/x509"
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
)

// Credentials says where a Quay is and how to sign in to it. Printing it shows only the host.
type Credentials struct {
	address address
	// A function, because fmt cannot look inside one, even where it cannot call String.
	access func() access
}

type access struct {
	token, username, password string
	ca                        string
	insecure                  bool
}

// Host identifies the Quay, as host[:port][/prefix]. All spellings of one address give the same value.
func (c Credentials) Host() string { return c.address.registry + c.address.prefix }

// Registry is host[:port], as image references and pull Secrets name it.
func (c Credentials) Registry() string { return c.address.registry }

func (c Credentials) String() string { return "credentials for " + c.Host() }

// ParseSecret reads the data of a credentials Secret. Its errors name the key and never show a value.
func ParseSecret(data map[string][]byte) (Credentials, error) {
	address, err := parseAddress(trim(data[KeyHost]))
	if err != nil {
		return Credentials{}, fmt.Errorf("key %s %w", KeyHost, err)
	}
	a := access{token: trim(data[KeyToken]), ca: trim(data[KeyCA])}
	if a.token == "" {
		a.username, a.password = trim(data[KeyUser]), trimNewline(data[KeyPassword])
	}
	if err := a.checkIdentity(); err != nil {
		return Credentials{}, err
	}
	switch strings.ToLower(trim(data[KeyValidateCerts])) {
	case "", "true", "yes", "on", "1":
	case "false", "no", "off", "0":
		a.insecure = true
	default:
		return Credentials{}, fmt.Errorf("key %s must be true, false, yes, no, on, off, 1 or 0", KeyValidateCerts)
	}
	if a.ca != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(a.ca)) {
		return Credentials{}, fmt.Errorf("key %s holds no PEM certificate", KeyCA)
	}
	return Credentials{address: address, access: func() access { return a }}, nil
}

func (a access) checkIdentity() error {
	switch {
	case strings.ContainsFunc(a.token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("key " + KeyToken + " must hold the token alone, without white space, control characters or non-ASCII text")
	case a.token != "":
		return nil
	case a.username == "" && a.password == "":
		return fmt.Errorf("key %s is missing or empty; set it, or both %s and %s", KeyToken, KeyUser, KeyPassword)
	case a.username == "":
		return fmt.Errorf("key %s is missing or empty, though %s is set", KeyUser, KeyPassword)
	case a.password == "":
		return fmt.Errorf("key %s is missing or empty, though %s is set", KeyPassword, KeyUser)
	case !utf8.ValidString(a.username) || strings.ContainsFunc(a.username, unicode.IsControl):
		return fmt.Errorf("key %s must be one line of UTF-8 text", KeyUser)
	case !utf8.ValidString(a.password):
		return fmt.Errorf("key %s must be UTF-8 text", KeyPassword)
	}
	return nil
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
