package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func withPeople(t *testing.T, options quaytest.Options, edits ...specs.Edit) *world {
	options.Authentication, options.DirectoryUsers = quaytest.LDAP, []string{"gus.lee", "gus_lee", "Frank"}
	options.DirectoryGroups = map[string][]string{"cn=leads": {"alice"}}
	w := newWorld(t, options)
	edits = append([]specs.Edit{`POST /organization/ {"name":"acme"}`, `PUT /organization/acme/team/devs {"role":"creator"}`}, edits...)
	for _, edit := range edits {
		require.NoError(t, edit.Apply(w.quay))
	}
	return w
}

func TestAuditNamesGroupsAndInvitations(t *testing.T) {
	w := withPeople(t, quaytest.Options{Invitations: true},
		`PUT /organization/acme/team/devs/members/bob`, `PUT /organization/acme/team/devs/invite/eve+ci@example.test`,
		`PUT /organization/acme/team/leads {"role":"admin"}`, `POST /organization/acme/team/leads/syncing {"group_dn":"cn=leads"}`)
	w.quay.SyncTeams()
	rows := func() (rows []string) {
		for line := range strings.Lines(w.run("", "audit", "acme").stdout) {
			rows = append(rows, strings.Join(strings.Fields(line)[1:], " "))
		}
		return rows[1:]
	}

	assert.Equal(t, []string{
		"(new) email eve+ci@example.test create team devs, once invitation is accepted",
		"(new) user bob create team devs, once invitation is accepted",
		"* group cn=leads admin team leads",
		"* user admin admin team owners",
		"* user alice admin team leads, from group cn=leads",
	}, rows())
	assert.Contains(t, w.run("", "export", "acme").stderr, `left out the members of team "devs": a list would withdraw the invitations to ["eve+ci@example.test"]`)

	w.env["QUAY_TOKEN"] = w.quay.Token("alice")
	assert.Contains(t, rows(), "* group (unknown) admin team leads")
}

func TestPlanTellsPeopleApartWithoutLinkingThem(t *testing.T) {
	devs := func(settings string) string {
		return organization(`adoptionPolicy: Adopt, quayTeams: [{name: devs` + settings + `}]`)
	}
	members := func(w *world, manifest string, args ...string) (changes []string) {
		_, report := w.planJSON(manifest, args...)
		require.Empty(t, report.Errors)
		for _, change := range report.Changes {
			if change.Kind == "member" {
				changes = append(changes, string(change.Action)+" "+change.Name)
			}
		}
		return changes
	}
	const join = `PUT /organization/acme/team/devs/members/`

	same := withPeople(t, quaytest.Options{}, `POST /entities/link/gus.lee`, join+"gus_lee", `POST /entities/link/Frank`, join+"frank")
	assert.Empty(t, members(same, devs(", members: [gus.lee, Frank]")))
	assert.Equal(t, []string{"remove frank", "remove gus_lee"}, members(same, devs(""), "--previous", tempFile(t, devs(", members: [gus.lee, Frank]"))))

	namesake := withPeople(t, quaytest.Options{}, `POST /entities/link/gus_lee`, join+"gus_lee")
	assert.Equal(t, []string{"remove gus_lee", "add gus.lee"}, members(namesake, devs(", members: [gus.lee]")))
}
