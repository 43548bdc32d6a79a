#!/usr/bin/env bash
# Usage: build-release.sh DIRECTORY COMMIT
# Puts the files of a released commit into DIRECTORY, and its manager into DIRECTORY/bin.
# The directory appears by one rename, so an interrupted run leaves nothing there.
set -euo pipefail

directory=$1
commit=$2
if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
  echo "The tests compare this code with the released commit $commit, which is not in this clone." >&2
  echo "Run 'git fetch origin $commit', or work in a clone with the whole history." >&2
  exit 1
fi
mkdir -p "$(dirname "$directory")"
staging=$(mktemp -d "$directory.partial.XXXXXX")
trap 'rm -rf "$staging"' EXIT
mkdir "$staging/release"

echo "Building the released commit into $directory (once)" >&2
git archive "$commit" | tar -x -C "$staging/release"
GOWORK=off go build -C "$staging/release" -buildvcs=false -ldflags=-w -o bin/ ./cmd/manager
# A run beside this one may have finished first.
[ -d "$directory" ] || mv "$staging/release" "$directory"
