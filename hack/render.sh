#!/usr/bin/env bash
# Usage: render.sh KUSTOMIZATION IMAGE
# Prints the kustomization's objects with IMAGE as the operator's image, and edits no file in config/.
set -euo pipefail
cd "$(dirname "$0")/.."

# kustomize takes only relative paths to bases, so the overlay lies inside the checkout.
mkdir -p bin
overlay=$(mktemp -d bin/overlay.XXXXXX)
trap 'rm -rf "$overlay"' EXIT
(
  cd "$overlay"
  "$KUSTOMIZE" create --resources "../../$1"
  "$KUSTOMIZE" edit set image "quay.io/conclusionxforce/quay-config-operator=$2"
)
"$KUSTOMIZE" build "$overlay"
