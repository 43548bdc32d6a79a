package controller_test

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	newHost = "new.example.test"
	// renamable has a Secret of its own, and a copy for each consumer.
	renamable = "deletionPolicy: Delete\nquayRobots: [{name: pull, shareWith: {}, secret: {name: own}}]\n"
)

// rename has a credentials Secret name the new host, and list these further names.
func (w *world) rename(secret, listed string) *world {
	w.setSecret(secret, connection.KeyHost, newHost, connection.KeyToken, string(w.secret(secret).Data[connection.KeyToken]), connection.KeyRegistryHosts, listed)
	return w
}

// otherQuay puts a second Quay under the new name, and returns it. It accepts the first one's token.
func (w *world) otherQuay(edits ...specs.Edit) *quaytest.Quay {
	other := quaytest.New(specs.Database())
	for _, edit := range edits {
		require.NoError(w, edit.Apply(other))
	}
	w.relay = func(request *http.Request) (*http.Response, error) {
		if request.URL.Host != newHost {
			return w.quay.RoundTrip(request)
		}
		request.Header.Set("Authorization", "Bearer "+other.AdminToken())
		return other.RoundTrip(request)
	}
	other.ResetRequests()
	return other
}

func markedBy(owner string) specs.Edit {
	return specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, ownership.Marker{Owner: owner}))
}

// eachWayToQuay runs a test for each kind of resource that has Secrets, once it has them.
func eachWayToQuay(t *testing.T, test func(w *world, dev consumer)) {
	const pull = "PUT /organization/acme/robots/pull {}"
	for name, begin := range map[string]func(*world){
		"with quaySecret":      func(w *world) { w.declare(renamable) },
		"through a connection": func(w *world) { w.under("").declare(viaCentral + renamable) },
		"attached":             func(w *world) { w.declare("").attach(renamable) },
		"a reference": func(w *world) {
			w.byHand(createByHand, markedBy("first/shop/acme"), pull).declare("mode: Reference\n" + renamable)
		},
		"an owner that has become a reference": func(w *world) { w.declare(renamable).converge().declare("mode: Reference\n" + renamable) },
	} {
		run(t, name, func(w *world) {
			dev := w.consumer("dev").asks("")
			begin(w)
			w.converge()
			test(w, dev)
		})
	}
}

func (w *world) requireEntries(dev consumer, hosts ...string) {
	w.Helper()
	want := map[string]string{}
	for _, host := range hosts {
		want[host] = "acme+pull:" + w.token("pull")
	}
	require.Equal(w, want, w.logins(w.secret("own")))
	require.Equal(w, want, w.logins(dev.secret()))
}

func TestARenamedQuayIsFollowed(t *testing.T) {
	eachWayToQuay(t, func(w *world, dev consumer) {
		identity := func() string { return fmt.Sprint(w.secret("own").UID, dev.secret().UID, w.token("pull")) }
		before := identity()
		w.rename("quay", "HTTPS://"+registryHost+":443/").restart()
		w.forgetRequests().converge().rename("quay", registryHost).converge().requireEntries(dev, registryHost, newHost)

		w.rename("quay", "").converge().requireEntries(dev, newHost)
		assert.Empty(w, w.org().Status.FormerHost)
		assert.Equal(w, newHost, cmp.Or(w.org().Status.Host, w.org().Status.Referred.Host))
		assert.Equal(w, before, identity())
	})
}

func TestAnotherQuayUnderTheNewNameIsNeverFollowed(t *testing.T) {
	const pull = "PUT /organization/acme/robots/pull {}"
	eachWayToQuay(t, func(w *world, dev consumer) {
		for _, holds := range [][]specs.Edit{nil, {createByHand, pull}, {createByHand, pull, markedBy("other/shop/acme")}} {
			other := w.otherQuay(holds...)
			w.rename("quay", registryHost).restart()
			w.settle().requireReason(api.ReasonHostChanged).requireEntries(dev, registryHost)
			assert.Contains(w, w.ready().Message, "lacks its marker")
			assert.Empty(w, other.Requests().Writes())
		}
		w.setSecret("quay", connection.KeyHost, registryHost, connection.KeyToken, w.quay.AdminToken())
		w.converge()
	})
	run(t, "nor an unlisted one, which gets no request", func(w *world) {
		w.declare(renamable).converge().rename("quay", "third.example.test").forgetRequests().settle().requireReason(api.ReasonHostChanged)
		assert.Contains(w, w.ready().Message, connection.KeyRegistryHosts)
		assert.Empty(w, w.quay.Requests())
	})
	run(t, "nor by a deletion or a denial", func(w *world) {
		w.under("").declare(viaCentral + renamable).converge()
		other := w.otherQuay(createByHand, "PUT /organization/acme/team/owners/members/bob")
		w.rename("quay", registryHost).under("deniedUsers: [bob]").remove(w.org())
		w.settle().requireReason(api.ReasonHostChanged).sweepAt(newHost)
		assert.Empty(w, other.Requests().Writes())
	})
}

func TestADeletionFollowsARenamedQuay(t *testing.T) {
	run(t, "with the Secrets and copies that were made for the former name", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare(renamable).converge().rename("quay", registryHost).remove(w.org())
		w.settle()
		assert.Nil(w, w.org())
		assert.Empty(w, w.quay.Organizations())
		assert.Empty(w, w.delivered())
		dev.hasNothing()
	})
}

func (w *world) sweepAt(host string) {
	_, err := w.operator.Denials.Reconcile(w.Context(), request("", host))
	require.NoError(w, err)
}

func TestDenialsHoldWhileQuayHasTwoNames(t *testing.T) {
	for first, sweeps := range map[string]string{"quay": registryHost, "admin": newHost} {
		run(t, "the Secret "+first+" has the new one first", func(w *world) {
			// The connection's user is no admin of this organization, so only the resource's own credentials reach it.
			w.setSecret("quay", connection.KeyHost, registryHost, connection.KeyToken, w.quay.Token("alice"))
			w.connectAs("admin", "bob").declare("quayTeams: [{name: devs, members: [bob, carol]}]").converge()

			w.rename(first, registryHost).reconcileConnections().converge()
			assert.Empty(w, w.accessOf("bob"))

			conn := all[*api.QuayConnection](w.store)[0].DeepCopy()
			conn.Spec.DeniedUsers = []string{"bob", "carol"}
			w.apply(conn)
			w.sweepAt(sweeps)
			assert.Empty(w, w.accessOf("carol"))
		})
	}
}
