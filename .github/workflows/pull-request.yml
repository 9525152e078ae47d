name: Pull request

on:
  pull_request:
  push:
    branches: [main]

cache-mode: none
permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
        env:
          LONG_TESTS: "1"

  # PyPI's wheel for Linux is a CUDA build, and brings its Triton.
  emulation:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install torch with Triton
        run: pip install --no-cache-dir torch==2.16.0 -e '.[dev,cuda]'
      - name: Run the CUDA cases on an emulated GPU
        run: pytest tests/regressions -m cuda --emulate-gpu -n auto
      - name: Test the emulation
        run: pytest tests/integration/test_emulation.py
