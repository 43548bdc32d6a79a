package plan_test

import "testing"

func TestWhatQuayWouldTakeButNobodyMeans(t *testing.T) {
	const doubled = "quayRepositories: [{name: acme/web}]\n"
	checkEdits(t, map[string]edit{
		"a wildcard in a subject": {before: federatedBy("'repo:*'"), after: federatedBy("'repo:*'"),
			want: lines{"warning: federation https://id.example.test repo:* of robot ci..."}},
		"the organization in a new repository's name": {after: doubled,
			want: lines{"InvalidSpec: repository acme/web: the name repeats the organization's, and would give acme/acme/web; write web;..."}},
		"an image's whole name": {after: "quayRepositories: [{name: quay.example.test/acme/web}]",
			want: lines{"InvalidSpec: repository quay.example.test/acme/web: the name repeats the organization's..."}},
		"such a repository that exists": {after: doubled,
			given: steps{request("POST", "repository", `{"namespace": "acme", "repository": "acme/web", "visibility": "private", "description": ""}`)}},
		"the organization's name alone": {after: "quayRepositories: [{name: acme}]", want: lines{"add repository acme (private)"}},
	})
}
