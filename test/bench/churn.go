package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
)

// requestsOfAChange is the target for one changed field of the test organization.
const requestsOfAChange = 20

// churner is an organization with a linked service account, and the objects that it depends on.
type churner struct{ org, secret, account client.Object }

// churn changes something ten times a second, each time for a new organization, and counts the requests to Quay.
func (b *bench) churn(ctx context.Context) error {
	const (
		annotate = `{"metadata":{"annotations":{"example.test/note":"%d"}}}`
		brief    = 3 * time.Second
		long     = 3 * schedule.Pace / 2
		// paced is what the allowance and the pace admit in the long time.
		paced = requestsOfAChange * (schedule.Allowance + float64(long/schedule.Pace))
	)
	secret := func(c churner) client.Object { return c.secret }
	account := func(c churner) client.Object { return c.account }
	return b.trial(ctx, onRequestOnly, func(t *trial) error {
		for _, step := range []struct {
			name   string
			object func(churner) client.Object
			// patch is a merge patch with a place for a number.
			patch string
			span  time.Duration
			most  float64
		}{
			{"an annotation of the credentials", secret, annotate, brief, 0},
			{"an annotation of a linked service account", account, annotate, brief, 0},
			{"the data of the credentials", secret, `{"stringData":{"note":"%d"}}`, long, paced},
			{"a service account's pull Secrets", account, `{"imagePullSecrets":[{"name":"other-%d"}]}`, long, paced},
			{"the spec", func(c churner) client.Object { return c.org }, `{"spec":{"quayOrgEmail":"churn-%d@example.test"}}`, long, paced},
		} {
			made, err := t.addChurner(ctx)
			if err != nil {
				return err
			}
			var patches int
			cost, err := t.costOf(ctx, func() (err error) {
				patches, err = t.patchFor(ctx, step.span, step.object(made), step.patch)
				return err
			})
			if err != nil {
				return err
			}
			t.report.add(atMost(fmt.Sprintf("Requests while %s changes for %s", step.name, step.span), cost.requests, step.most, "%.0f").
				noting("%d changes, %.0f reconciles", patches, cost.resyncs))
			// Its last change may still be waiting, and must not count for the next organization.
			if err := t.remove(ctx, made.org.(*api.QuayOrganization)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *trial) addChurner(ctx context.Context) (churner, error) {
	orgs, err := t.draft(ctx, 1, teamRepositories)
	if err != nil {
		return churner{}, err
	}
	org := orgs[0]
	made := churner{
		org:     org,
		secret:  &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: org.Namespace, Name: org.Spec.QuaySecret.Name}},
		account: &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: org.Namespace, Name: "builder"}},
	}
	org.Spec.QuayRobots[0].Secret = &api.PullSecret{LocalReference: api.LocalReference{Name: "pull"}, ServiceAccounts: []string{made.account.GetName()}}
	if err := t.cluster.Client.Create(ctx, made.account); err != nil {
		return made, err
	}
	_, err = t.converge(ctx, org)
	return made, err
}

func (t *trial) patchFor(ctx context.Context, span time.Duration, object client.Object, patch string) (patches int, err error) {
	for start := time.Now(); err == nil && time.Since(start) < span; patches++ {
		if err = t.cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, patches))); err == nil {
			err = sleep(ctx, time.Until(start.Add(time.Duration(patches+1)*100*time.Millisecond)))
		}
	}
	return patches, err
}
