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

# This runs a stranger's code. So the token can only read, no secret is named, the cache is out of
# its reach, and the runner is one of GitHub's, which is thrown away afterwards.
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
          GITHUB_TOKEN: ${{ github.token }}
          # A company's own server has no pytorch/pytorch, and its token is then not sent.
          RELAPSE_GITHUB_API_URL: https://api.github.com
        run: |
          read -ra targets <<< "$TARGETS"
          flags=("--pr=$PR" "--build=$BUILD" --flavour=cpu --env=GITHUB_TOKEN=)
          if [ "$SUITE" = true ] || [ "${#targets[@]}" -eq 0 ]; then flags+=(--suite); fi
          relapse verify "${flags[@]}" "${targets[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
