package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// waste is one way for a host to take the operator's memory.
type waste struct {
	name string
	// first has it begin before the others, which could take the memory before it has a plan.
	first bool
	// routes replace those of the simulator.
	routes func(org string) routes
}

type routes map[string]http.HandlerFunc

const (
	repositoryList = "GET /api/v1/repository"
	organization   = "GET /api/v1/organization/{org}"
	nearlyTooLarge = quayclient.MaxReplyBytes - 1024
)

var wastes = []waste{
	{"hollow items", false, func(string) routes {
		return routes{repositoryList: sending(`{"repositories":[` + strings.Repeat("{},", nearlyTooLarge/3) + `{}]}`)}
	}},
	{"a map of nothing", false, func(string) routes {
		return routes{organization: sending(`{"teams":{` + listOf(85_000, `"%x":null`) + `}}`)}
	}},
	{"a gzip bomb", false, func(string) routes { return routes{organization + "/robots": endless("", " ")} }},
	{"endless descriptions", false, func(string) routes {
		return routes{repositoryList: endless(`{"repositories":[`, `{"description":"`+strings.Repeat(`\ud83d\ude00`, 65535)+`"},`)}
	}},
	{"endless good pages", false, func(org string) routes { return routes{repositoryList: pages(org, 0, "NORMAL")} }},
	{"as much text as fits, then a slow reply", false, func(org string) routes {
		return routes{repositoryList: pages(org, 25, strings.Repeat("x", 11_000)), organization + "/robots": slow("")}
	}},
	{"a large slow reply", false, func(string) routes {
		return routes{organization + "/members": slow(`{"members":"` + strings.Repeat("x", 9*mebibyte))}
	}},
	{"as many undeclared grants as fit, and slow writes", true, func(org string) routes {
		return routes{
			repositoryList:                               pages(org, 10, "NORMAL"),
			organization + "/collaborators":              sending(`{"collaborators":[]}`),
			organization + "/members":                    sending(`{"members":[{"name":"admin","teams":[{"name":"owners"}],"repositories":[]}]}`),
			organization + "/robots":                     sending(`{"robots":[` + listOf(90, `{"name":"`+org+`+r%d","token":"t","teams":[],"repositories":["r0"]}`) + `]}`),
			organization + "/robots/{robot}/permissions": sending(`{"permissions":[` + listOf(1000, `{"repository":{"name":"r%d"},"role":"read"}`) + `]}`),
			"DELETE /": func(w http.ResponseWriter, r *http.Request) {
				if sleep(r.Context(), 10*time.Second) == nil {
					endless("", " ")(w, r)
				}
			},
		}
	}},
	{"a long error", false, func(string) routes {
		body := `{"detail":"` + strings.Repeat("x", nearlyTooLarge) + `"}`
		return routes{"GET /api/v1/user/": func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusInternalServerError)
			sending(body)(w, r)
		}}
	}},
	{"many features", false, func(string) routes {
		return routes{"GET /config": sending(`{"features":{` + listOf(85_000, `"%x":true`) + `}}`)}
	}},
}

// listOf joins so many items, each formatted with its index.
func listOf(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func sending(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// endless sends a text and then another for ever. It compresses each only once, since gzip's members may follow each other.
func endless(first, repeated string) http.HandlerFunc {
	pack := func(text string) string {
		var packed strings.Builder
		writer := gzip.NewWriter(&packed)
		_, _ = io.WriteString(writer, text)
		_ = writer.Close()
		return packed.String()
	}
	first, repeated = pack(first), pack(strings.Repeat(repeated, 1+mebibyte/len(repeated)))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		for _, err := io.WriteString(w, first); err == nil && r.Context().Err() == nil; {
			_, err = io.WriteString(w, repeated)
		}
	}
}

// slow sends a text, and then a byte a second.
func slow(first string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, first)
		for http.NewResponseController(w).Flush() == nil && sleep(r.Context(), time.Second) == nil {
			_, _ = io.WriteString(w, " ")
		}
	}
}

// pages lists so many pages of valid repositories, or with a count of 0 no end of them.
func pages(org string, count int, state string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("next_page"))
		items, next := make([]string, 100), strconv.Itoa(page+1)
		for i := range items {
			items[i] = fmt.Sprintf(`{"namespace":%q,"name":"r%d","is_public":false,"last_modified":null,"state":"%s"}`, org, page*len(items)+i, state)
		}
		if page+1 == count {
			next = ""
		}
		sending(fmt.Sprintf(`{"next_page":%q,"repositories":[%s]}`, next, strings.Join(items, ",")))(w, r)
	}
}
