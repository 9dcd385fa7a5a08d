# For a version's tag: builds each platform's archive, the krew manifest, the Homebrew formula and the checksums, and drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
    - uses: actions/checkout@v5
    - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
    - name: Link statically, so that the binary starts on any Linux
      if: runner.os == 'Linux'
      run: |
        sudo apt-get update && sudo apt-get install --yes musl-tools
        target=$(uname -m)-unknown-linux-musl
        rustup target add "$target"
        printf '%s\n' "TARGET=$target" "CC_${target//-/_}=musl-gcc" >>"$GITHUB_ENV"
    - run: scripts/package
    - name: Render an example with the archive's binary
      run: |
        tar -xzf target/package/*.tar.gz -C target
        test "$(target/kubectl-apptemplate version)" = "kubectl-apptemplate ${GITHUB_REF_NAME#v}"
        target/kubectl-apptemplate diff -f examples/shop/app.yaml --source examples/shop --saved testdata/shop.expected.yaml
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.runner }}
        path: target/package/*.tar.gz

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
    - uses: actions/checkout@v5
    - uses: actions/download-artifact@v5
      with:
        path: archives
        merge-multiple: true
    - run: scripts/krew-manifest archives "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
    - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes archives/*
      env:
        GH_TOKEN: ${{ github.token }}
