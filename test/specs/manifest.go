package specs

import (
	_ "embed"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Separator stands between the documents of a manifest.
const Separator = "---\n"

// Fragile is a manifest in which many a line protects images or credentials.
//
//go:embed testdata/fragile.yaml
var Fragile string

// Manifest writes resources as one file, with a field on each line. People order the fields of a spec as they like, so those are shuffled.
func Manifest(random *rand.Rand, resources ...api.Resource) string {
	var documents []string
	for _, resource := range resources {
		value := reflect.ValueOf(resource).Elem()
		text, err := json.Marshal(map[string]any{
			"apiVersion": api.GroupVersion.String(), "kind": value.Type().Name(),
			"metadata": map[string]string{"name": resource.GetName(), "namespace": resource.GetNamespace()}, "spec": value.FieldByName("Spec").Interface(),
		})
		utilruntime.Must(err)
		var document yaml.Node
		utilruntime.Must(yaml.Unmarshal(text, &document))
		restyle(&document, random, 0)
		text, err = yaml.Marshal(&document)
		utilruntime.Must(err)
		documents = append(documents, string(text))
	}
	return strings.Join(documents, Separator)
}

// restyle turns JSON into block style, and shuffles the fields below the top level.
func restyle(node *yaml.Node, random *rand.Rand, depth int) {
	node.Style = 0
	if fields := node.Content; node.Kind == yaml.MappingNode && depth > 1 {
		random.Shuffle(len(fields)/2, func(i, j int) {
			fields[2*i], fields[2*j] = fields[2*j], fields[2*i]
			fields[2*i+1], fields[2*j+1] = fields[2*j+1], fields[2*i+1]
		})
	}
	for _, child := range node.Content {
		restyle(child, random, depth+1)
	}
}

// Slips lists what can become of a manifest by accident, by kind of accident. Most results are no valid resources.
func Slips(manifest string) map[string][]string {
	slips := map[string][]string{}
	add := func(kind string, parts ...[]string) {
		slips[kind] = append(slips[kind], strings.Join(slices.Concat(parts...), ""))
	}
	lines := slices.Collect(strings.Lines(manifest))
	for i, line := range lines {
		add("cut after a line", lines[:i])
		add("omitted line", lines[:i], lines[i+1:])
		// A cut within a field's name is never valid.
		for end := strings.Index(line, ": ") + 1; end < len(line)-1; end++ {
			add("cut within a line", lines[:i], []string{line[:end]})
		}
	}
	documents := strings.SplitAfter(manifest, Separator)
	for i := range documents {
		add("deleted resource", documents[:i], documents[i+1:])
	}
	return slips
}
