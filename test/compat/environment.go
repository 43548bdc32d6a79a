package compat

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// managerVariables holds the environment variables that install.yaml turns into flags. An OLM Subscription sets them by name.
func managerVariables(installYAML string) (Surface, error) {
	objects, err := rig.DecodeManifests(installYAML)
	if err != nil {
		return nil, err
	}
	surface := Surface{}
	for _, object := range objects {
		if object.GetKind() != "Deployment" {
			continue
		}
		var deployment appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
			return nil, err
		}
		for _, container := range deployment.Spec.Template.Spec.Containers {
			surface.addVariables(container)
		}
	}
	return surface, nil
}

func (s Surface) addVariables(container corev1.Container) {
	for _, variable := range container.Env {
		thing := "manager variable " + variable.Name
		s[thing] = fmt.Sprintf("default %q", variable.Value)
		for _, arg := range container.Args {
			if strings.Contains(arg, "$("+variable.Name+")") {
				s[thing+" in "+arg] = ""
			}
		}
	}
	for _, source := range container.EnvFrom {
		if source.ConfigMapRef != nil {
			s["manager variables from ConfigMap "+source.ConfigMapRef.Name] = ""
		}
	}
}
