package controller_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	namespace      = "shop"
	orgName        = "acme"
	orgPath        = "/api/v1/organization/" + orgName
	resyncPeriod   = 5 * time.Minute
	fullReadPeriod = time.Hour
	orphanAfter    = 2 * time.Minute
	// soonestResync tells a resync from a retry.
	soonestResync = resyncPeriod * 9 / 10

	createByHand specs.Edit = `POST /organization/ {"name":"acme","email":"acme@example.test"}`
)

var (
	errCrashed = errors.New("the operator has crashed")
	errRefused = errors.New("the API server is unwell")
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	// The sweep makes much garbage on a small heap.
	debug.SetGCPercent(800)
	os.Exit(m.Run())
}

// world is a cluster, a simulated Quay and an operator between them, on a clock that only moves during sleeps.
type world struct {
	*testing.T
	*store
	quay     *quaytest.Quay
	operator *controller.Operator
	// crashed cuts the present operator off from Quay and the cluster.
	crashed *atomic.Bool
	// intercept, if set, stands between the operator and the cluster.
	intercept func(call, func() error) error
	// writes lists those that the operator has sent to the cluster.
	writes []string
	// relay, if set, stands between the operator and Quay.
	relay func(*http.Request) (*http.Response, error)
	// identity is the cluster's, for the next operator.
	identity ownership.Cluster
	// concurrency is that of the next operator; 0 is the default.
	concurrency int
	// fullReadPeriod is that of the next operator too.
	fullReadPeriod time.Duration
	// cluster guards the store while requests to Quay are under way.
	cluster sync.Mutex

	mu sync.Mutex
	// rotations counts, by robot, the tokens that Quay has replaced at the operator's request.
	rotations map[string]int
}

func inWorld(t *testing.T, options quaytest.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, options)) })
}

func newWorld(t *testing.T, options quaytest.Options) *world {
	w := &world{T: t, store: &store{objects: map[objectID]client.Object{}}, quay: quaytest.New(options), rotations: map[string]int{}, fullReadPeriod: fullReadPeriod}
	w.identity = ownership.Cluster{OwnerID: "cluster", UID: "uid-cluster"}
	w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	for _, plural := range []string{"quayorganizations", "quayconnections", "quayteams", "quayrobots", "quayrepositories", "quaypullsecrets"} {
		w.add(crd(plural))
	}
	for _, secret := range specs.Secrets(namespace) {
		w.add(secret)
	}
	for _, people := range specs.People(namespace) {
		w.add(people)
	}
	if !options.NoUsers {
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.AdminToken())
	}
	w.restart()
	return w
}

// run is a subtest with a world of its own.
func run(t *testing.T, name string, test func(*world)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { inWorld(t, specs.Database(), test) })
}

func crd(plural string) client.Object {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: plural + "." + api.Group, Finalizers: []string{"cleanup"}}}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
	return object
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// restart replaces the operator with one that remembers nothing.
func (w *world) restart() {
	crashed := new(atomic.Bool)
	around := func(c call, carryOut func() error) error {
		if crashed.Load() {
			return errCrashed
		}
		w.cluster.Lock()
		defer w.cluster.Unlock()
		if c.isWrite() {
			w.writes = append(w.writes, c.String())
		}
		if w.intercept != nil {
			return w.intercept(c, carryOut)
		}
		return carryOut()
	}
	transport := roundTripper(func(request *http.Request) (*http.Response, error) {
		if crashed.Load() {
			return nil, errCrashed
		}
		if robot, rotates := strings.CutSuffix(strings.TrimPrefix(request.URL.Path, orgPath+"/robots/"), "/regenerate"); rotates {
			defer w.countRotation(robot, w.token(robot))
		}
		if w.relay != nil {
			return w.relay(request)
		}
		return w.quay.RoundTrip(request)
	})
	w.crashed = crashed
	w.operator = controller.New(storeClient{store: w.store, cached: true, around: around}, storeClient{store: w.store, around: around},
		controller.Options{Cluster: w.identity, ResyncPeriod: resyncPeriod, FullReadPeriod: w.fullReadPeriod, OrphanAfter: orphanAfter, Quay: connection.Options{Transport: transport, Concurrency: w.concurrency}})
}

func (w *world) countRotation(robot, earlierToken string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.token(robot) != earlierToken {
		w.rotations[robot]++
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func (w *world) add(object client.Object) {
	w.Helper()
	require.NoError(w, w.create(object))
}

// find returns a copy of an object in the organization's namespace, or nil.
func find[T client.Object](w *world, name string) (found T) {
	kind := kindOf(reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T))
	if stored, exists := w.objects[objectID{kind: kind, NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}]; exists {
		found = clone(stored).(T)
	}
	return found
}

func (w *world) org() *api.QuayOrganization        { return find[*api.QuayOrganization](w, orgName) }
func (w *world) secret(name string) *corev1.Secret { return find[*corev1.Secret](w, name) }
func (w *world) ready() api.Condition              { return w.org().Status.Condition(api.ConditionReady) }
func (w *world) token(robot string) string         { return w.quay.RobotTokens(orgName)[robot] }

func (w *world) remove(object client.Object) {
	w.Helper()
	require.NoError(w, w.delete(idOf(object)))
}

// apply creates a resource, or gives the one there is a new spec.
func (w *world) apply(resource api.Resource) {
	stored, exists := w.objects[idOf(resource)]
	if !exists {
		w.add(resource)
		return
	}
	specOf(stored).Set(specOf(resource))
	stored.SetGeneration(stored.GetGeneration() + 1)
	w.put(stored)
}

func specOf(resource client.Object) reflect.Value {
	return reflect.ValueOf(resource).Elem().FieldByName("Spec")
}

// declare applies the organization with this spec.
func (w *world) declare(spec string) *world { return w.use(specs.Organization(orgName, spec)) }

func (w *world) use(org *api.QuayOrganization) *world {
	org = org.DeepCopy()
	if org.Namespace = namespace; org.Spec.ConnectionRef == nil {
		org.Spec.QuaySecret = &api.LocalReference{Name: "quay"}
	}
	w.apply(org)
	return w
}

// attach applies the items of a spec as resources of their own, named acme-<item>.
func (w *world) attach(spec string) *world {
	whole := specs.Organization(orgName, spec)
	whole.Namespace = namespace
	_, parts := specs.Split(whole)
	for _, part := range parts {
		w.apply(part)
	}
	return w
}

// connect applies the QuayConnection central, with these further fields.
func (w *world) connect(fields string) *api.QuayConnection {
	through := &api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: "central"}}
	spec := "{secretRef: {namespace: shop, name: quay}, namespaceSelector: {}, organizationNames: Any, " + fields + "}"
	require.NoError(w, yaml.UnmarshalStrict([]byte(spec), &through.Spec))
	w.apply(through)
	return through
}

func (w *world) annotate(object client.Object, key, value string) *world {
	object.SetAnnotations(map[string]string{key: value})
	w.put(object)
	return w
}

// setSecret creates a Secret or replaces its data.
func (w *world) setSecret(name string, keysAndValues ...string) {
	if w.secret(name) == nil {
		w.add(&corev1.Secret{ObjectMeta: named(name)})
	}
	secret := w.secret(name)
	secret.Data = map[string][]byte{}
	for i := 0; i < len(keysAndValues); i += 2 {
		secret.Data[keysAndValues[i]] = []byte(keysAndValues[i+1])
	}
	w.put(secret)
}

func (w *world) sleepDays(days time.Duration) *world {
	time.Sleep(days * 24 * time.Hour)
	return w
}

func (w *world) namespaceUID() types.UID {
	return w.objects[objectID{kind: "Namespace", NamespacedName: types.NamespacedName{Name: namespace}}].GetUID()
}

func (w *world) marker() ownership.Marker {
	w.Helper()
	marker, _ := ownership.ParseMarker(w.inQuay().Teams[api.MarkerTeam].Description)
	return marker
}

func (w *world) terminateNamespace() {
	w.put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, UID: w.namespaceUID(), DeletionTimestamp: new(metav1.Now()), Finalizers: []string{"kubernetes"}}})
}

func (w *world) byHand(edits ...specs.Edit) *world {
	w.Helper()
	for _, edit := range edits {
		require.NoError(w, edit.Apply(w.quay), edit)
	}
	return w
}

func (w *world) inQuay() quaytest.Organization {
	w.Helper()
	org, exists := w.quay.Snapshot(orgName)
	require.True(w, exists, "the organization exists")
	return org
}

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

// reconcile makes one pass over the organization.
func (w *world) reconcile() reconcile.Result {
	w.Helper()
	result, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, orgName))
	require.NoError(w, err)
	return result
}

// round runs each controller once, and returns the soonest retry that one asks for, or zero.
func (w *world) round() (retry time.Duration) {
	note := func(result reconcile.Result, err error) {
		wait := result.RequeueAfter
		if err != nil {
			wait = time.Second
		}
		if wait > 0 && wait < soonestResync && (retry == 0 || wait < retry) {
			retry = wait
		}
	}
	if w.denies() {
		w.reconcileConnections()
		note(w.sweep(), nil)
	}
	note(w.reconcile(), nil)
	if _, exists := w.objects[objectID{kind: "QuayConnection", NamespacedName: types.NamespacedName{Name: "central"}}]; exists {
		note(w.operator.Connections.Reconcile(w.Context(), request("", "central")))
	}
	for _, name := range w.pullSecretNames() {
		note(w.operator.PullSecrets.Reconcile(w.Context(), reconcile.Request{NamespacedName: name}))
	}
	if len(w.operator.PullSecrets.Withdrawals(request(namespace, orgName).NamespacedName)) > 0 {
		note(reconcile.Result{RequeueAfter: time.Second}, nil)
	}
	// The guard's regular look at a Secret that it holds is no retry.
	_, err := w.operator.SecretGuard.Reconcile(w.Context(), request(namespace, "quay"))
	note(reconcile.Result{}, err)
	return retry
}

// settle runs the controllers, and again only after a crash or when one asks for a retry.
func (w *world) settle() *world {
	w.Helper()
	for range 5 {
		switch retry := w.round(); {
		case w.crashed.Load():
			w.restart()
		case retry == 0:
			return w
		default:
			time.Sleep(retry)
		}
	}
	require.FailNow(w, "the operator keeps retrying", "%+v", w.org())
	return w
}

// converge settles, and requires the organization to be Ready and a resync to write nothing.
func (w *world) converge() *world {
	w.Helper()
	w.settle().requireReason(api.ReasonConverged)
	return w.requireIdle()
}

func (w *world) requireReason(reason string) *world {
	w.Helper()
	require.Equal(w, reason, w.ready().Reason, w.ready().Message)
	return w
}

func (w *world) forgetRequests() *world {
	w.quay.ResetRequests()
	w.writes = nil
	return w
}

func (w *world) requireIdle() *world {
	w.Helper()
	time.Sleep(time.Second)
	before := w.org()
	w.forgetRequests().round()
	require.Equal(w, before, w.org(), "a resync leaves the status alone")
	require.Empty(w, w.quay.Requests().Writes().Strings(), "a resync writes nothing to Quay")
	require.Empty(w, w.writes, "a resync writes nothing to Kubernetes")
	return w
}

// crashAfter runs the operator until Quay has acted on a request, and replaces it before it hears the reply.
func (w *world) crashAfter(method, path string) *world {
	w.Helper()
	crashed := w.crashed
	fault := w.quay.Inject(quaytest.Fault{Method: method, Path: path, Kind: quaytest.DropAfter, After: func(quaytest.Request) { crashed.Store(true) }})
	w.reconcile()
	require.Equal(w, 1, fault.Hits(), "%s %s is sent", method, path)
	w.restart()
	return w
}

// refuse has the cluster answer every such call with an error.
func (w *world) refuse(verb, kind string, err error) {
	w.intercept = func(c call, carryOut func() error) error {
		if c.verb == verb && c.kind == kind {
			return err
		}
		return carryOut()
	}
}

// events returns the reason of each Event, oldest first.
func (w *world) events() []string {
	var reasons []string
	for _, event := range all[*eventsv1.Event](w.store) {
		reasons = append(reasons, event.Reason)
	}
	return reasons
}

// requireDelivered checks that a Secret signs in as a robot.
func (w *world) requireDelivered(name, robot string) {
	w.Helper()
	secret := w.secret(name)
	require.NotNil(w, secret, "Secret %s exists", name)
	require.Equal(w, corev1.SecretTypeDockerConfigJson, secret.Type)
	var config struct {
		Auths map[string]struct {
			Username, Password string
			Auth               []byte
		}
	}
	require.NoError(w, json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config))
	login := config.Auths[strings.TrimPrefix(quaytest.URL, "https://")]
	want := orgName + "+" + robot + ":" + w.token(robot)
	require.Equal(w, want, login.Username+":"+login.Password)
	require.Equal(w, want, string(login.Auth))
}

// linked returns the Secrets that a service account pulls with, which must also be those that it mounts.
func (w *world) linked(account string) []string {
	w.Helper()
	return w.linksOf(find[*corev1.ServiceAccount](w, account))
}

func (w *world) linksOf(have *corev1.ServiceAccount) []string {
	w.Helper()
	var pulls, mounts []string
	for _, ref := range have.ImagePullSecrets {
		pulls = append(pulls, ref.Name)
	}
	for _, ref := range have.Secrets {
		mounts = append(mounts, ref.Name)
	}
	require.Equal(w, pulls, mounts)
	return pulls
}
