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

# This runs a stranger's code. So the token can only read, no secret is named, nothing is cached,
# and the runner is one of GitHub's, which is thrown away afterwards.
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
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
        run: |
          read -ra targets <<< "$TARGETS"
          flags=("--pr=$PR" "--build=$BUILD" --flavour=cpu --env=GITHUB_TOKEN=)
          if [ "$SUITE" = true ] || [ "${#targets[@]}" -eq 0 ]; then flags+=(--suite); fi
          relapse verify "${flags[@]}" "${targets[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
