# Drafts a release for each version's tag. docs/releasing.md says what of this has been tried.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        # An older Linux, as the binary needs a C library at least as new as its builder's.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - name: Install the Rust that Cargo.toml names
        run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
      - run: tools/release
      - name: Check that the tag is the version
        run: ls "target/archives/towtank-${GITHUB_REF_NAME#v}"-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/archives/*

  draft:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes towtank-*
        env:
          GH_TOKEN: ${{ github.token }}
