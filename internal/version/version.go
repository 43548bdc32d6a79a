// Package version names the release that a binary was built from.
package version

// Version is set by the linker in release builds.
var Version = "0.3.0"
