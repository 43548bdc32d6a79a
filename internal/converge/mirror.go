package converge

import (
	"context"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// neverRun is the sync status that Quay gives a new mirror.
const neverRun = "NEVER_RUN"

func (a *applier) setRepositoryMirror(ctx context.Context, op plan.SetRepositoryMirror) error {
	if !op.Create {
		return a.client.UpdateRepositoryMirror(ctx, a.org, op.Repository, op.Mirror, op.Credentials)
	}
	credentials := ptr.Deref(op.Credentials, quayclient.RegistryCredentials{})
	return a.mirrorCreated(op.Repository, a.client.CreateRepositoryMirror(ctx, a.org, op.Repository, op.Mirror, credentials))
}

func (a *applier) retireRepositoryMirror(ctx context.Context, op plan.RetireRepositoryMirror) error {
	if err := a.client.DisableRepositoryMirror(ctx, a.org, op.Repository); err != nil || !op.ResetState {
		return err
	}
	return a.client.SetRepositoryState(ctx, a.org, op.Repository, string(api.StateNormal))
}

func (a *applier) setOrganizationMirror(ctx context.Context, op plan.SetOrganizationMirror) error {
	if !op.Create {
		return a.client.UpdateOrganizationMirror(ctx, a.org, op.Mirror, op.Credentials)
	}
	credentials := ptr.Deref(op.Credentials, quayclient.RegistryCredentials{})
	return a.mirrorCreated("", replace(op.Replace, func() error { return a.client.DeleteOrganizationMirror(ctx, a.org) },
		func() error { return a.client.CreateOrganizationMirror(ctx, a.org, op.Mirror, credentials) }))
}

func (a *applier) mirrorCreated(repository string, err error) error {
	if err == nil {
		a.record(func(o *Outcome) { o.Mirrors[repository] = neverRun })
	}
	return err
}
