package quayclient

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRoutableRepository(t *testing.T) {
	for _, name := range []string{
		"app", "a/b/c", "tag", "mirror", "tag/y", "mirror/health", "permissions/user", "a/permissions", "a/tags", "a/mytag/y", "a/mirror/b", "a/tag/b/c",
	} {
		assert.True(t, RoutableRepository(name), name)
	}
	for _, name := range []string{
		"", ".", "..", "a/", "/a", "a//b", "a/../b", "a/./b", "a\n",
		"x/tag", "x/logs", "x/aggregatelogs", "x/mirror", "x/build", "x/trigger", "x/tokens", "x/notification", "x/autoprunepolicy",
		"x/immutabilitypolicy", "x/changestate", "x/authorizedemail", "x/permissions/user", "x/permissions/team", "x/trigger/y/fields",
		"x/tag/y", "w/x/tag/y", "x/build/y", "x/trigger/y", "x/tokens/y", "x/notification/y", "x/autoprunepolicy/y", "x/immutabilitypolicy/y",
		"x/permissions/user/y", "x/permissions/team/y",
	} {
		assert.False(t, RoutableRepository(name), name)
	}
}

func TestNameThatWouldAddressSomethingElseIsNotSent(t *testing.T) {
	client, ctx := scripted(t), t.Context()
	for _, name := range []string{"", ".", "..", "x/tag/y", "../p", "a\x00"} {
		assertKind(t, nil, client.DeleteOrganization(ctx, name))
		assertKind(t, nil, client.DeleteTeam(ctx, "o", name))
		assertKind(t, nil, client.RemoveTeamMember(ctx, "o", "devs", name))
		assertKind(t, nil, client.DeleteRepository(ctx, "o", name))
		assertKind(t, nil, client.DeleteRepository(ctx, name, "app"))
		assertKind(t, nil, client.DeleteNotification(ctx, "o", "app", name))
		assertKind(t, nil, client.CreateRepository(ctx, "o", name, "", false))
		assertKind(t, nil, client.CreateRepository(ctx, name, "app", "", false))
	}
}
