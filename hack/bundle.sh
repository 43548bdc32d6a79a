#!/usr/bin/env bash
# Usage: bundle.sh VERSION IMAGE BUNDLE_IMAGE
# Writes bundle/, bundle.Dockerfile and catalog/template.yaml. The same arguments give the same bytes.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
image=$2
bundle_image=$3
package=quay-config-operator
channel=stable
# The first OpenShift with CRD validation ratcheting.
openshift=v4.17
csv=manifests/$package.clusterserviceversion.yaml
icon=$(base64 <config/manifests/icon.svg | tr -d '\n')

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT

hack/render.sh config/manifests "$image" | (
  cd "$staging"
  "$OPERATOR_SDK" generate bundle --quiet --package "$package" --version "$version" \
    --channels "$channel" --default-channel "$channel"
)

# operator-sdk stamps the time of day, and lists only operands as related images.
cat >"$staging/kustomization.yaml" <<YAML
resources: [bundle/$csv]
patches:
  - target: {kind: ClusterServiceVersion}
    patch: |-
      - {op: remove, path: /metadata/annotations/createdAt}
      - {op: add, path: /metadata/annotations/containerImage, value: "$image"}
      - {op: add, path: /metadata/annotations/olm.skipRange, value: "<$version"}
      - {op: add, path: /spec/icon, value: [{mediatype: image/svg+xml, base64data: "$icon"}]}
      - {op: add, path: /spec/relatedImages, value: [{name: manager, image: "$image"}]}
YAML
"$KUSTOMIZE" build "$staging" --output "$staging/csv.yaml"
mv "$staging/csv.yaml" "$staging/bundle/$csv"
echo "  com.redhat.openshift.versions: $openshift" >>"$staging/bundle/metadata/annotations.yaml"
echo "LABEL com.redhat.openshift.versions=$openshift" >>"$staging/bundle.Dockerfile"

rm -rf bundle
mv "$staging/bundle" "$staging/bundle.Dockerfile" .

cat >catalog/template.yaml <<YAML
# Written by "make bundle". The catalog holds one version, to which every older one upgrades directly.
schema: olm.template.basic
entries:
  - schema: olm.package
    name: $package
    defaultChannel: $channel
    icon:
      mediatype: image/svg+xml
      base64data: $icon
  - schema: olm.channel
    package: $package
    name: $channel
    entries:
      - name: $package.v$version
        skipRange: "<$version"
  - schema: olm.bundle
    image: $bundle_image
YAML
