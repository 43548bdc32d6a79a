package removal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

func TestWhenDeletingTheResourceMayDeleteTheOrganization(t *testing.T) {
	held := func(policy api.DeletionPolicy, ownership api.Ownership) *api.QuayOrganization {
		return &api.QuayOrganization{
			ObjectMeta: metav1.ObjectMeta{Finalizers: []string{api.Finalizer}},
			Spec:       api.QuayOrganizationSpec{DeletionPolicy: policy}, Status: api.QuayOrganizationStatus{Ownership: ownership},
		}
	}
	for name, c := range map[string]struct {
		removal.Circumstances
		org  *api.QuayOrganization
		want bool
	}{
		"one that it created":         {org: held("", api.OwnershipCreated), want: true},
		"not one that it adopted":     {org: held("", api.OwnershipAdopted)},
		"that too, under Delete":      {org: held(api.DeletionDelete, api.OwnershipAdopted), want: true},
		"not under Orphan":            {org: held(api.DeletionOrphan, api.OwnershipCreated)},
		"not without the finalizer":   {org: &api.QuayOrganization{Spec: api.QuayOrganizationSpec{DeletionPolicy: api.DeletionDelete}}},
		"not while it is not allowed": {removal.Circumstances{NotAllowed: true}, held(api.DeletionDelete, api.OwnershipCreated), false},
		"not while its CRD goes":      {removal.Circumstances{Dismantling: true}, held(api.DeletionDelete, api.OwnershipCreated), false},
	} {
		assert.Equal(t, c.want, c.DeletesOrganization(c.org), name)
	}
}

func TestWhatDeletingAnAttachmentDoesToItsItem(t *testing.T) {
	held := metav1.ObjectMeta{Finalizers: []string{api.Finalizer}}
	team, applying := &api.QuayTeam{ObjectMeta: held}, &api.QuayOrganization{}
	repository := func(policy api.DeletionPolicy) api.Attachment {
		return &api.QuayRepository{ObjectMeta: held, Spec: api.QuayRepositorySpec{DeletionPolicy: policy}}
	}
	for name, c := range map[string]struct {
		removal.Circumstances
		attachment api.Attachment
		org        *api.QuayOrganization
		want       item.Fate
	}{
		"a team":                      {attachment: team, org: applying, want: item.FateUsual},
		"a repository":                {attachment: repository(""), org: applying, want: item.FateUsual},
		"a repository under Delete":   {attachment: repository(api.DeletionDelete), org: applying, want: item.FateDelete},
		"a repository under Orphan":   {attachment: repository(api.DeletionOrphan), org: applying, want: item.FateOrphaned},
		"without the finalizer":       {attachment: &api.QuayTeam{}, org: applying, want: item.FateOrphaned},
		"while it is not allowed":     {removal.Circumstances{NotAllowed: true}, repository(api.DeletionDelete), applying, item.FateOrphaned},
		"while its CRD goes":          {removal.Circumstances{Dismantling: true}, repository(api.DeletionDelete), applying, item.FateOrphaned},
		"without an organization":     {attachment: team, want: item.FateOrphaned},
		"in a suspended organization": {attachment: team, org: &api.QuayOrganization{Spec: api.QuayOrganizationSpec{Suspend: true}}, want: item.FateOrphaned},
		"in Plan mode":                {attachment: team, org: &api.QuayOrganization{Spec: api.QuayOrganizationSpec{Mode: api.ModePlan}}, want: item.FateOrphaned},
		"in a deleted organization":   {attachment: team, org: &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}, want: item.FateOrphaned},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, c.FateOf(c.attachment, c.org)) })
	}
}
