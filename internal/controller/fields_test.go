package controller_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// Dropping a field leaves Quay and the cluster as if it had never been written, unless the API server refuses that or these lists say otherwise.
// A new field needs a place in a file of testdata/fields. One that gives access or lowers protection belongs in package setting, and in none of these lists.
var (
	// keptFields keep their last value, which gives nobody access and lowers no protection.
	keptFields = []string{
		"Contents.QuayOrgEmail", "TeamSettings.Description", "RobotSettings.Description", "RepositorySettings.Description",
		"Application.Description", "Application.ApplicationURI", "Application.RoleApplicationURI", "Application.AvatarEmail", "Application.RoleAvatarEmail",
		"MirrorSettings.Interval", "MirrorSettings.Timeout", "ProxyCache.Expiration",
		// These only hold something back.
		"RepositorySettings.RepoState", "RepositorySettings.RoleRepoState", "RepositoryMirror.Architectures", "OrganizationMirror.Repositories",
		// An account is its person's, has access only by other fields, and cannot be deleted without its images.
		"Contents.QuayUsers", "User.Email", "User.Password", "User.PasswordSecretRef",
	}
	// Without one of the consentFields, the operator refuses the resources that relied on it, and changes nothing for them.
	consentFields = []string{
		"QuayConnectionSpec.NamespaceSelector", "QuayConnectionSpec.OrganizationNames", "QuayConnectionSpec.Allow", "QuayConnectionSpec.Assignments", "Assignment.Allow",
		"QuayOrganizationSpec.AllowAttachments", "AttachmentRules.NamespaceSelector",
	}
	// steeringFields put nothing in Quay by themselves. Each pass reads them anew, so their defaults apply once they are gone.
	steeringFields = []string{
		"QuayOrganizationSpec.DeletionPolicy", "QuayOrganizationSpec.AdoptionPolicy", "QuayOrganizationSpec.TakeOverFrom", "QuayOrganizationSpec.UnmanagedAccess",
		"QuayOrganizationSpec.Safeguards", "QuayOrganizationSpec.Mode", "QuayOrganizationSpec.Suspend", "QuayOrganizationSpec.QuayOrgName",
		"QuayConnectionSpec.Safeguards", "QuayConnectionSpec.FirstUser", "FirstUser.Email", "Safeguards.MaxRemovals", "Safeguards.KeepRobotsFor",
		"AttachmentRules.AdoptionPolicy", "QuayRepositorySpec.DeletionPolicy", "QuayTeamSpec.Name", "QuayRobotSpec.Name", "QuayRepositorySpec.Name",
		"RobotSettings.RotateEvery", "RobotSettings.RotateOverlap", "MirrorSettings.StartAt",
	}
)

// eachField visits the fields of this API in a type or, if there is one, in a value of it. It names each by the type that declares it.
func eachField(of reflect.Type, value reflect.Value, visit func(name string, value reflect.Value)) {
	switch {
	case of.Kind() == reflect.Pointer:
		if value.IsValid() {
			value = value.Elem()
		}
		eachField(of.Elem(), value, visit)
	case of.Kind() == reflect.Slice && !value.IsValid():
		eachField(of.Elem(), value, visit)
	case of.Kind() == reflect.Slice:
		for i := range value.Len() {
			eachField(of.Elem(), value.Index(i), visit)
		}
	case of.Kind() == reflect.Struct && of.PkgPath() == reflect.TypeFor[api.Contents]().PkgPath():
		for field := range of.Fields() {
			var part reflect.Value
			if value.IsValid() {
				part = value.FieldByIndex(field.Index)
			}
			if !field.Anonymous && field.Tag.Get("json") != "-" {
				visit(of.Name()+"."+field.Name, part)
			}
			eachField(field.Type, part, visit)
		}
	}
}

// drop is a commit that has lost one field.
type drop struct {
	field string
	rest  commit
}

// drops has one for the first place in which each resource writes a field.
func (c commit) drops() (drops []drop) {
	for i, resource := range c {
		var written []string
		eachField(specOf(resource).Type(), specOf(resource), func(name string, value reflect.Value) {
			if value.IsValid() && !value.IsZero() && !slices.Contains(written, name) {
				written = append(written, name)
			}
		})
		for _, field := range written {
			rest, dropped := slices.Clone(c), false
			rest[i] = clone(resource)
			eachField(specOf(resource).Type(), specOf(rest[i]), func(name string, value reflect.Value) {
				if name == field && !dropped && value.IsValid() && !value.IsZero() {
					value.SetZero()
					dropped = true
				}
			})
			drops = append(drops, drop{field: field, rest: rest})
		}
	}
	return drops
}

// effects is all that resources have brought about, without what differs from one Quay to the next.
type effects struct {
	Quay    quaytest.Organization
	Users   map[string]quaytest.User
	Secrets map[string]string
	Links   map[string][]string
}

func (w *world) effects() effects {
	have := effects{Users: w.quay.Users(), Secrets: map[string]string{}, Links: map[string][]string{}}
	have.Quay, _ = w.quay.Snapshot(orgName)
	delete(have.Quay.Teams, api.MarkerTeam)
	for _, kept := range w.org().Status.KeptRobots {
		if len(have.Quay.Robots[kept.Name].Federations) == 0 {
			delete(have.Quay.Robots, kept.Name)
		}
	}
	if len(have.Quay.Robots) == 0 {
		have.Quay.Robots = nil
	}
	for name, repo := range have.Quay.Repositories {
		// Quay cannot delete a mirror. One that is off and has nothing to give away is as good as none.
		if m := repo.Mirror; m != nil && repo.State == string(api.StateNormal) && !m.Enabled && m.VerifyTLS && !m.UnsignedImages && m.Password+m.HTTPProxy+m.HTTPSProxy == "" {
			repo.Mirror = nil
		}
		have.Quay.Repositories[name] = repo
	}
	for _, secret := range all[*corev1.Secret](w.store) {
		scoped := strings.Contains(string(secret.Data[corev1.DockerConfigJsonKey]), "/"+orgName)
		have.Secrets[idOf(secret).String()] = fmt.Sprint(slices.Sorted(maps.Keys(secret.Data)), scoped, extrasOf(secret).Labels, extrasOf(secret).Annotations)
	}
	for _, account := range all[*corev1.ServiceAccount](w.store) {
		have.Links[idOf(account).String()] = w.linksOf(account)
	}
	return have
}

// goTo applies a commit, does what that waits for, and returns the result.
func (w *world) goTo(from, to commit) effects {
	w.sync(from, to).sweep()
	if w.catchUp(); w.org().Status.ApprovalCode != "" {
		w.approve().catchUp()
	}
	if w.ready().Reason == api.ReasonPartiallyApplied && w.quay.ConfirmEmail(orgName, "web", "ops@example.test") == nil {
		w.catchUp()
	}
	return w.effects()
}

func (w *world) begin(first commit) effects {
	w.quay.SetFeature("SPARSE_INDEX", true)
	w.addAccounts("builder").consumer("dev")
	return w.goTo(nil, first)
}

func checkDrop(t *testing.T, options quaytest.Options, whole commit, d drop) {
	var neverWritten effects
	inWorld(t, options, func(w *world) { neverWritten = w.begin(d.rest) })
	inWorld(t, options, func(w *world) {
		before := w.begin(whole)
		after, reasons := w.goTo(whole, d.rest), slices.Collect(maps.Values(w.readiness()))
		switch {
		case slices.Contains(steeringFields, d.field):
			assert.Equal(w, neverWritten, after)
			return
		case slices.Contains(consentFields, d.field):
			assert.Contains(w, reasons, api.ReasonNotAllowed)
			assert.Equal(w, before, after)
		case slices.Contains(keptFields, d.field), slices.Contains(reasons, api.ReasonInvalidSpec):
			assert.Equal(w, before, after)
		default:
			assert.Equal(w, neverWritten, after)
		}
		assert.NotEqual(w, neverWritten, before, "the file gives the field an effect")
		assert.Equal(w, before, w.goTo(d.rest, whole), "a revert brings it back")
	})
}

func TestWhatDroppingEachFieldDoes(t *testing.T) {
	t.Parallel()
	untried := map[string]bool{}
	for _, kind := range scheme.KnownTypes(api.GroupVersion) {
		if spec, has := kind.FieldByName("Spec"); has {
			eachField(spec.Type, reflect.Value{}, func(name string, _ reflect.Value) { untried[name] = true })
		}
	}
	assert.Subset(t, slices.Collect(maps.Keys(untried)), slices.Concat(keptFields, consentFields, steeringFields), "the lists name only fields")
	oidc := specs.Database()
	oidc.Authentication = quaytest.OIDC
	quays := map[string]*quaytest.Options{"directory.yaml": new(specs.Directory()), "oidc.yaml": &oidc}
	files, err := filepath.Glob("testdata/fields/*.yaml")
	require.NoError(t, err)
	for _, file := range files {
		manifest, err := os.ReadFile(file)
		require.NoError(t, err)
		options, reader := *cmp.Or(quays[filepath.Base(file)], new(specs.Database())), newWorld(t, quaytest.Options{})
		whole, valid := reader.parse(string(manifest))
		require.True(t, valid, file)
		// So that the API server's rules for an update apply.
		reader.sync(nil, whole)
		for _, d := range whole.drops() {
			delete(untried, d.field)
			if _, valid := reader.parse(specs.Manifest(rand.New(rand.NewPCG(0, 0)), d.rest...)); valid {
				t.Run(filepath.Base(file)+"/"+d.field, func(t *testing.T) { checkDrop(t, options, whole, d) })
			}
		}
	}
	assert.Empty(t, untried, "some file in testdata/fields writes each field")
}
