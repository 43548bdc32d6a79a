#!/usr/bin/env bash
# Usage: verify-generated.sh COMMAND...
# Fails if COMMAND changes the work tree, or if it writes a file that git does not track.
# Other uncommitted work does not matter.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# An index of its own keeps the developer's staged changes out of this.
snapshot() {
  GIT_INDEX_FILE=$scratch/index git add --all
  GIT_INDEX_FILE=$scratch/index git write-tree
}

before=$(snapshot)
touch "$scratch/started"
"$@"
stale=$(git diff --name-only "$before" "$(snapshot)")
untracked=$(git ls-files --others --exclude-standard | while IFS= read -r file; do
  if [ "$file" -nt "$scratch/started" ]; then echo "$file"; fi
done)

if [ -n "$stale$untracked" ]; then
  echo "These generated files were stale or are not in git. They are up to date now; commit them:" >&2
  printf '%s\n%s\n' "$stale" "$untracked" | sort -u | sed '/^$/d; s/^/  /' >&2
  exit 1
fi
