package docs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/cli"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
)

func TestEveryYAMLExampleIsValid(t *testing.T) {
	report(t, invalidExamples(t.Context(), manual(t, checkout)))
}

// fault is something wrong on a line of an example.
type fault struct {
	line    int
	message string
}

func invalidExamples(ctx context.Context, pages []*Page) (faults []string) {
	for _, page := range pages {
		for _, block := range page.Blocks {
			for _, example := range examplesIn(block) {
				for _, f := range check(ctx, example.Text) {
					faults = append(faults, page.At(example.Line+max(f.line, 1)-1)+": "+f.message)
				}
			}
		}
	}
	return faults
}

var (
	resourceStart = regexp.MustCompile(`(?m)^apiVersion: ` + regexp.QuoteMeta(api.Group))
	resourceEnd   = regexp.MustCompile(`(?m)^(?:EOF$|\$ |---$|\z)`)
)

// examplesIn returns a YAML block whole. Of any other block it returns our resources, as in a here-document or a command's output.
func examplesIn(block Block) (examples []Block) {
	if language := strings.ToLower(block.Language); language == "yaml" || language == "yml" {
		return []Block{block}
	}
	for _, at := range resourceStart.FindAllStringIndex(block.Text, -1) {
		before, rest := block.Text[:at[0]], block.Text[at[0]:]
		examples = append(examples, Block{Text: resourceEnd.Split(rest, 2)[0], Line: block.Line + strings.Count(before, "\n")})
	}
	return examples
}

// check sends the example's resources and fragments through kubectl quay validate. Other YAML only has to parse.
func check(ctx context.Context, example string) (faults []fault) {
	var resources stream
	for line, text := range documents(example) {
		var root yaml.Node
		// The blank lines make the parser count lines from the start of the example.
		if err := parse(strings.Repeat("\n", line-1)+text, &root); err != nil {
			faults = append(faults, syntaxFault(err, line))
			continue
		}
		kind, isFragment := fragmentKind(text)
		switch body := bodyOf(&root); {
		case isFragment:
			if err := resources.addFragment(kind, body, text, line); err != nil {
				faults = append(faults, fault{line, err.Error()})
			}
		case isResource(body):
			resources.add(text, line)
		case looksLikeFragment(body):
			faults = append(faults, fault{line, `this looks like a part of one of our resources: make it whole, or start it with a line such as "# In a QuayOrganization" and then "spec:"`})
		}
	}
	return append(faults, resources.validate(ctx)...)
}

// documents yields each YAML document of a text, with its first line.
func documents(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		line := 1
		for _, document := range regexp.MustCompile(`(?m)^--- *\n`).Split(text, -1) {
			if !yield(line, document) {
				return
			}
			line += strings.Count(document, "\n") + 1
		}
	}
}

func parse(text string, root *yaml.Node) error {
	if err := yaml.NewDecoder(strings.NewReader(text)).Decode(root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	// Only decoding into a value finds a repeated key.
	return root.Decode(new(any))
}

var parserLine = regexp.MustCompile(`(?s)line ([0-9]+): (.*)`)

func syntaxFault(err error, line int) fault {
	message := err.Error()
	if match := parserLine.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	return fault{line, "not YAML: " + message}
}

func bodyOf(root *yaml.Node) *yaml.Node {
	if len(root.Content) == 0 {
		return &yaml.Node{}
	}
	return root.Content[0]
}

// fieldsOf returns the keys and values of a mapping, and nothing for any other node.
func fieldsOf(node *yaml.Node) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		fields[node.Content[i].Value] = node.Content[i+1]
	}
	return fields
}

func keysOf(node *yaml.Node) []string { return slices.Collect(maps.Keys(fieldsOf(node))) }

// isResource goes by the group or by the kind, so that a slip in one of them does not make it another project's resource.
func isResource(body *yaml.Node) bool {
	fields := fieldsOf(body)
	version, kind := fields["apiVersion"], fields["kind"]
	return version != nil && (strings.HasPrefix(version.Value, api.Group) || kind != nil && isOurKind(kind.Value))
}

// stream is the input for kubectl quay validate.
type stream struct {
	text strings.Builder
	// origins has, for each line of text, the example's line that it came from.
	origins []int
}

// add appends a document that starts on that line of the example.
func (s *stream) add(document string, line int) {
	s.addLine("---\n", line)
	for text := range strings.Lines(document) {
		s.addLine(text, line)
		line++
	}
}

func (s *stream) addLine(text string, origin int) {
	s.text.WriteString(text)
	s.origins = append(s.origins, origin)
}

func (s *stream) validate(ctx context.Context) (faults []fault) {
	if len(s.origins) == 0 {
		return nil
	}
	var stdout, stderr bytes.Buffer
	status := cli.Run(ctx, []string{"validate", "-f", "-", "-o", "json"}, cli.Process{
		Stdin: strings.NewReader(s.text.String()), Stdout: &stdout, Stderr: &stderr, Getenv: func(string) string { return "" },
	})
	var result struct {
		Skipped int
		Faults  []manifest.Fault
	}
	if err := json.Unmarshal(stdout.Bytes(), &result); err != nil || status != 0 && len(result.Faults) == 0 {
		return []fault{{s.origins[0], fmt.Sprintf("kubectl quay validate exits with %d: %s", status, strings.TrimSpace(stderr.String()))}}
	}
	if result.Skipped > 0 {
		faults = append(faults, fault{s.origins[0], "kubectl quay validate skips a resource here; check its apiVersion"})
	}
	for _, found := range result.Faults {
		line := s.origins[min(max(found.Line, 1), len(s.origins))-1]
		found.File, found.Line = "", 0
		faults = append(faults, fault{line, found.String()})
	}
	return faults
}

func TestTheExampleCheckFindsWhatIsInvalidAndNothingElse(t *testing.T) {
	const (
		organization = "apiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayOrganization\nmetadata: {name: acme}\nspec:\n  quaySecret: {name: quay}\n"
		secret       = "apiVersion: v1\nkind: Secret\nmetadata: {name: quay}\n"
		unmarked     = `^README.md:2: this looks like a part of one of our resources`
	)
	// The example starts on line 2.
	tests := []struct{ name, language, text, fault string }{
		{"a whole resource beside another kind", "yaml", secret + "---\n" + organization, ""},
		{"an unknown field", "yaml", secret + "---\n" + organization + "  quayTeems: []\n", `^README.md:11: .*quayTeems`},
		{"a rule that only the operator checks", "yaml", organization + "  quayRepositories: [{name: web, perms: [{name: other+ci, type: robot}]}]\n", `^README.md:7: .*not a robot of organization`},
		{"a slip in the group", "yaml", strings.Replace(organization, "xforce", "force", 1), `^README.md:2: `},
		{"a slip in the group of one of two", "yaml", organization + "---\n" + strings.Replace(organization, "quay.", "qauy.", 1), `^README.md:[28]: .*apiVersion`},
		{"a slip in the kind", "yaml", strings.Replace(organization, "Organization", "Organisation", 1), `^README.md:[23]: .*QuayOrganisation`},
		{"a here-document", "sh", "kubectl apply -f - <<EOF\n" + organization + "EOF\nkubectl get qorg\n", ""},
		{"a bad here-document", "sh", "kubectl apply -f - <<EOF\n" + organization + "  mode: Sometimes\nEOF\n", `^README.md:8: .*spec.mode`},
		{"a bad resource in a command's output", "console", "$ cat acme.yaml\n" + organization + "  mode: Sometimes\n$ ls\n", `^README.md:8: .*spec.mode`},

		{"a fragment of an organization", "yaml", "# In a QuayOrganization\nspec:\n  quayRobots: [{name: ci}]\n", ""},
		{"a fragment with its own credentials", "yaml", "# In a QuayOrganization\nspec:\n  connectionRef: {name: central}\n", ""},
		{"a fragment on one line", "yaml", "# In a QuayConnection\nspec: {deniedUsers: [bob]}\n", ""},
		{"fragments of attached kinds", "yaml", "# In a QuayTeam\nspec:\n  members: [payments+ci]\n---\n# In a QuayRobot\nspec:\n  rotateEvery: 30d\n" +
			"---\n# In a QuayRepository\nspec:\n  visibility: private\n---\n# In a QuayPullSecret\nspec:\n  robot: ci\n", ""},
		{"a bad fragment", "yaml", "# In a QuayOrganization\nspec:\n  quayTeams:\n    - name: devs\n      role: boss\n", `^README.md:6: .*quayTeams\[0\].role`},
		{"a bad second fragment", "yaml", "# In a QuayTeam\nspec:\n  role: member\n---\n# In a QuayTeam\nspec:\n  role: boss\n", `^README.md:8: .*spec.role`},
		{"a fragment of another kind than it says", "yaml", "# In a QuayConnection\nspec:\n  quayTeams: []\n", `^README.md:4: .*quayTeams`},
		{"a fragment without spec", "yaml", "# In a QuayOrganization\nquayTeams: []\n", `^README.md:2: .*one top-level key`},
		{"a fragment of no kind", "yaml", "# In a QuayTeem\nspec:\n  role: member\n", `^README.md:2: .*"QuayTeem" is not one of our kinds`},
		{"more text in the comment", "yaml", "# In a QuayTeam, say\nspec:\n  role: member\n", `^README.md:2: .*not one of our kinds`},
		{"no comment above spec", "yaml", "spec:\n  safeguards: {maxRemovals: 5}\n", unmarked},
		{"no comment above a field", "yaml", "quayRobots:\n  - name: ci\n", unmarked},
		{"no comment above list items", "yaml", "- name: ci\n  rotateEvery: 30d\n", unmarked},
		{"no comment above a nested field", "yaml", "maxRemovals: 5\n", unmarked},
		{"no comment above a field with a slip beside it", "yaml", "quayRobots: []\nquayTeems: []\n", unmarked},
		{"a kind without apiVersion", "yaml", "kind: QuayOrganization\nspec: {}\n", unmarked},

		{"other YAML", "yaml", "FEATURE_MAILING: true\n---\nstringData: {quayHost: quay}\n---\nspec:\n  config: {env: []}\n---\n- name: Plan\n  run: make\n", ""},
		{"Helm values that share some of our fields", "yaml", "team: payments\nsafeguards: {maxRemovals: 5}\n", ""},
		{"other YAML that does not parse", "yaml", secret + "---\na: b\nc: d: e\n", `^README.md:7: not YAML`},
		{"a repeated key", "yml", "a: b\na: c\n", `^README.md:3: not YAML`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			repository := repositoryOf(map[string]string{"README.md": "'''" + test.language + "\n" + test.text + "'''\n"})
			assertFault(t, test.fault, invalidExamples(t.Context(), manual(t, repository)))
		})
	}
	t.Run("an example in a numbered step", func(t *testing.T) {
		repository := repositoryOf(map[string]string{"docs/a.md": "1. Set this:\n\n   '''yaml\n   # In a QuayTeam\n   spec:\n     role: boss\n   '''\n"})
		assertFault(t, `^docs/a.md:6: .*spec.role`, invalidExamples(t.Context(), manual(t, repository)))
	})
}
