#!/usr/bin/env bash
# Usage: node-tools.sh DIRECTORY PACKAGE=VERSION...
# Puts what node.sh runs into DIRECTORY: these packages of conda-forge, and the container runtime of Debian or Ubuntu.
# It only unpacks them, so it changes nothing in the system. The directory appears by one rename.
set -euo pipefail

directory=$1
shift
for program in micromamba apt-get; do
  command -v "$program" >/dev/null || { echo "A node needs $program. To use a cluster of your own, add CLUSTER=current to the make command." >&2; exit 1; }
done
mkdir -p "$(dirname "$directory")"
staging=$(mktemp -d "$directory.partial.XXXXXX")
trap 'rm -rf "$staging"' EXIT
cd "$staging"

echo "Downloading a Kubernetes node into $directory (once)" >&2
micromamba create --yes --quiet --prefix "$staging/node" --override-channels --channel conda-forge "$@" >&2

mkdir -p lists/partial cache
apt=(apt-get -qq -o "Dir::State::Lists=$staging/lists" -o "Dir::Cache=$staging/cache" -o "APT::Sandbox::User=$(id -un)")
# One broken source fails the update, and the others may still have the packages.
"${apt[@]}" update >&2 || true
"${apt[@]}" download containerd runc busybox-static
for package in ./*.deb; do
  dpkg-deb --extract "$package" root
done
find root -type f -path '*bin/*' -exec mv -t node/bin {} +

# A run beside this one may have finished first.
[ -d "$directory" ] || mv node "$directory"
