package quaytest

import "strings"

type organizationMirror struct {
	mirror
	RegistryType string   `json:"external_registry_type"`
	URL          string   `json:"external_registry_url"`
	Namespace    string   `json:"external_namespace"`
	Filters      []string `json:"repository_filters"`
	Visibility   string   `json:"visibility"`
	CreationDate string   `json:"creation_date"`
}

var syncStatuses = []string{cancelled, "FAIL", neverRun, "SUCCESS", syncing, syncNow, "SKIP"}

func mirroredOrganization(action string) *reply {
	return invalid("Cannot %s: organization is managed by organization-level mirroring", action)
}

func organizationMirrorRoutes() []route {
	const path = orgPath + "/mirror"
	configured := all(orgAdmin, func(c *call) *reply { return found(c.org.mirror != nil) })
	return behind(featureOrgMirror,
		on(get, path, configured, getOrganizationMirror),
		onJSON(post, path, orgAdmin, createOrganizationMirror),
		onJSON(put, path, configured, updateOrganizationMirror),
		on(del, path, configured, func(c *call) *reply {
			c.org.mirror = nil
			c.log("org_mirror_disabled")
			return noContent()
		}),
		on(post, path+"/sync-now", configured, func(c *call) *reply {
			if c.org.mirror.Status == syncing {
				return invalid("Cannot trigger sync: discovery is currently in progress.")
			}
			c.org.mirror.reschedule(syncNow, c.now())
			c.log("org_mirror_sync_now_requested")
			return noContent()
		}),
	)
}

type organizationMirrorView struct {
	*organizationMirror
	HasPassword  bool           `json:"has_external_registry_password"`
	Timeout      int            `json:"skopeo_timeout"`
	StatusCounts map[string]int `json:"repo_sync_status_counts"`
}

func getOrganizationMirror(c *call) *reply {
	m := c.org.mirror
	view := organizationMirrorView{m, m.password != "", m.timeout, map[string]int{}}
	for _, status := range syncStatuses {
		view.StatusCounts[status] = 0
	}
	return ok(view)
}

type organizationMirrorRequest struct {
	RegistryType *string          `json:"external_registry_type" enum:"harbor quay"`
	URL          *string          `json:"external_registry_url"`
	Namespace    *string          `json:"external_namespace"`
	Robot        *string          `json:"robot_username"`
	Visibility   *string          `json:"visibility" enum:"public private"`
	Interval     *int             `json:"sync_interval" min:"60"`
	StartDate    *string          `json:"sync_start_date"`
	Enabled      *bool            `json:"is_enabled"`
	Username     nullable[string] `json:"external_registry_username"`
	Password     nullable[string] `json:"external_registry_password"`
	Config       *registryConfig  `json:"external_registry_config"`
	Filters      *[]string        `json:"repository_filters"`
	Timeout      *int             `json:"skopeo_timeout" min:"30" max:"3600"`
}

func (in organizationMirrorRequest) missingKey() string {
	switch {
	case in.RegistryType == nil:
		return "external_registry_type"
	case in.URL == nil:
		return "external_registry_url"
	case in.Namespace == nil:
		return "external_namespace"
	case in.Robot == nil:
		return "robot_username"
	case in.Visibility == nil:
		return "visibility"
	case in.Interval == nil:
		return "sync_interval"
	case in.StartDate == nil:
		return "sync_start_date"
	default:
		return ""
	}
}

func (c *call) refuseOrganizationMirror(in organizationMirrorRequest) *reply {
	switch {
	case in.URL != nil && !isWebURL(*in.URL):
		return invalid("Invalid URL scheme '': only HTTP and HTTPS are allowed")
	case in.URL != nil && isPrivateURL(*in.URL):
		return refusedURL()
	case in.Robot != nil && c.robotNamed(*in.Robot) == nil:
		return invalid("Invalid robot account: %s", *in.Robot)
	case in.Robot != nil && !strings.HasPrefix(*in.Robot, c.org.name+"+"):
		return invalid("Robot account must belong to the organization")
	case in.StartDate != nil && !validSyncDate(*in.StartDate):
		return invalid("Invalid sync_start_date format. Use ISO 8601: YYYY-MM-DDTHH:MM:SSZ")
	}
	return nil
}

func createOrganizationMirror(c *call, in organizationMirrorRequest) *reply {
	const cannot = "Cannot create organization mirror: the organization "
	switch refusal := c.refuseOrganizationMirror(in); {
	case in.missingKey() != "":
		return missing(in.missingKey())
	case c.org.mirror != nil:
		return invalid("Mirror configuration already exists for this organization")
	case refusal != nil:
		return refusal
	case len(c.org.repos) > 0:
		return invalid(cannot + "already contains repositories. Organization mirroring requires an empty organization.")
	case c.org.proxyCache != nil:
		return invalid(cannot + "has a proxy cache configuration. Remove the proxy cache configuration first.")
	case len(c.org.immutability) > 0:
		return invalid(cannot + "has immutability policies configured. Remove all namespace immutability policies first.")
	}
	c.org.mirror = &organizationMirror{
		mirror: newMirror(), RegistryType: *in.RegistryType, Filters: []string{}, CreationDate: c.now().Format(syncDateLayout),
	}
	c.org.mirror.apply(in)
	c.log("org_mirror_enabled")
	return created("")
}

func updateOrganizationMirror(c *call, in organizationMirrorRequest) *reply {
	if refusal := c.refuseOrganizationMirror(in); refusal != nil {
		return refusal
	}
	c.org.mirror.apply(in)
	c.log("org_mirror_config_changed")
	return ok("")
}

// apply leaves the registry's type alone, and replaces the config object whole.
func (m *organizationMirror) apply(in organizationMirrorRequest) {
	assign(&m.URL, in.URL)
	assign(&m.Namespace, in.Namespace)
	assign(&m.Robot, in.Robot)
	assign(&m.Visibility, in.Visibility)
	assign(&m.Interval, in.Interval)
	assign(&m.StartDate, in.StartDate)
	assign(&m.Enabled, in.Enabled)
	assign(&m.Config, in.Config)
	assign(&m.Filters, in.Filters)
	assign(&m.timeout, in.Timeout)
	if in.Username.sent {
		m.Username = nullIfEmpty(valueOr(in.Username.value, ""))
	}
	if in.Password.sent {
		m.password = valueOr(in.Password.value, "")
	}
}
