#!/usr/bin/env bash
# Usage: bundle.sh VERSION IMAGE BUNDLE_IMAGE [BRIDGE_BUNDLE_IMAGE]
# Writes bundle/, bundle.Dockerfile and catalog/template.yaml. The same arguments give the same bytes.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
image=$2
bundle_image=$3
bridge_image=${4:-}
# Older versions must upgrade through this one. The bundle of 0.1.0 owns the ConfigMap with the administrator's CAs,
# and only the pod of 0.2.0 keeps OLM from deleting it.
bridge=0.2.0
skip_range=">=$bridge <$version"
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
      - {op: add, path: /metadata/annotations/olm.skipRange, value: "$skip_range"}
      - {op: add, path: /spec/replaces, value: $package.v$bridge}
      - {op: add, path: /spec/icon, value: [{mediatype: image/svg+xml, base64data: "$icon"}]}
      - {op: add, path: /spec/relatedImages, value: [{name: manager, image: "$image"}]}
YAML
"$KUSTOMIZE" build "$staging" --output "$staging/csv.yaml"
mv "$staging/csv.yaml" "$staging/bundle/$csv"
echo "  com.redhat.openshift.versions: $openshift" >>"$staging/bundle/metadata/annotations.yaml"
echo "LABEL com.redhat.openshift.versions=$openshift" >>"$staging/bundle.Dockerfile"

rm -rf bundle
mv "$staging/bundle" "$staging/bundle.Dockerfile" .

bridge_entry='' bridge_bundle=''
if [ -n "$bridge_image" ]; then
  bridge_entry="
      - name: $package.v$bridge
        skipRange: \"<$bridge\""
  bridge_bundle="
  - schema: olm.bundle
    image: $bridge_image"
fi

cat >catalog/template.yaml <<YAML
# Written by "make bundle". $bridge and later upgrade directly to the newest version, and older ones through $bridge.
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
    entries:$bridge_entry
      - name: $package.v$version
        replaces: $package.v$bridge
        skipRange: "$skip_range"$bridge_bundle
  - schema: olm.bundle
    image: $bundle_image
YAML
