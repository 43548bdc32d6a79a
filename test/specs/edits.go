package specs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"pgregory.net/rapid"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// Edit is something that an admin does in Quay by hand, as "METHOD path [body]". The path is below /api/v1. A * in
// it means the first item of that list, and "PUSH org repository" pushes a tag. PUSH-BY-DIGEST pushes an image without one.
type Edit string

// Sender makes one request to Quay's API.
type Sender func(method, path, body string) ([]byte, error)

// Apply makes the edit as admin. It pushes a tag only to a repository that exists.
func (e Edit) Apply(quay *quaytest.Quay) error {
	return e.Send(sender(quay, "admin"), func(org, repo, tag string) error {
		if tag == "" {
			return quay.PushByDigest("admin", org, repo)
		}
		return quay.PushTag(org, repo, tag)
	})
}

// ApplyAs makes the edit as a user, whose push creates a missing repository.
func (e Edit) ApplyAs(quay *quaytest.Quay, username string) error {
	return e.Send(sender(quay, username), func(org, repo, tag string) error {
		if tag == "" {
			return quay.PushByDigest(username, org, repo)
		}
		return quay.Push(username, org, repo, tag)
	})
}

func sender(quay *quaytest.Quay, username string) Sender {
	return func(method, path, body string) ([]byte, error) { return quay.Do(username, method, path, body) }
}

// Send makes the edit in any Quay. A push by digest has an empty tag.
func (e Edit) Send(send Sender, push func(org, repo, tag string) error) error {
	method, rest, _ := strings.Cut(string(e), " ")
	path, body, _ := strings.Cut(rest, " ")
	switch method {
	case "PUSH":
		return push(path, body, "latest")
	case "PUSH-BY-DIGEST":
		return push(path, body, "")
	}
	for path = "/api/v1" + path; strings.Contains(path, "*"); {
		list, below, _ := strings.Cut(path, "*")
		id, err := firstID(send, list)
		if err != nil {
			return err
		}
		path = list + id + below
	}
	_, err := send(method, path, body)
	return err
}

func firstID(send Sender, list string) (string, error) {
	reply, err := send(http.MethodGet, list, "")
	if err != nil || !json.Valid(reply) {
		reply, _ = send(http.MethodGet, strings.TrimSuffix(list, "/"), "")
	}
	type item struct {
		ID       json.RawMessage `json:"id"`
		UUID     string          `json:"uuid"`
		ClientID string          `json:"client_id"`
	}
	// Each reply is one list, either bare or under a key.
	_, items, _ := strings.Cut(string(reply), "[")
	var first item
	if err := json.NewDecoder(strings.NewReader(items)).Decode(&first); err != nil {
		return "", fmt.Errorf("no first item at %s: %w", list, err)
	}
	return strings.Trim(string(first.ID), `"`) + first.UUID + first.ClientID, nil
}

var editTemplates = []string{
	`PUSH $org $name`,
	`PUSH $org $name`,
	`PUT $ORG/team/$team {"role":"$teamRole","description":"By hand"}`,
	`PUT $ORG/team/$team/members/$account`,
	`PUT $ORG/team/$team/members/$account`,
	`PUT $ORG/robots/$robot {}`,
	`POST /repository {"namespace":"$org","repository":"$name","visibility":"$visibility","description":"By hand"}`,
	`PUT $REPO/permissions/user/$account {"role":"$role"}`,
	`PUT $REPO/permissions/team/$team {"role":"$role"}`,
	`POST $ORG/prototypes {"role":"$role","delegate":{"kind":"team","name":"$team"}}`,
	`POST $ORG/prototypes {"role":"$role","delegate":{"kind":"user","name":"$account"}}`,
	`POST $ORG/robots/$robot/federation [{"issuer":"` + issuer + `","subject":"by-hand"}]`,
	`POST $ORG/robots/$robot/regenerate`,
	`POST $ORG/applications {"name":"portal","description":"By hand"}`,
	`POST $LEVEL/autoprunepolicy/ {"method":"number_of_tags","value":7}`,
	`POST $LEVEL/immutabilitypolicy/ {"tagPattern":"by-hand"}`,
	`POST $REPO/notification/ {"title":"$title","event":"repo_push","method":"slack","config":{"url":"https://example.test"},"eventConfig":{}}`,
	`POST $ORG/notifications {"title":"$title","event":"quota_error","method":"email","config":{},"eventConfig":{}}`,
	`POST $REPO/changevisibility {"visibility":"$visibility"}`,
	`PUT $REPO {"description":"By hand"}`,
	`PUT $REPO/changestate {"state":"READ_ONLY"}`,
	`PUT $LEVEL/mirror {"is_enabled":false,"sync_interval":600}`,
	`PUT $ORG {"tag_expiration_s":604800}`,
	`PUT $ORG/quota/* {"limit_bytes":1000}`,
	`POST $ORG/quota {"limit_bytes":2000}`,
	`POST $ORG/proxycache {"org_name":"$org","upstream_registry":"quay.io/by-hand"}`,
	`DELETE $ORG/team/$team`,
	`DELETE $ORG/team/$team/members/$account`,
	`DELETE $ORG/team/$team/syncing`,
	`DELETE $ORG/robots/$robot`,
	`DELETE $ORG/prototypes/*`,
	`DELETE $ORG/applications/*`,
	`DELETE $ORG/quota/*`,
	`DELETE $ORG/notifications/*`,
	`DELETE $ORG/proxycache`,
	`DELETE $ORG/mirror`,
	`DELETE $LEVEL/autoprunepolicy/*`,
	`DELETE $LEVEL/immutabilitypolicy/*`,
	`DELETE $REPO/notification/*`,
	`DELETE $REPO/permissions/user/$account`,
	`DELETE $REPO/permissions/team/$team`,
	`DELETE $REPO`,
}

// RandomEdits draws edits to the things that [Random] declares, and to a few others. Quay refuses some of them.
func RandomEdits(t *rapid.T, org string) []Edit {
	edits := make([]Edit, oneOf(t, 0, 8, 30))
	for i := range edits {
		robot, repo := oneOf(t, append([]string{"stray"}, robots...)...), oneOf(t, append([]string{"stray"}, repositories...)...)
		orgPath, repoPath := "/organization/"+org, "/repository/"+org+"/"+repo
		// Rapid favours small numbers, so each edit starts from another place in the list.
		template := editTemplates[(i*7+rapid.IntRange(0, len(editTemplates)-1).Draw(t, ""))%len(editTemplates)]
		edits[i] = Edit(strings.NewReplacer(
			"$ORG", orgPath, "$REPO", repoPath, "$LEVEL", oneOf(t, orgPath, repoPath), "$org", org, "$name", repo, "$robot", robot,
			"$teamRole", oneOf(t, "member", "admin"), "$team", oneOf(t, append([]string{"stray"}, teams...)...),
			"$account", oneOf(t, "carol", org+"+"+robot, oneOf(t, people...)), "$role", string(oneOf(t, roles[1:]...)),
			"$visibility", oneOf(t, "public", "private"), "$title", oneOf(t, "by hand", titles[0]),
		).Replace(template))
	}
	return edits
}
