# Calls the same scripts that a developer does. They expect Debian 12.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The tests of faults make mount namespaces, and ThreadSanitizer changes its personality.
      options: --security-opt seccomp=unconfined --security-opt apparmor=unconfined
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  # .ci/run has only emulators for these platforms.
  native:
    needs: test
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-24.04-arm, windows-2022]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist/
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --no-index --find-links=dist amdgpu-ld
      - run: |
          amdgpu-as -mcpu=gfx1100 docs/example/kernel.s -o kernel.o
          amdgpu-as -mcpu=gfx1100 docs/example/square.s -o square.o
          amdgpu-ld -shared kernel.o square.o -o out
          python -c 'import amdgpu_ld
          assert amdgpu_ld.link(["kernel.o", "square.o"], args=["-shared"]) == open("out", "rb").read()'
