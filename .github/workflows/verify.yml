name: Verify

on:
  workflow_dispatch:
    inputs:
      pr:
        description: The number of a pull request of pytorch/pytorch
        required: true
      targets:
        description: The cases that it should fix, separated by spaces. With none, the suite runs.
      build:
        description: A release, nightly, or nightly:DATE
        default: nightly
        required: true
      suite:
        description: Run every other case too
        type: boolean
        default: false

# This runs a stranger's code. No token is given even to Relapse, since a child can read its parent's
# environment. The cache is out of reach, and GitHub throws the runner away afterwards.
cache-mode: none
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install Relapse
        run: pip install uv && uv pip install --system --no-cache --torch-backend cpu .
      - name: Verify
        shell: bash
        # Inputs reach the shell as variables alone, so that none can be taken for code.
        env:
          PR: ${{ inputs.pr }}
          TARGETS: ${{ inputs.targets }}
          BUILD: ${{ inputs.build }}
          SUITE: ${{ inputs.suite }}
          RELAPSE_CACHE: ${{ runner.temp }}/relapse
          UV_CACHE_DIR: ${{ runner.temp }}/uv
          # A company's own host, as under ghe.com, has no pytorch/pytorch.
          RELAPSE_GITHUB_API_URL: https://api.github.com
        run: |
          read -ra targets <<< "$TARGETS"
          flags=("--pr=$PR" "--build=$BUILD" --flavour=cpu)
          if [ "$SUITE" = true ] || [ "${#targets[@]}" -eq 0 ]; then flags+=(--suite); fi
          relapse verify "${flags[@]}" "${targets[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
