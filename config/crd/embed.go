// Package crd carries the generated CustomResourceDefinitions, so that their rules can run outside an API server.
package crd

import "embed"

// Bases holds bases/*.yaml, one definition a file.
//
//go:embed bases/*.yaml
var Bases embed.FS
