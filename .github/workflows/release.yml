# Builds and tests the packages of every platform. A tag such as v1.2.3 also publishes them.
name: Release

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - run: sudo apt-get update && sudo apt-get install --yes kcat strace python3-confluent-kafka
      - run: .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm test
      - run: cargo clippy --workspace --all-targets -- -D warnings

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: rustup target add ${{ matrix.target }}
      - if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install --requirement scripts/release/requirements.txt
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - run: npm run release:build -- ${{ matrix.platform }}
      - uses: actions/upload-artifact@v5
        with:
          name: addon-${{ matrix.platform }}
          path: release/addons/*.node
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v6
        with: { pattern: addon-*, merge-multiple: true, path: release/addons }
      - run: npm run release:pack
      - run: npx ava --config __test__/release/ava.config.mjs __test__/release/addons.test.mjs
      - uses: actions/upload-artifact@v5
        with: { name: packages, path: release/packages, if-no-files-found: error }

  install:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
        node: [20, 22, 24]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    env:
      CHECK: npx ava --config __test__/release/ava.config.mjs __test__/release/install.test.mjs
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v6
        with: { name: packages, path: release/packages }
      - run: npm ci --ignore-scripts
      - run: sh -c "$CHECK"
      - name: The same on musl
        if: runner.os == 'Linux'
        run: docker run --rm --volume "$PWD:/klamm" --workdir /klamm node:${{ matrix.node }}-alpine sh -c "$CHECK"

  publish:
    if: github.ref_type == 'tag'
    needs: [check, test, install]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: npm
    steps:
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v6
        with: { name: packages }
      - name: Publish the platforms, and then the package that needs them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          if [[ ! -f klamm-$version.tgz ]]; then
            echo "The tag $GITHUB_REF_NAME is not the version in package.json" >&2
            exit 1
          fi
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          [[ $version == *-* ]] && channel=next || channel=latest
          for tarball in klamm-{linux,darwin}-*.tgz "klamm-$version.tgz"; do
            # A run that failed halfway can be repeated.
            npm view "${tarball%"-$version.tgz"}@$version" version 2>/dev/null | grep . ||
              npm publish --tag "$channel" "./$tarball"
          done
