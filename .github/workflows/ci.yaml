name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The tests build the released commits, which a shallow clone lacks.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep the tools, the control plane and the built releases between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/quay-config-operator
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('hack/*.mk', 'test/controlplane/go.mod') }}
          restore-keys: tools-${{ runner.os }}-${{ runner.arch }}-
      - run: .ci/run
