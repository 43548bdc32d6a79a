package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// readCABundles returns a function that joins the files as they are at the time of the call.
func readCABundles(paths []string) func() []byte {
	complaints := &rate.Sometimes{Interval: time.Minute}
	return func() (joined []byte) {
		for _, path := range paths {
			// OpenShift injects its bundle some time after the pod starts, and other clusters never do.
			bundle, err := os.ReadFile(path)
			if len(bundle) > 0 && !bytes.Contains(bundle, []byte("-----BEGIN CERTIFICATE-----")) {
				err = fmt.Errorf("%s holds no PEM certificate", path)
			}
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				complaints.Do(func() { log.Log.Error(err, "--ca-bundle cannot be read, so its CAs are not trusted") })
			}
			if len(joined) > 0 && len(bundle) > 0 {
				joined = append(joined, '\n')
			}
			joined = append(joined, bundle...)
		}
		return joined
	}
}

// keepConfigMap removes OLM's owner reference from the ConfigMap that holds the administrator's CAs.
// The bundle of 0.1.0 shipped that ConfigMap, so Kubernetes would delete it with the old ClusterServiceVersion.
// OLM deletes the old version only once the new pod is ready, so this call is in time.
func keepConfigMap(ctx context.Context, reader client.Reader, writer client.Writer, key client.ObjectKey) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored := &corev1.ConfigMap{}
		if err := reader.Get(ctx, key, stored); err != nil || !slices.ContainsFunc(stored.OwnerReferences, isCSV) {
			return err
		}
		kept := stored.DeepCopy()
		kept.OwnerReferences = slices.DeleteFunc(kept.OwnerReferences, isCSV)
		return writer.Patch(ctx, kept, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("--keep-configmap %s: %w", key, err)
	}
	return nil
}

func isCSV(owner metav1.OwnerReference) bool { return owner.Kind == "ClusterServiceVersion" }
