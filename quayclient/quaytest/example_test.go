package quaytest_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// A creation whose reply is lost has happened all the same.
func Example() {
	quay := quaytest.New(quaytest.Options{})
	quay.Inject(quaytest.Fault{Method: http.MethodPost, Kind: quaytest.FailAfter, Status: http.StatusBadGateway})

	request, _ := http.NewRequestWithContext(context.Background(), http.MethodPost,
		quaytest.URL+"/api/v1/organization/", strings.NewReader(`{"name": "acme"}`))
	request.Header.Set("Authorization", "Bearer "+quay.AdminToken())
	request.Header.Set("Content-Type", "application/json")
	response, err := quay.Client().Do(request)
	if err != nil {
		panic(err)
	}
	defer func() { _ = response.Body.Close() }()

	org, _ := quay.Snapshot("acme")
	fmt.Println(response.Status)
	fmt.Println(quay.Requests().Writes())
	fmt.Println(org.Teams["owners"].Members)
	// Output:
	// 502 Bad Gateway
	// [POST /api/v1/organization/]
	// [admin]
}
