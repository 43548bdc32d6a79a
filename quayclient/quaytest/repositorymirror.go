package quaytest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	syncDateLayout   = "2006-01-02T15:04:05Z"
	workerDateLayout = "2006-01-02T15:04:05.000000Z"
	neverRun         = "NEVER_RUN"
	syncNow          = "SYNC_NOW"
	syncing          = "SYNCING"
	cancelled        = "CANCEL"
	syncRetries      = 3
	skopeoTimeout    = 300
	mirrorChanged    = "repo_mirror_config_changed"
)

// mirror is what the mirror of a repository and that of an organization both store and show.
type mirror struct {
	Enabled        bool           `json:"is_enabled"`
	Username       *string        `json:"external_registry_username"`
	Config         registryConfig `json:"external_registry_config"`
	Robot          string         `json:"robot_username"`
	Interval       int            `json:"sync_interval"`
	StartDate      string         `json:"sync_start_date"`
	ExpirationDate *string        `json:"sync_expiration_date"`
	Status         string         `json:"sync_status"`
	Retries        int            `json:"sync_retries_remaining"`

	password string
	timeout  int
	// sync is the worker's run, which the status does not always show.
	sync *runningSync
}

func newMirror() mirror {
	return mirror{Enabled: true, Status: neverRun, Retries: syncRetries, timeout: skopeoTimeout}
}

// reschedule moves the next run, to a time with fractions that Quay would refuse as input.
func (m *mirror) reschedule(status string, next time.Time) {
	m.Status, m.StartDate = status, next.Format(workerDateLayout)
}

// nextRun is the first time after now that lies whole intervals from the start date, be that past or future.
// Quay counts in whole seconds, so the fraction stays behind as drift.
func (m *mirror) nextRun(now time.Time) time.Time {
	start, _ := time.Parse(time.RFC3339, m.StartDate) // It was checked on its way in.
	interval := int64(max(m.Interval, 1))
	elapsed := now.Add(-time.Duration(start.Nanosecond())).Unix() - start.Unix()
	return now.Add(time.Duration(interval-(elapsed%interval+interval)%interval) * time.Second)
}

type registryConfig struct {
	VerifyTLS      *bool              `json:"verify_tls,omitempty"`
	UnsignedImages *bool              `json:"unsigned_images,omitempty"`
	Proxy          map[string]*string `json:"proxy,omitzero"`
}

// merge applies a PUT. Where there was no proxy object, Quay loses the first proxy key.
func (config *registryConfig) merge(update registryConfig) {
	if update.VerifyTLS != nil {
		config.VerifyTLS = update.VerifyTLS
	}
	if update.UnsignedImages != nil {
		config.UnsignedImages = update.UnsignedImages
	}
	for _, key := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		switch value, sent := update.Proxy[key]; {
		case !sent:
		case config.Proxy == nil:
			config.Proxy = map[string]*string{}
		default:
			config.Proxy[key] = value
		}
	}
}

// validSyncDate compares lengths too, because Go accepts fractions that the layout lacks.
func validSyncDate(text string) bool {
	_, err := time.Parse(syncDateLayout, text)
	return err == nil && len(text) == len(syncDateLayout)
}

type repositoryMirror struct {
	mirror
	Type      string  `json:"mirror_type"`
	Reference string  `json:"external_reference"`
	Rule      tagRule `json:"root_rule"`

	architectures []string
}

type tagRule struct {
	Kind  string   `json:"rule_kind" required:"true" enum:"tag_glob_csv"`
	Value []string `json:"rule_value" required:"true"`
}

func repositoryMirrorRoutes() []route {
	const path = repoPath + "/mirror"
	configured := func(c *call) *reply { return found(c.repo != nil && c.repo.mirror != nil) }
	return behind(featureRepoMirror,
		on(get, path, all(repoAdmin, configured), getRepositoryMirror),
		onJSON(post, path, all(repoAdmin, repoExists), createRepositoryMirror),
		onJSON(put, path, all(repoAdmin, configured), updateRepositoryMirror),
		on(post, path+"/sync-now", all(repoAdmin, configured), syncRepositoryMirror),
		on(post, path+"/sync-cancel", all(repoAdmin, configured), cancelRepositorySync),
	)
}

func syncRepositoryMirror(c *call) *reply {
	if c.repo.mirror.Status == syncing {
		return notFound()
	}
	c.repo.mirror.Status, c.repo.mirror.Retries = syncNow, max(c.repo.mirror.Retries, 1)
	c.log(mirrorChanged, "changed", "sync_status")
	return noContent()
}

func cancelRepositorySync(c *call) *reply {
	m := c.repo.mirror
	if m.Status != syncing && m.Status != syncNow {
		return notFound()
	}
	m.Status, m.ExpirationDate, m.Retries = cancelled, nil, 0
	m.dropClaim()
	c.log(mirrorChanged, "changed", "sync_status")
	return noContent()
}

type repositoryMirrorView struct {
	*repositoryMirror
	Timeout       int      `json:"skopeo_timeout_interval,omitempty"`
	Architectures []string `json:"architecture_filter,omitzero"`
}

func getRepositoryMirror(c *call) *reply {
	view := repositoryMirrorView{repositoryMirror: c.repo.mirror}
	if c.since(15) {
		view.Timeout = c.repo.mirror.timeout
	}
	if c.since(17) {
		view.Architectures = append([]string{}, c.repo.mirror.architectures...)
	}
	return ok(view)
}

type repositoryMirrorRequest struct {
	Enabled       *bool              `json:"is_enabled"`
	Reference     *string            `json:"external_reference"`
	Username      nullable[string]   `json:"external_registry_username"`
	Password      nullable[string]   `json:"external_registry_password"`
	Config        registryConfig     `json:"external_registry_config"`
	Robot         *string            `json:"robot_username"`
	Rule          *tagRule           `json:"root_rule"`
	Interval      *int               `json:"sync_interval" min:"0"`
	StartDate     *string            `json:"sync_start_date"`
	Timeout       *int               `json:"skopeo_timeout_interval" min:"300"`
	Architectures nullable[[]string] `json:"architecture_filter"`
}

// refuseRepositoryMirror holds the checks that come before anything is stored.
func (c *call) refuseRepositoryMirror(in repositoryMirrorRequest) *reply {
	switch {
	case in.Reference == nil:
		return missing("external_reference")
	case in.Interval == nil:
		return missing("sync_interval")
	case in.StartDate == nil:
		return missing("sync_start_date")
	case in.Rule == nil:
		return missing("root_rule")
	case in.Timeout == nil && c.since(15):
		return missing("skopeo_timeout_interval")
	case c.org.mirror != nil:
		return invalid("Repository mirror configuration cannot be managed when organization-level mirroring is configured")
	case c.repo.mirror != nil:
		return bareDetail(http.StatusConflict, fmt.Sprintf("Mirror configuration already exits for repository %s/%s", c.org.name, c.repo.name))
	case !validSyncDate(*in.StartDate):
		return crash()
	}
	return in.Rule.refusal()
}

func (r *tagRule) refusal() *reply {
	if len(r.Value) == 0 {
		return invalid("validation failed: rule_value for TAG_GLOB_CSV must be a list with at least one rule")
	}
	return nil
}

func createRepositoryMirror(c *call, in repositoryMirrorRequest) *reply {
	if refusal := c.refuseRepositoryMirror(in); refusal != nil {
		return refusal
	}
	// Quay stores the rule first, so each failure from here on leaves it behind.
	c.repo.strayRules++
	if in.Robot == nil {
		return crash()
	}
	if refusal := c.admitMirrorRobot(*in.Robot); refusal != nil {
		return refusal
	}
	if hasUnknownKey[repositoryMirrorRequest](c.body) || in.Timeout != nil && !c.since(15) || in.Architectures.sent && !c.since(16) {
		return crash()
	}
	c.repo.strayRules--

	m := &repositoryMirror{mirror: newMirror(), Type: "PULL", Reference: *in.Reference, Rule: *in.Rule}
	m.Robot, m.Interval, m.StartDate, m.Config = *in.Robot, *in.Interval, *in.StartDate, in.Config
	m.Username, m.password = nullIfEmpty(valueOr(in.Username.value, "")), valueOr(in.Password.value, "")
	assign(&m.Enabled, in.Enabled)
	assign(&m.timeout, in.Timeout)
	c.repo.mirror, c.repo.state = m, stateMirror
	if refusal := c.filterArchitectures(in); refusal != nil {
		return refusal
	}
	c.log(mirrorChanged)
	return created("")
}

// admitMirrorRobot lets the robot write, unless it can already.
func (c *call) admitMirrorRobot(name string) *reply {
	r := c.robotNamed(name)
	switch {
	case r == nil:
		return noSuchRobot()
	case r.org != c.org:
		return dataError("Invalid robot")
	}
	if who := (grantee{name: name}); levels[c.repo.grants[who]] < writer {
		c.grant(c.org, c.repo, who, roleWrite)
	}
	return nil
}

var knownArchitectures = []string{"amd64", "arm64", "ppc64le", "s390x"}

func (c *call) filterArchitectures(in repositoryMirrorRequest) *reply {
	if !in.Architectures.sent || !c.since(17) {
		return nil
	}
	architectures := valueOr(in.Architectures.value, nil)
	if len(architectures) > 0 && !c.has(featureSparseIndex) {
		return badMirrorUpdate("Architecture filtering requires FEATURE_SPARSE_INDEX to be enabled.")
	}
	unknown := slices.DeleteFunc(slices.Compact(sorted(architectures)), func(name string) bool { return slices.Contains(knownArchitectures, name) })
	if len(unknown) > 0 {
		return badMirrorUpdate("Invalid architectures: " + strings.Join(unknown, ", "))
	}
	c.repo.mirror.architectures = architectures
	return nil
}

func badMirrorUpdate(detail string) *reply { return bareDetail(http.StatusBadRequest, detail) }

// updateRepositoryMirror applies the fields in Quay's order. A refusal leaves the earlier ones in place.
func updateRepositoryMirror(c *call, in repositoryMirrorRequest) *reply {
	m := c.repo.mirror
	m.dropClaim()
	// Quay logs each field that it stores, changed or not, except the robot.
	stored := func(sent ...bool) {
		for _, logged := range sent {
			if logged {
				c.log(mirrorChanged)
			}
		}
	}
	assign(&m.Enabled, in.Enabled)
	stored(in.Enabled != nil)
	if in.Reference != nil && *in.Reference == "" {
		return badMirrorUpdate("Empty string is an invalid repository location.")
	}
	assign(&m.Reference, in.Reference)
	stored(in.Reference != nil)
	if in.Robot != nil {
		if refusal := c.admitMirrorRobot(*in.Robot); refusal != nil {
			return refusal
		}
		m.Robot = *in.Robot
	}
	if in.StartDate != nil && !validSyncDate(*in.StartDate) {
		return badMirrorUpdate("Incorrect DateTime format for sync_start_date.")
	}
	assign(&m.StartDate, in.StartDate)
	assign(&m.Interval, in.Interval)
	if c.since(15) {
		assign(&m.timeout, in.Timeout)
	}
	stored(in.StartDate != nil, in.Interval != nil, in.Timeout != nil && c.since(15))
	if refusal := c.filterArchitectures(in); refusal != nil {
		return refusal
	}
	stored(in.Architectures.sent && c.since(17))
	if refusal := m.changeCredentials(in.Username, in.Password); refusal != nil {
		return refusal
	}
	m.Config.merge(in.Config)
	stored(in.Username.sent, in.Password.sent, in.Config.VerifyTLS != nil, in.Config.UnsignedImages != nil)
	stored(slices.Repeat([]bool{true}, len(in.Config.Proxy))...)
	if in.Rule != nil {
		if refusal := in.Rule.refusal(); refusal != nil {
			return refusal
		}
		if c.repo.strayRules == 0 { // Otherwise Quay edits the stray rule, and says nothing.
			m.Rule = *in.Rule
		}
		stored(true)
	}
	return created("")
}

func (m *repositoryMirror) changeCredentials(username, password nullable[string]) *reply {
	switch {
	case password.sent && !username.sent:
		return badMirrorUpdate("Unable to set a new password without also specifying a username.")
	case password.value != nil && username.value == nil:
		return badMirrorUpdate("Unable to delete username while setting a password.")
	case username.sent:
		m.Username = username.value
		if password.sent {
			m.password = valueOr(password.value, "")
		}
	}
	return nil
}
