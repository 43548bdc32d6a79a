#!/usr/bin/env bash
# Usage: promtool.sh DESTINATION VERSION
# Puts promtool at DESTINATION: the one on the path, or else Debian's or Ubuntu's, or else one built from VERSION.
# The build takes minutes, so it comes last. conda-forge's prometheus package has no promtool.
set -euo pipefail

destination=$1
version=$2
mkdir -p "$(dirname "$destination")"
staging=$(mktemp -d "$destination.partial.XXXXXX")
trap 'rm -rf "$staging"' EXIT

from_path() {
  local found
  found=$(command -v promtool) && cp "$found" "$staging/promtool"
}

# This keeps package lists of its own and only unpacks, so it needs no root and changes nothing in the system.
from_apt() (
  command -v apt-get >/dev/null && cd "$staging" && mkdir -p lists/partial cache || exit
  echo "Downloading promtool with apt-get into $(dirname "$destination") (once)" >&2
  apt=(apt-get -qq -o "Dir::State::Lists=$staging/lists" -o "Dir::Cache=$staging/cache" -o "APT::Sandbox::User=$(id -un)")
  # One broken source fails the update, and the others may still have the package.
  "${apt[@]}" update >&2 || true
  # Older distributions ship promtool in the package prometheus.
  { "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus; } &&
    dpkg-deb --extract ./*.deb root && mv root/usr/bin/promtool .
)

if from_path || from_apt; then
  mv "$staging/promtool" "$destination"
else
  # The tag leaves out service discovery for the clouds, which is most of the code.
  "$(dirname "$0")/install-tool.sh" "$destination" -tags remove_all_sd "github.com/prometheus/prometheus/cmd/promtool@$version"
fi
