package rig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// account is an organization or a user: the two things that a run can leave behind in Quay.
type account struct{ organization, user string }

// subject returns the account that r names in its path, query or body. It replaces r.Body with a copy.
func subject(r *http.Request) (account, error) {
	var named struct{ Name, Namespace, Username string }
	if r.Method == http.MethodPost && r.Body != nil && r.Body != http.NoBody {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return account{}, err
		}
		_ = r.Body.Close()
		r.Body = io.NopCloser(bytes.NewReader(body))
		_ = json.Unmarshal(body, &named) // a body that is not JSON names nothing
	}

	route := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/api/v1/"), "superuser/")
	collection, rest, _ := strings.Cut(route, "/")
	name, _, _ := strings.Cut(rest, "/")
	switch collection {
	case "organization":
		return account{organization: cmp.Or(name, named.Name)}, nil
	case "users":
		return account{user: cmp.Or(name, named.Username)}, nil
	case "repository":
		return account{organization: cmp.Or(name, named.Namespace, r.URL.Query().Get("namespace"))}, nil
	}
	return account{}, nil
}
