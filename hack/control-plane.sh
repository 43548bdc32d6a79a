#!/usr/bin/env bash
# Usage: control-plane.sh DIRECTORY conda PACKAGE=VERSION...
#        control-plane.sh DIRECTORY source
# Puts etcd, kube-apiserver, kube-controller-manager and kubectl into DIRECTORY.
# The directory appears by one rename, so an interrupted run leaves nothing there.
set -euo pipefail

directory=$1
origin=$2
shift 2
mkdir -p "$(dirname "$directory")"
staging=$(mktemp -d "$directory.partial.XXXXXX")
trap 'rm -rf "$staging"' EXIT
mkdir "$staging/bin"

from_conda() {
  echo "Downloading a Kubernetes control plane from conda-forge into $directory (once)" >&2
  if ! micromamba create --yes --quiet --prefix "$staging/env" --override-channels --channel conda-forge "$@" >&2; then
    echo "micromamba could not install $*. To build the control plane instead, add CONTROL_PLANE=source to the make command." >&2
    exit 1
  fi
  mv "$staging"/env/bin/{etcd,kube-apiserver,kube-controller-manager,kubectl} "$staging/bin"
}

from_source() {
  echo "Building a Kubernetes control plane into $directory (once; about ten minutes on two cores)." >&2
  echo "With micromamba on the path, or KUBEBUILDER_ASSETS set, this build is not needed." >&2
  cd "$(dirname "$0")/../test/controlplane"
  local version minor ldflags package
  version=$(go list -m -f '{{.Version}}' k8s.io/kubernetes)
  IFS=. read -r _ minor _ <<<"$version"
  # Unstamped, the programs call themselves v0.0.0, which kubectl and Helm refuse.
  ldflags="-s -w"
  for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
    ldflags+=" -X $package.gitVersion=$version -X $package.gitMajor=1 -X $package.gitMinor=$minor"
  done
  build() {
    echo "  building $1" >&2
    CGO_ENABLED=0 go build -buildvcs=false -ldflags "$ldflags" -o "$staging/bin/$1" "$2"
  }
  build etcd go.etcd.io/etcd/server/v3
  for package in kube-apiserver kube-controller-manager kubectl; do
    build "$package" "k8s.io/kubernetes/cmd/$package"
  done
}

"from_$origin" "$@"
# A run beside this one may have finished first.
[ -d "$directory" ] || mv "$staging/bin" "$directory"
