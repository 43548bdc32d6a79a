#!/usr/bin/env bash
# Usage: plugin-archives.sh VERSION BINARIES OUTPUT OS/ARCH...
# Packs each BINARIES/OS/ARCH/kubectl-quay into OUTPUT, beside checksums.txt and the krew manifest quay.yaml.
set -euo pipefail

version=$1
binaries=$2
output=$3
shift 3
project=https://github.com/conclusionxforce/quay-config-operator

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cp "$(dirname "$0")/../LICENSE" "$staging"
mkdir -p "$output"
rm -f "$output"/kubectl-quay_*.tar.gz "$output/checksums.txt"

cat >"$output/quay.yaml" <<YAML
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: quay
spec:
  version: v$version
  homepage: $project
  shortDescription: Export, plan and audit Quay organizations
  description: |
    Turns existing Quay organizations into QuayOrganization resources, shows what
    a change to one would do, and lists who has access. It only reads from Quay.
  platforms:
YAML

for platform in "$@"; do
  os=${platform%/*}
  arch=${platform#*/}
  program=kubectl-quay
  if [ "$os" = windows ]; then program+=.exe; fi
  archive=kubectl-quay_v${version}_${os}_$arch.tar.gz

  install -m 755 "$binaries/$platform/kubectl-quay" "$staging/$program"
  tar -czf "$output/$archive" -C "$staging" "$program" LICENSE
  read -r sum _ < <(sha256sum "$output/$archive")
  echo "$sum  $archive" >>"$output/checksums.txt"
  cat >>"$output/quay.yaml" <<YAML
    - selector:
        matchLabels: {os: $os, arch: $arch}
      uri: $project/releases/download/v$version/$archive
      sha256: "$sum"
      bin: $program
YAML
done
