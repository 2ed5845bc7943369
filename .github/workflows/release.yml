# For a tag such as v0.2.0: the command and a wheel for each system, and the page, in a draft release.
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
  command:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64, program: trellis }
          - { os: macos-latest, name: macos-arm64, program: trellis }
          - { os: windows-latest, name: windows-x86_64, program: trellis.exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: cargo build --locked --release
      - run: target/release/trellis test problems
      - run: mkdir dist && tar -czf "dist/trellis-${{ matrix.name }}.tar.gz" LICENSE -C target/release "${{ matrix.program }}"
      - uses: PyO3/maturin-action@v1
        with:
          args: --locked --release --out dist
          manylinux: auto
          rust-toolchain: stable
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup update stable && rustup default stable && rustup target add wasm32-unknown-unknown
      - run: web/build
      - run: tar -czf trellis-page.tar.gz -C web/dist .
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: trellis-page.tar.gz

  draft:
    needs: [command, page]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --title "$GITHUB_REF_NAME" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
