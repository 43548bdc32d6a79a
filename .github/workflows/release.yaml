# Needs the repository secrets QUAY_USERNAME and QUAY_PASSWORD, of a robot that may push
# to the operator's, the bundle's and the catalog's repositories.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
    env:
      IMAGE_TAG_BASE: quay.io/conclusionxforce/quay-config-operator
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the committed manifests are this version's
        run: |
          if ! grep --quiet --line-regexp --fixed-strings "        image: $IMAGE_TAG_BASE:$GITHUB_REF_NAME" install.yaml; then
            echo "::error::install.yaml is not for $GITHUB_REF_NAME. Set VERSION in the Makefile, run 'make generated', commit and tag again."
            exit 1
          fi
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Pack the kubectl plugin
        run: make plugin-archives
      - uses: docker/setup-qemu-action@v3
      - uses: docker/login-action@v3
        with:
          registry: quay.io
          username: ${{ secrets.QUAY_USERNAME }}
          password: ${{ secrets.QUAY_PASSWORD }}
      - name: Publish the operator and its bundle
        run: make image-push bundle-build bundle-push
      - uses: docker/setup-buildx-action@v3
      - name: Publish the catalog
        run: |
          flags="--platform linux/amd64,linux/arm64 --push"
          # Clusters follow the stable tag, so a pre-release must not move it.
          if [[ $GITHUB_REF_NAME != *-* ]]; then flags+=" -t $IMAGE_TAG_BASE-catalog:stable"; fi
          make catalog-build CONTAINER_TOOL="docker buildx" BUILD_FLAGS="$flags"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then flags+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" install.yaml dist/plugin/*
