package quaytest

import (
	"net/http"
	"slices"
	"strconv"
)

const nameReserved = "Username is not available"

// SetReadOnly sets REGISTRY_STATE to readonly or back to normal.
func (q *Quay) SetReadOnly(on bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.readOnly = on
}

// Unverify makes a user one who has yet to verify the e-mail address. It panics if there is no such user.
func (q *Quay) Unverify(username string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.mustUser(username).unverified = true
}

// SignInByBrowser makes a user one whose account came from OIDC's browser flow, which no password leads to.
// It panics if there is no such user.
func (q *Quay) SignInByBrowser(username string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.mustUser(username).cameByBrowser = true
}

func readOnlyRefusal() *reply {
	return answer(http.StatusServiceUnavailable, struct {
		ReadOnly bool   `json:"is_readonly"`
		Message  string `json:"message"`
	}{true, "System is currently read-only. Pulls will succeed but all write operations are currently suspended."})
}

// exceedsPlan treats every organization as one on the free plan, which has no private repositories.
func (c *call) exceedsPlan(visibility string) bool {
	return c.has(featureBilling) && visibility != public && !c.hasFullAccess()
}

func paymentRequired() *reply {
	return failure(http.StatusPaymentRequired, "exceeds_license", "Payment Required")
}

func mayCreateOrganization(c *call) *reply {
	if !c.may(ScopeUserAdmin) {
		return c.allow(false)
	}
	restricted := c.has(featureRestricted) && !slices.Contains(c.options.UnrestrictedUsers, c.user.name)
	return c.allow(c.isSuperuser() || !restricted && !c.has(featureSuperuserOrgs))
}

func (c *call) isReadOnlySuperuser() bool {
	return c.user != nil && slices.Contains(c.options.ReadOnlySuperusers, c.user.name)
}

// refusalRoutes tell a caller what it is kept from: whether its token is alive, and which organizations there are.
func refusalRoutes() []route {
	userAdmin := func(c *call) *reply { return c.allow(c.may(ScopeUserAdmin)) }
	anySuperuser := func(c *call) *reply { return c.allow(c.isSuperuser() || c.isReadOnlySuperuser()) }
	return append(behind(featureSuperusers, on(get, api+"/superuser/organizations/", all(freshLogin, anySuperuser), listAllOrganizations)),
		on(get, api+"/user/notifications", userAdmin, listUserNotifications))
}

// listUserNotifications has none to show.
func listUserNotifications(*call) *reply {
	return ok(struct {
		Notifications []string `json:"notifications"`
		Additional    bool     `json:"additional"`
	}{Notifications: []string{}})
}

// listAllOrganizations gives only their names.
func listAllOrganizations(c *call) *reply {
	var page struct {
		Organizations []nameView `json:"organizations"`
		NextPage      string     `json:"next_page,omitempty"`
	}
	start, _ := strconv.Atoi(c.query.Get("next_page"))
	names := sortedKeys(c.orgs)[min(max(start, 0), len(c.orgs)):]
	if limit, _ := strconv.Atoi(c.query.Get("limit")); limit > 0 && limit < len(names) {
		names, page.NextPage = names[:limit], strconv.Itoa(start+limit)
	}
	page.Organizations = each(names, func(name string) nameView { return nameView{name} })
	return ok(page)
}
