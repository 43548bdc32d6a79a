#!/usr/bin/env bash
# Usage: install-tool.sh DESTINATION [go install flags] PACKAGE@VERSION
# The program appears at DESTINATION by one rename, so an interrupted build leaves nothing there.
set -euo pipefail

destination=$1
shift
mkdir -p "$(dirname "$destination")"
staging=$(mktemp -d "$destination.partial.XXXXXX")
trap 'rm -rf "$staging"' EXIT

echo "Building ${*: -1} into $(dirname "$destination") (once; this can take a few minutes)" >&2
GOBIN=$staging go install "$@"
mv "$staging"/* "$destination"
