package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// leaks sees the whole suite. TestMain asks for its verdict.
var leaks = newLeakCheck()

// leakCheck collects the secrets that the operator handles and the texts that it publishes.
type leakCheck struct {
	mu sync.Mutex
	// Both map a value to where it was seen.
	secrets, published map[string]string
}

func newLeakCheck() *leakCheck {
	return &leakCheck{secrets: map[string]string{}, published: map[string]string{}}
}

// shortestSecret leaves out values such as "password", which cannot be told from a word.
const shortestSecret = 9

// publicKeys are those of a Secret whose values may be shown. All others count as secret.
var publicKeys = []string{"quayHost", "quayRegistryHosts", "quayUser", "quayValidateCerts", "ca.crt", "username", "clientId"}

var watchedForLeaks = []schema.GroupVersionResource{
	corev1.SchemeGroupVersion.WithResource("secrets"), eventsv1.SchemeGroupVersion.WithResource("events"),
	api.GroupVersion.WithResource("quayorganizations"), api.GroupVersion.WithResource("quayconnections"), api.GroupVersion.WithResource("quaypullsecrets"),
	api.GroupVersion.WithResource("quayteams"), api.GroupVersion.WithResource("quayrobots"), api.GroupVersion.WithResource("quayrepositories"),
}

// watch reads every version of a cluster's Secrets, Events and resources, until the function that it returns is called.
func (l *leakCheck) watch(ctx context.Context, in *rig.Cluster) (stop func(), err error) {
	client, err := dynamic.NewForConfig(in.Config)
	if err != nil {
		return nil, err
	}
	factory := dynamicinformer.NewDynamicSharedInformerFactory(client, 0)
	for _, resource := range watchedForLeaks {
		informer := factory.ForResource(resource).Informer()
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: l.read, UpdateFunc: func(_, object any) { l.read(object) }})
		// A test may delete a CRD.
		if err = errors.Join(err, informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	factory.Start(ctx.Done())
	for _, resource := range watchedForLeaks {
		// A release's cluster lacks the newer kinds, whose watches begin once it is upgraded.
		if _, err := client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1}); err == nil {
			cache.WaitForCacheSync(ctx.Done(), factory.ForResource(resource).Informer().HasSynced)
		}
	}
	return func() {
		// The watches may be behind.
		for _, resource := range watchedForLeaks {
			if list, err := client.Resource(resource).List(ctx, metav1.ListOptions{}); err == nil {
				for i := range list.Items {
					l.read(&list.Items[i])
				}
			}
		}
		cancel()
		factory.Shutdown()
	}, nil
}

func watchForLeaks(t *testing.T, in *rig.Cluster) {
	stop, err := leaks.watch(context.WithoutCancel(t.Context()), in)
	require.NoError(t, err)
	t.Cleanup(stop)
}

func (l *leakCheck) read(item any) {
	object := item.(*unstructured.Unstructured)
	where := fmt.Sprintf("%s %s/%s", object.GetKind(), object.GetNamespace(), object.GetName())
	switch object.GetKind() {
	case "Secret":
		data, _, _ := unstructured.NestedStringMap(object.Object, "data")
		for key, encoded := range data {
			value, _ := base64.StdEncoding.DecodeString(encoded)
			var pull map[string]any
			if (key == corev1.DockerConfigJsonKey || key == "token.json") && json.Unmarshal(value, &pull) == nil {
				l.findSecrets(pull, where, "")
			} else if !slices.Contains(publicKeys, key) {
				l.addSecret(string(value), key+" of "+where)
			}
		}
	case "Event":
		l.addPublished(fmt.Sprint(object.Object["note"]), where)
	default:
		l.findSecrets(object.Object["spec"], where, "")
		l.addPublished(fmt.Sprint(object.Object["status"]), "the status of "+where)
	}
}

// findSecrets walks a spec or a pull Secret.
func (l *leakCheck) findSecrets(value any, where, path string) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			l.findSecrets(field, where, path+"."+key)
		}
	case []any:
		for _, item := range value {
			l.findSecrets(item, where, path)
		}
	case string:
		if strings.HasSuffix(path, ".password") && !strings.HasSuffix(path, ".data.password") || path == ".access_token" || strings.HasSuffix(path, ".notifications.url") {
			l.addSecret(value, path+" of "+where)
		} else if basic, err := base64.StdEncoding.DecodeString(value); err == nil && strings.HasSuffix(path, ".auth") {
			_, token, _ := strings.Cut(string(basic), ":")
			l.addSecret(token, "the token in "+where)
			l.addSecret(value, path+" of "+where)
		}
	}
}

func (l *leakCheck) addSecret(value, where string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if value = strings.TrimSpace(value); len(value) >= shortestSecret {
		l.secrets[value] = where
	}
}

func (l *leakCheck) addPublished(text, where string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.published[text] = where
}

// readManager takes a manager's log and, if it still runs, its metrics.
func (l *leakCheck) readManager(ctx context.Context, m *rig.Manager) error {
	log, err := m.Log()
	if l.addPublished(log, "a manager's log"); err != nil || m.PID() == 0 {
		return err
	}
	metrics, err := m.Metrics(ctx)
	l.addPublished(metrics.Text, "a manager's metrics")
	return err
}

// verdict says where each leaked secret came from and where it went, without repeating it.
func (l *leakCheck) verdict() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []error
	for secret, origin := range l.secrets {
		for text, place := range l.published {
			if strings.Contains(text, secret) {
				found = append(found, fmt.Errorf("%s shows in %s", origin, place))
			}
		}
	}
	return errors.Join(found...)
}

func TestTheLeakCheckFindsEachKindOfSecret(t *testing.T) {
	const secret = "https://hooks.example.test/T0/B0/s3cr3t"
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, source := range map[string]string{
		"token":        `{kind: Secret, data: {quayToken: "` + encode(secret+"\n") + `"}}`,
		"robot token":  `{kind: Secret, data: {.dockerconfigjson: "` + encode(`{"auths": {"quay": {"auth": "`+encode("acme+ci:"+secret)+`"}}}`) + `"}}`,
		"Quay's token": `{kind: Secret, data: {token.json: "` + encode(`{"access_token": "`+secret+`"}`) + `"}}`,
		"password":     `{kind: QuayOrganization, spec: {quayUsers: [{password: "` + secret + `"}]}}`,
		"webhook URL":  `{kind: QuayRepository, spec: {notifications: [{url: "` + secret + `"}]}}`,
	} {
		for _, leak := range []string{`{kind: Event, note: "sent ` + secret + `"}`, `{kind: QuayTeam, status: {conditions: [{message: "` + secret + `"}]}}`} {
			objects, err := rig.DecodeManifests("---\n" + source + "\n---\n" + leak)
			require.NoError(t, err)
			check := newLeakCheck()
			check.read(objects[0])
			require.NoError(t, check.verdict(), name)
			check.read(objects[1])
			assert.ErrorContains(t, check.verdict(), objects[1].GetKind(), name)
		}
	}
}
