package delivery

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// setExtras replaces the labels and annotations that a spec had put on a Secret, and returns the data that it asks for.
func setExtras(object *corev1.Secret, secret Secret) map[string][]byte {
	earlier := api.ExtrasOn(object)
	for key := range earlier.Labels {
		delete(object.Labels, key)
	}
	for key := range earlier.Annotations {
		delete(object.Annotations, key)
	}
	for key, value := range secret.Extras.Labels {
		metav1.SetMetaDataLabel(&object.ObjectMeta, key, value)
	}
	for key, value := range secret.Extras.Annotations {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, key, value)
	}
	secret.Extras.RecordOn(&object.ObjectMeta)
	data := secret.Extras.DataFor(secret.login)
	maps.Copy(data, secret.Data)
	return data
}
