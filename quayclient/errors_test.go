package quayclient

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestErrorKinds(t *testing.T) {
	tests := []struct {
		name, call string
		answer     answer
		want       error
	}{
		{"dead token on a read", "ListMembers", recorded("auth", 3), ErrUnauthorized},
		{"dead token on a write", "PutTeam", recorded("auth", 21), ErrUnauthorized},
		{"ended session on a new repository", "CreateRepository", literal(400, `{"detail": "Must provide a namespace or must be logged in."}`), ErrUnauthorized},
		{"no admin", "PutTeam", recorded("auth", 22), ErrForbidden},
		{"no admin, as a bare message", "ListRobotPermissions", recorded("auth", 17), ErrForbidden},
		{"deleting a missing organization", "DeleteOrganization", recorded("organizations", 29), ErrForbidden},

		{"missing organization", "GetOrganization", recorded("auth", 26), ErrNotFound},
		{"missing team", "DeleteTeam", recorded("teams", 27), ErrNotFound},
		{"missing member", "RemoveTeamMember", recorded("teams", 17), ErrNotFound},
		{"missing robot", "GetRobot", recorded("robots", 4), ErrNotFound},
		{"missing robot's federations", "GetRobotFederations", recorded("robot-federation", 1), ErrNotFound},
		{"missing grant", "DeleteUserPermission", recorded("permissions", 7), ErrNotFound},
		{"missing team grant", "DeleteTeamPermission", literal(400, `{"detail": "Team does not have permission for repo."}`), ErrNotFound},
		{"missing notification", "DeleteNotification", recorded("notifications", 9), ErrNotFound},
		{"missing notification of an organization", "DeleteOrganizationNotification", recorded("organization-notifications", 8), ErrNotFound},
		{"missing policy", "DeletePrunePolicy", recorded("auto-prune", 26), ErrNotFound},

		{"organization again", "CreateOrganization", recorded("organizations", 2), ErrAlreadyExists},
		{"member again", "AddTeamMember", recorded("teams", 8), ErrAlreadyExists},
		{"robot again", "CreateRobot", recorded("robots", 2), ErrAlreadyExists},
		{"repository again", "CreateRepository", recorded("repositories", 2), ErrAlreadyExists},
		{"prune policy again", "CreatePrunePolicy", recorded("auto-prune", 3), ErrAlreadyExists},
		{"immutability policy again", "CreateImmutabilityPolicy", recorded("immutability", 4), ErrAlreadyExists},
		{"user again", "CreateUser", recorded("users", 4), ErrAlreadyExists},
		{"quota again", "CreateQuota", recorded("quota", 6), ErrAlreadyExists},
		{"proxy cache again", "CreateProxyCache", recorded("proxy-cache", 9), ErrAlreadyExists},
		{"mirror again, as a bare detail", "CreateOrganizationMirror", recorded("repository-mirror", 6), ErrAlreadyExists},
		{"organization mirror again", "CreateOrganizationMirror", recorded("organization-mirror", 11), ErrAlreadyExists},

		{"unknown member", "AddTeamMember", recorded("teams", 9), ErrUnknownUser},
		{"unknown grantee", "SetUserPermission", recorded("permissions", 13), ErrUnknownUser},
		{"unknown delegate", "CreateDefaultPermission", recorded("default-permissions", 15), ErrUnknownUser},
		{"unknown creator", "CreateDefaultPermission", recorded("default-permissions", 16), ErrUnknownUser},

		{"redirect to the web pages", "GetOrganizationMirror", recorded314("organization-mirror", 1), ErrNoRoute},
		{"notifications of an organization before 3.18", "ListOrganizationNotifications", recorded314("organization-notifications", 1), ErrNoRoute},
		{"HTML 404", "ListImmutabilityPolicies", recorded314("immutability", 18), ErrNoRoute},
		{"HTML 405", "CreateImmutabilityPolicy", recorded314("immutability", 2), ErrNoRoute},
		{"HTML 404 for an organization", "GetOrganization", html(404), ErrNoRoute},
		{"HTML 404 for a user", "UserExists", html(404), ErrNoRoute},
		{"a gateway's JSON 404", "GetOrganization", literal(404, `{"message": "no Route matched with those values"}`), ErrNoRoute},
		{"a gateway's JSON 404 for a user", "UserExists", literal(404, `{"message": "Not Found"}`), ErrNoRoute},
		{"not in the directory", "LinkUser", recorded("directory-users", 8), ErrUnknownUser},
		{"a full DN", "SyncTeam", recorded("team-sync-ldap", 4), ErrUnknownGroup},
		{"the mail server refuses", "AddTeamMember", recorded("invitations", 21), ErrMailFailed},
		{"no such invitation", "WithdrawInvitation", recorded("invitations", 19), ErrNotFound},
		{"no directory", "LinkUser", recorded("users", 3), ErrNoRoute},
		{"PUT taken for a nested repository", "SetRepositoryState", recorded("notifications", 6), ErrNoRoute},
		{"DELETE taken for a nested repository", "DeletePrunePolicy", recorded314("immutability", 27), ErrNoRoute},

		{"sync without a mirror", "SyncRepositoryMirror", recorded("repository-mirror", 3), ErrNotFound},
		{"sync without an organization mirror", "SyncOrganizationMirror", recorded("organization-mirror-sync", 3), ErrNotFound},
		{"sync during a sync", "SyncRepositoryMirror", recorded("repository-mirror-sync", 16), ErrSyncInProgress},
		{"sync during an organization's sync", "SyncOrganizationMirror", recorded("organization-mirror-sync", 10), ErrSyncInProgress},

		{"robot in use", "DeleteRobot", recorded("repository-mirror", 21), ErrInUse},

		{"tags of a missing repository", "HasRestorableTags", recorded("tags", 6), ErrNotFound},
		{"tags of a deleted repository", "HasRestorableTags", recorded("tags", 12), ErrNotFound},
		{"tags of a private repository with a dead token", "HasRestorableTags", recorded("tags", 7), ErrUnauthorized},
		{"tags of a missing repository with a dead token", "HasRestorableTags", recorded("tags", 9), ErrUnauthorized},
		{"tags without a grant", "HasRestorableTags", recorded("tags", 10), ErrForbidden},

		{"rate limit", "GetOrganization", html(429), ErrRateLimited},
		{"read-only registry", "PutTeam", literal(503, `{"message": "System is currently read-only"}`), ErrUnavailable},
		{"redirect to HTTPS", "GetOrganization", literal(308, "", "Location", testURL+"/api/v1/organization/o"), ErrUnavailable},
		{"visibility of a missing repository", "SetRepositoryVisibility", recorded("repositories", 13), ErrUnavailable},

		{"invalid name", "CreateOrganization", recorded("organizations", 11), nil},
		{"e-mail address in use", "CreateOrganization", recorded("organizations", 18), nil},
		{"e-mail address in use, as database text", "CreateUser",
			literal(400, `{"message": "duplicate key value violates unique constraint\nDETAIL: Key (email)=(a@b) already exists"}`), nil},
		{"a repository's event for an organization", "CreateOrganizationNotification", recorded("organization-notifications", 21), nil},
		{"last admin team", "DeleteTeam", recorded("teams", 21), nil},
		{"a mirror's missing robot", "UpdateRepositoryMirror", recorded("repository-mirror", 23), nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := callOf(t, tt.call)(t.Context(), scripted(t, exchange{answer: tt.answer}))
			assertKind(t, tt.want, err)
		})
	}
}

func failing(err error) answer {
	return func(*testing.T) httpmock.Responder { return httpmock.NewErrorResponder(err) }
}

func TestErrorMessages(t *testing.T) {
	reset := &net.OpError{Op: "read", Net: "tcp", Source: &net.TCPAddr{Port: 54321}, Addr: &net.TCPAddr{Port: 443}, Err: syscall.ECONNRESET}
	tests := []struct {
		name   string
		answer answer
		want   string
	}{
		{"full shape", recorded("auth", 23), "HTTP 400: 'role' is a required property"},
		{"bare message", recorded("organizations", 23), "HTTP 400: Invalid tag expiration option"},
		{"bare detail", recorded("repository-mirror", 14), "HTTP 400: Incorrect DateTime format for sync_start_date."},
		{"bare error", recorded("auth", 21), "HTTP 403: CSRF token was invalid or missing."},
		{"HTML is not shown", html(502), "HTTP 502: Bad Gateway"},
		{"JSON of another shape is not shown", literal(400, `{"message": {"token": "x"}}`), "HTTP 400: Bad Request"},
		{"one printable line", literal(400, `{"detail": "a\u001b[0m\r\nOn instance: {}"}`), "HTTP 400: a [0m"},
		{"bounded", literal(400, `{"detail": "`+strings.Repeat("é", 5000)+`"}`), "HTTP 400: " + strings.Repeat("é", 300) + "..."},
		{"echoed token", literal(400, `{"detail": "bad header Bearer `+testToken+`"}`), "HTTP 400: bad header Bearer ***"},
		{"token in a transport error", failing(errors.New("malformed response " + testToken)), "malformed response ***"},
		{"no local port", failing(reset), "read tcp :443: " + syscall.ECONNRESET.Error()},
		{"only the host of a redirect", literal(302, "", "Location", "https://u:p@sso.example/in?state=x"),
			"HTTP 302: doubtful reply: a redirect to https://sso.example, which is not followed"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			err := scripted(t, exchange{answer: tt.answer}).DeleteTeam(t.Context(), "o", "devs")
			assert.EqualError(t, err, "DELETE /api/v1/organization/o/team/devs: "+tt.want)
		})
	}
}

func TestErrorCarriesQuaysType(t *testing.T) {
	_, err := scripted(t, exchange{answer: recorded("auth", 16)}).ListMembers(t.Context(), "o")
	assert.Equal(t, &APIError{
		Method: "GET", Route: "/api/v1/organization/{org}/members", Path: "/api/v1/organization/o/members",
		Status: 403, Type: "insufficient_scope", Message: "Unauthorized", kind: ErrForbidden,
	}, err)
}

func TestErrorHidesSecretsThatQuayEchoes(t *testing.T) {
	for call, secret := range map[string]string{
		"UpdateUser": "long-enough", "CreateProxyCache": "secret", "CreateOrganizationMirror": "secret",
		"UpdateRepositoryMirror": testURL, "CreateNotification": "https://h", "CreateOrganizationNotification": "https://h",
	} {
		t.Run(call, func(t *testing.T) {
			script := []exchange{{answer: literal(400, `{"detail": "'`+secret+`' is wrong"}`)}}
			if call == "UpdateRepositoryMirror" {
				script = []exchange{readIdleMirror, script[0]}
			}
			_, err := callOf(t, call)(t.Context(), scripted(t, script...))
			require.ErrorContains(t, err, "'***' is wrong")
			assert.NotContains(t, fmt.Sprintf("%#v", err), secret)
		})
	}
}
