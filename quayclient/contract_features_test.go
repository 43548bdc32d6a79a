package quayclient

import (
	"context"
	"slices"
	"time"
)

var (
	upstream   = RegistryCredentials{Username: "user", Password: "secret"}
	repoMirror = RepositoryMirror{
		MirrorSettings:    MirrorSettings{Enabled: true, Robot: "o+bot", IntervalSeconds: 3600, TimeoutSeconds: 600, Proxy: MirrorProxy{HTTPProxy: testURL}},
		ExternalReference: "up.example/app", Tags: []string{"v*", "latest", "v*"},
	}
	orgMirror = OrganizationMirror{
		MirrorSettings: MirrorSettings{Robot: "o+bot", IntervalSeconds: 3600, Insecure: true},
		RegistryType:   "harbor", RegistryURL: "https://up.example", Namespace: "library",
	}
	recordedStart = time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
)

const (
	repoMirrorJSON = `"is_enabled": true, "robot_username": "o+bot", "sync_interval": 3600, "external_reference": "up.example/app",
		"root_rule": {"rule_kind": "tag_glob_csv", "rule_value": ["v*", "latest", "v*"]}, "external_registry_config": {"verify_tls": true,
		"unsigned_images": false, "proxy": {"http_proxy": "https://quay.example", "https_proxy": null, "no_proxy": null}}`
	orgMirrorJSON = `"is_enabled": false, "robot_username": "o+bot", "sync_interval": 3600, "external_registry_type": "harbor",
		"external_registry_url": "https://up.example", "external_namespace": "library", "visibility": "private", "repository_filters": [],
		"external_registry_config": {"verify_tls": false, "proxy": {"http_proxy": null, "https_proxy": null, "no_proxy": null}}`
	credentialsJSON   = `, "external_registry_username": "user", "external_registry_password": "secret"`
	noCredentialsJSON = `, "external_registry_username": null, "external_registry_password": null`
	timeoutJSON       = `, "skopeo_timeout_interval": 600`
	// The clock of testing/synctest starts at this time.
	firstSyncJSON = `, "sync_start_date": "2000-01-01T00:00:00Z"`
)

var featureContracts = []contract{
	{
		name:   "GetQuota",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetQuota(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/quota", "", recorded("quota", 7)}},
		want:   &Quota{ID: 7, LimitBytes: 1 << 30, Limits: []QuotaLimit{}},
	},
	{
		name: "GetQuota with limits",
		call: func(ctx context.Context, c *Client) (any, error) { return c.GetQuota(ctx, "o") },
		script: []exchange{
			{"GET /api/v1/organization/o/quota", "", literal(200, `[{"id": 1, "limit_bytes": 5, "limits": [{"id": 2, "type": "Reject", "limit_percent": 90}]}]`)},
		},
		want: &Quota{ID: 1, LimitBytes: 5, Limits: []QuotaLimit{{2, QuotaReject, 90}}},
	},
	{
		name:   "GetQuota with none",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetQuota(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/quota", "", recorded("quota", 1)}},
		want:   (*Quota)(nil),
	},
	{
		name: "GetQuota with the registry's default",
		call: func(ctx context.Context, c *Client) (any, error) { return c.GetQuota(ctx, "o") },
		script: []exchange{
			{"GET /api/v1/organization/o/quota", "", literal(200, `[{"id": null, "limit_bytes": 5, "default_config": true, "limits": []}]`)},
		},
		want: (*Quota)(nil),
	},
	{
		name:   "CreateQuota",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.CreateQuota(ctx, "o", 1<<30) },
		script: []exchange{{"POST /api/v1/superuser/organization/o/quota", `{"limit_bytes": 1073741824}`, recorded("quota", 5)}},
	},
	{
		name:   "UpdateQuota",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.UpdateQuota(ctx, "o", 7, 1e10) },
		script: []exchange{{"PUT /api/v1/superuser/organization/o/quota/7", `{"limit_bytes": 10000000000}`, recorded("quota", 9)}},
	},
	{
		name:   "DeleteQuota",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteQuota(ctx, "o", 7) },
		script: []exchange{{"DELETE /api/v1/superuser/organization/o/quota/7", "", recorded("quota", 22)}},
	},
	{
		name: "CreateQuotaLimit",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateQuotaLimit(ctx, "o", 7, QuotaLimit{Type: QuotaWarning, Percent: 80})
		},
		script: []exchange{{"POST /api/v1/organization/o/quota/7/limit", `{"type": "Warning", "threshold_percent": 80}`, recorded314("quota", 12)}},
	},
	{
		name: "UpdateQuotaLimit",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateQuotaLimit(ctx, "o", 7, QuotaLimit{ID: 8, Type: QuotaReject, Percent: 100})
		},
		script: []exchange{{"PUT /api/v1/organization/o/quota/7/limit/8", `{"type": "Reject", "threshold_percent": 100}`, recorded314("quota", 18)}},
	},
	{
		name:   "DeleteQuotaLimit",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteQuotaLimit(ctx, "o", 7, 8) },
		script: []exchange{{"DELETE /api/v1/organization/o/quota/7/limit/8", "", recorded314("quota", 19)}},
	},
	{
		name:   "GetProxyCache",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetProxyCache(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/proxycache", "", recorded("proxy-cache", 8)}},
		want:   &ProxyCache{Registry: "127.0.0.1:8318/upstream", ExpirationSeconds: 3600, Insecure: true},
	},
	{
		name:   "GetProxyCache with a null expiration",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetProxyCache(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/proxycache", "", recorded("proxy-cache", 23)}},
		want:   &ProxyCache{Registry: "127.0.0.1:8318/upstream"},
	},
	{
		name:   "GetProxyCache with none",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetProxyCache(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/proxycache", "", recorded("proxy-cache", 1)}},
		want:   (*ProxyCache)(nil),
	},
	{
		name: "CreateProxyCache",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateProxyCache(ctx, "o", ProxyCache{Registry: "up.example", ExpirationSeconds: 60}, upstream)
		},
		script: []exchange{
			{"POST /api/v1/organization/o/proxycache", `{"org_name": "o", "upstream_registry": "up.example", "expiration_s": 60, "insecure": false,
				"upstream_registry_username": "user", "upstream_registry_password": "secret"}`, recorded("proxy-cache", 7)},
		},
	},
	{
		name:   "DeleteProxyCache",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteProxyCache(ctx, "o") },
		script: []exchange{{"DELETE /api/v1/organization/o/proxycache", "", recorded("proxy-cache", 19)}},
	},
	{
		name:   "GetRepositoryMirror",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRepositoryMirror(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app/mirror", "", recorded("repository-mirror", 7)}},
		want: &RepositoryMirror{
			MirrorSettings:    MirrorSettings{Enabled: true, Robot: "o+bot", IntervalSeconds: 3600, TimeoutSeconds: 300},
			ExternalReference: "127.0.0.1:8318/upstream/app", Tags: []string{"latest", "v*"}, Status: MirrorStatus{SyncStatus: "NEVER_RUN", Username: "user", NextSync: recordedStart},
		},
	},
	{
		name:   "GetRepositoryMirror on Quay 3.14",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRepositoryMirror(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app/mirror", "", recorded314("repository-mirror", 16)}},
		want: &RepositoryMirror{
			MirrorSettings:    MirrorSettings{Robot: "o+bot", IntervalSeconds: 7200, Insecure: true, Proxy: MirrorProxy{HTTPProxy: testURL}},
			ExternalReference: "127.0.0.1:8318/upstream/app", Tags: repoMirror.Tags, Status: MirrorStatus{SyncStatus: "NEVER_RUN", NextSync: recordedStart},
		},
	},
	{
		name:   "GetRepositoryMirror with none",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRepositoryMirror(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app/mirror", "", recorded("repository-mirror", 3)}},
		want:   (*RepositoryMirror)(nil),
	},
	{
		name: "CreateRepositoryMirror sends the timeout when asked",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateRepositoryMirror(ctx, "o", "app", repoMirror, upstream)
		},
		script: []exchange{
			{"GET /api/v1/organization/o/robots/bot", "", recorded("repository-mirror", 2)},
			{"POST /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + firstSyncJSON + credentialsJSON + "}", recorded("repository-mirror", 4)},
			{"POST /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + firstSyncJSON + credentialsJSON + timeoutJSON + "}", recorded("repository-mirror", 5)},
		},
	},
	{
		name: "CreateRepositoryMirror never sends the timeout to Quay 3.14",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateRepositoryMirror(ctx, "o", "app", repoMirror, upstream)
		},
		script: []exchange{
			{"GET /api/v1/organization/o/robots/bot", "", recorded("repository-mirror", 2)},
			{"POST /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + firstSyncJSON + credentialsJSON + "}", recorded314("repository-mirror", 4)},
		},
	},
	{
		name: "UpdateRepositoryMirror clears both credentials",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateRepositoryMirror(ctx, "o", "app", repoMirror, &RegistryCredentials{})
		},
		script: []exchange{
			readIdleMirror,
			{"PUT /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + timeoutJSON + noCredentialsJSON + "}", recorded("repository-mirror", 12)},
			{"GET /api/v1/repository/o/app/mirror", "", recorded("repository-mirror", 16)},
		},
	},
	{
		name: "UpdateRepositoryMirror repairs a lost proxy key",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateRepositoryMirror(ctx, "o", "app", repoMirror, nil)
		},
		script: []exchange{
			readIdleMirror,
			{"PUT /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + timeoutJSON + "}", recorded("repository-mirror", 10)},
			{"GET /api/v1/repository/o/app/mirror", "", recorded("repository-mirror", 11)},
			{"PUT /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + timeoutJSON + "}", recorded("repository-mirror", 12)},
		},
	},
	{
		name: "SetRepositoryMirrorConnection names no robot",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetRepositoryMirrorConnection(ctx, "o", "app", RepositoryMirror{}, &RegistryCredentials{})
		},
		script: []exchange{readIdleMirror, {
			"PUT /api/v1/repository/o/app/mirror",
			`{"external_registry_config": {"verify_tls": true, "unsigned_images": false, "proxy": {"http_proxy": null, "https_proxy": null, "no_proxy": null}}` + noCredentialsJSON + "}",
			recorded("repository-mirror", 12),
		}},
	},
	{
		name: "DisableRepositoryMirror",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DisableRepositoryMirror(ctx, "o", "app")
		},
		script: []exchange{readIdleMirror, {"PUT /api/v1/repository/o/app/mirror", `{"is_enabled": false}`, recorded("repository-mirror", 19)}},
	},
	{
		name:   "GetOrganizationMirror",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetOrganizationMirror(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/mirror", "", recorded("organization-mirror", 12)}},
		want: &OrganizationMirror{
			MirrorSettings: MirrorSettings{Enabled: true, Robot: "o+bot", IntervalSeconds: 3600, TimeoutSeconds: 300, Insecure: true},
			RegistryType:   "quay", RegistryURL: testURL, Namespace: "upstream", RepositoryFilters: []string{"b*", "a*"},
			Status: MirrorStatus{SyncStatus: "NEVER_RUN", Username: "user", NextSync: recordedStart},
		},
	},
	{
		name:   "GetOrganizationMirror with none",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetOrganizationMirror(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/mirror", "", recorded("organization-mirror", 1)}},
		want:   (*OrganizationMirror)(nil),
	},
	{
		name: "CreateOrganizationMirror",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateOrganizationMirror(ctx, "o", orgMirror, upstream)
		},
		script: []exchange{
			{"POST /api/v1/organization/o/mirror", "{" + orgMirrorJSON + firstSyncJSON + credentialsJSON + "}", recorded("organization-mirror", 10)},
		},
	},
	{
		name: "UpdateOrganizationMirror",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateOrganizationMirror(ctx, "o", orgMirror, nil)
		},
		script: []exchange{{"PUT /api/v1/organization/o/mirror", "{" + orgMirrorJSON + "}", recorded("organization-mirror", 13)}},
	},
	{
		name:   "DeleteOrganizationMirror",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteOrganizationMirror(ctx, "o") },
		script: []exchange{{"DELETE /api/v1/organization/o/mirror", "", recorded("organization-mirror", 22)}},
	},
	{
		name:   "ListNotifications",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListNotifications(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app/notification/", "", recorded("notifications", 5)}},
		want: slices.Repeat([]Notification{
			{ID: anyString, Title: "pushes", Event: "repo_push", Method: "slack", Config: NotificationConfig{URL: testURL + "/hook"}},
		}, 2),
	},
	{
		name: "ListNotifications with configs of any shape",
		call: func(ctx context.Context, c *Client) (any, error) { return c.ListNotifications(ctx, "o", "app") },
		script: []exchange{
			{"GET /api/v1/repository/o/app/notification/", "", literal(200, `{"notifications": [
				{"uuid": "a", "title": null, "event": "e", "method": "m", "config": {"target": {"kind": "team", "name": "devs", "avatar": {}}},
					"event_config": {"level": 0, "days": "7"}, "number_of_failures": 3},
				{"uuid": "b", "event": "e", "method": "m", "config": [], "event_config": {"level": "2", "days": "soon"}}]}`)},
		},
		want: []Notification{
			{
				ID: "a", Event: "e", Method: "m", Failures: 3,
				Config: NotificationConfig{Target: NotificationTarget{"team", "devs"}}, EventConfig: NotificationEventConfig{Level: "0", Days: 7},
			},
			{ID: "b", Event: "e", Method: "m", EventConfig: NotificationEventConfig{Level: "2"}},
		},
	},
	{
		name: "CreateNotification",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateNotification(ctx, "o", "app", Notification{Title: "t", Event: "repo_push", Method: "slack", Config: NotificationConfig{URL: "https://h"}})
		},
		script: []exchange{
			{"POST /api/v1/repository/o/app/notification/", `{"title": "t", "event": "repo_push", "method": "slack", "config": {"url": "https://h"}, "eventConfig": {}}`, recorded("notifications", 3)},
		},
		want: anyString,
	},
	{
		name: "CreateNotification for critical vulnerabilities",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateNotification(ctx, "o", "app", Notification{
				Event: "vulnerability_found", Method: "quay_notification",
				Config: NotificationConfig{Target: NotificationTarget{"team", "owners"}}, EventConfig: NotificationEventConfig{Level: "0"},
			})
		},
		script: []exchange{
			{"POST /api/v1/repository/o/app/notification/", `{"event": "vulnerability_found", "method": "quay_notification",
				"config": {"target": {"kind": "team", "name": "owners"}}, "eventConfig": {"level": 0}}`, recorded("notifications", 15)},
		},
		want: anyString,
	},
	{
		name: "DeleteNotification",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeleteNotification(ctx, "o", "app", "id")
		},
		script: []exchange{{"DELETE /api/v1/repository/o/app/notification/id", "", recorded("notifications", 8)}},
	},
	{
		name: "ResetNotification",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.ResetNotification(ctx, "o", "app", "id")
		},
		script: []exchange{{"POST /api/v1/repository/o/app/notification/id", "", recorded("notifications", 7)}},
	},
	{
		name:   "ListOrganizationNotifications",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListOrganizationNotifications(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/notifications", "", recorded("organization-notifications", 4)}},
		want: slices.Repeat([]Notification{{
			ID: anyString, Title: "nearly full", Event: "quota_warning", Method: "slack", Config: NotificationConfig{URL: "https://hooks.example.test/quota"},
		}}, 2),
	},
	{
		name: "CreateOrganizationNotification",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateOrganizationNotification(ctx, "o", Notification{Title: "t", Event: "quota_error", Method: "slack", Config: NotificationConfig{URL: "https://h"}})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/notifications", `{"title": "t", "event": "quota_error", "method": "slack", "config": {"url": "https://h"}, "eventConfig": {}}`, recorded("organization-notifications", 2)},
		},
		want: anyString,
	},
	{
		name: "CreateOrganizationNotification by e-mail sends an empty config",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateOrganizationNotification(ctx, "o", Notification{Event: "quota_warning", Method: "email"})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/notifications", `{"event": "quota_warning", "method": "email", "config": {}, "eventConfig": {}}`, recorded("organization-notifications", 15)},
		},
		want: anyString,
	},
	{
		name: "DeleteOrganizationNotification",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeleteOrganizationNotification(ctx, "o", "id")
		},
		script: []exchange{{"DELETE /api/v1/organization/o/notifications/id", "", recorded("organization-notifications", 7)}},
	},
	{
		name: "ResetOrganizationNotification",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.ResetOrganizationNotification(ctx, "o", "id")
		},
		script: []exchange{{"POST /api/v1/organization/o/notifications/id", "", recorded("organization-notifications", 12)}},
	},
}
