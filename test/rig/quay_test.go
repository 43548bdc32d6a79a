package rig

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// clientThrough returns a client that reaches Quay as the operator would.
func clientThrough(t *testing.T, proxy *Proxy) *quayclient.Client {
	t.Helper()
	secret := proxy.Credentials()
	client, err := quayclient.New(quayclient.Options{
		URL: secret["quayHost"], Token: secret["quayToken"], Username: secret["quayUser"], Password: secret["quayPassword"],
	})
	require.NoError(t, err)
	return client
}

func TestStopDeletesWhatTheRunMadeAndNothingElse(t *testing.T) {
	ctx := t.Context()
	registry := quaytest.New(quaytest.Options{})
	server := registry.Start()
	defer server.Close()
	createByHand := func(org string) {
		_, err := registry.Do("admin", http.MethodPost, "/api/v1/organization/", `{"name": "`+org+`"}`)
		require.NoError(t, err)
	}
	createByHand("older")
	t.Setenv("QUAY_URL", server.URL+"/api/v1/\n")
	t.Setenv("QUAY_TOKEN", registry.AdminToken())
	quay, err := StartQuay(ctx, quaytest.Options{})
	require.NoError(t, err)
	operator := clientThrough(t, quay.Proxy)

	require.NoError(t, operator.CreateOrganization(ctx, "by-operator", ""))
	require.NoError(t, quay.Client.CreateOrganization(ctx, "by-test", ""))
	require.Error(t, operator.CreateOrganization(ctx, "older", ""))
	require.NoError(t, operator.CreateOrganization(ctx, "reused", ""))
	require.NoError(t, operator.DeleteOrganization(ctx, "reused"))
	createByHand("reused")
	require.NoError(t, quay.EnsureUsers(ctx, "alice", "newcomer"))
	require.Contains(t, registry.Users(), "newcomer")

	require.NoError(t, quay.Stop(ctx))
	assert.ElementsMatch(t, []string{"older", "reused"}, registry.Organizations())
	assert.Contains(t, registry.Users(), "alice")
	assert.NotContains(t, registry.Users(), "newcomer")
}

func TestProxyRecordsRequestsByOrganization(t *testing.T) {
	ctx := t.Context()
	quay, err := StartQuay(ctx, quaytest.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, quay.Stop(ctx)) }()
	operator, org := clientThrough(t, quay.Proxy), UniqueName("rig")

	require.NoError(t, operator.CreateOrganization(ctx, org, org+"@example.test"))
	require.NoError(t, operator.CreateRepository(ctx, org, "web", "", false))
	require.NoError(t, quay.PushTag(ctx, org, "web", "v1"))
	require.NoError(t, quay.Client.SetRepositoryDescription(ctx, org, "web", "by hand"))
	repositories, err := operator.ListRepositories(ctx, org, quayclient.ListOptions{LastModified: true})
	require.NoError(t, err)
	require.Len(t, repositories, 1)
	assert.True(t, repositories[0].HasTags)

	requests := quay.Requests().For(org)
	require.Equal(t, []string{"POST /api/v1/organization/", "POST /api/v1/repository", "GET /api/v1/repository"}, requests.Strings())
	assert.Equal(t, http.StatusCreated, requests[0].Status)
	assert.Len(t, quay.Requests().Writes(), 2)
}
