package quayclient

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func refusal(step int) answer { return recorded("settings/refusals", step) }

var registryContracts = []contract{{
	name: "ListAllOrganizations",
	call: func(ctx context.Context, c *Client) (any, error) { return c.ListAllOrganizations(ctx) },
	script: []exchange{
		{"GET /api/v1/superuser/organizations/?limit=100", "", literal(200, `{"organizations": [{"name": "p"}], "next_page": "x="}`)},
		{"GET /api/v1/superuser/organizations/?limit=100&next_page=x%3D", "", literal(200, `{"organizations": [{"name": "o"}]}`)},
	},
	want: []string{"o", "p"},
}}

func TestTheListOfAllOrganizationsEndsWhenPagingStartsAgain(t *testing.T) {
	page := exchange{answer: literal(200, `{"organizations": [{"name": "p"}], "next_page": "x"}`)}
	_, err := scripted(t, page, page).ListAllOrganizations(t.Context())
	assertKind(t, ErrUnavailable, err)
}

func TestCauses(t *testing.T) {
	for _, tt := range []struct {
		name, call string
		answers    []answer
		kind       error
		cause      Cause
	}{
		{"a live token without a user scope", "CurrentUser", []answer{refusal(0), refusal(1)}, ErrForbidden, CauseNoUserScope},
		{"a dead token", "CurrentUser", []answer{refusal(0), refusal(2)}, ErrUnauthorized, ""},
		{"a gateway's 403 does not make a token alive", "CurrentUser", []answer{refusal(0), html(403)}, ErrUnauthorized, ""},
		{"read-only mode", "PutTeam", []answer{refusal(17)}, ErrUnavailable, CauseReadOnly},
		{"read-only mode, in the registry's form", "PutTeam", []answer{refusal(25)}, ErrUnavailable, CauseReadOnly},
		{"any other 503", "PutTeam", []answer{html(503)}, ErrUnavailable, ""},
		{"a new private repository", "CreateRepository", []answer{refusal(19)}, nil, CausePlanLimit},
		{"a repository that turns private", "SetRepositoryVisibility", []answer{refusal(20)}, nil, CausePlanLimit},
		{"a deleted name for an organization", "CreateOrganization", []answer{refusal(21)}, nil, CauseNameReserved},
		{"a deleted name for a user", "CreateUser", []answer{refusal(22)}, nil, CauseNameReserved},
		{"a second first user", "CreateFirstUser", []answer{recorded("first-user", 5)}, nil, CauseHasUsers},
		{"a first user's short password", "CreateFirstUser", []answer{recorded("first-user", 1)}, nil, ""},
		{"a first user without the feature", "CreateFirstUser", []answer{recorded("first-user-off", 0)}, ErrNoRoute, ""},
		{"a taken address, outside a sign-in", "CreateOrganization", []answer{recorded("organizations", 18)}, nil, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := callOf(t, tt.call)(t.Context(), scripted(t, convert(tt.answers, func(a answer) exchange { return exchange{answer: a} })...))
			assertKind(t, tt.kind, err)
			assert.Equal(t, tt.cause, CauseOf(err))
		})
	}
}

func TestCausesOfARefusedSignIn(t *testing.T) {
	for cause, want := range map[Cause]struct {
		step int
		kind error
	}{CauseUnverified: {8, ErrUnauthorized}, CauseOtherAccount: {23, ErrUnauthorized}, CauseSignInCrash: {24, ErrUnavailable}} {
		client, _ := mockClient(t, Options{Username: "admin", Password: "password"}, literal(200, `{"csrf_token": "c5rf"}`)(t).Then(refusal(want.step)(t)))
		_, err := client.CurrentUser(t.Context())
		assertKind(t, want.kind, err)
		assert.Equal(t, cause, CauseOf(err))
	}
}

func TestARefusalTellsTheScopeOfItsRequest(t *testing.T) {
	for call, want := range map[string]Scope{
		"PutTeam": ScopeOrgAdmin, "CreateRepository": ScopeOrgAdmin, "GetQuota": ScopeOrgAdmin,
		"SetUserPermission": ScopeRepoAdmin, "DeleteRepository": ScopeRepoAdmin,
		"CreateOrganization": ScopeUserAdmin, "ListRobotPermissions": ScopeUserAdmin,
		"CreateUser": ScopeSuperUser, "CreateQuota": ScopeSuperUser, "UpdateQuotaLimit": ScopeSuperUser, "SyncTeam": ScopeSuperUser,
	} {
		_, err := callOf(t, call)(t.Context(), scripted(t, exchange{answer: refusal(4)}))
		failure, _ := errors.AsType[*APIError](err)
		require.NotNil(t, failure, call)
		assert.Equal(t, want, failure.Scope(), call)
	}
}

func TestEveryErrorNamesWhatWasAskedFor(t *testing.T) {
	for _, tt := range contracts {
		_, err := tt.call(t.Context(), scripted(t, exchange{answer: html(500)}))
		method, target, _ := strings.Cut(tt.script[0].request, " ")
		if path, _, _ := strings.Cut(target, "?"); !strings.Contains(path, "%") {
			assert.ErrorContains(t, err, method+" "+path+": HTTP 500", tt.name)
		}
	}
	err := scripted(t).DeleteTeam(t.Context(), "o", "{org}\x1b[0m"+strings.Repeat("é", 5000))
	assert.Regexp(t, `^DELETE /api/v1/organization/o/team/\{org\} \[0mé{263}\.\.\.: not sent`, err)
}
