name: Bisect

on:
  workflow_dispatch:
    inputs:
      target:
        description: A case's number or name, or the path of a script in this repository
      script:
        description: Or a script's text, as with `gh workflow run bisect.yml -F script=@repro.py`
      over:
        description: What to search
        type: choice
        options: [releases, nightlies]
        default: releases
      range:
        description: Such as 2.8..2.16, or 2026-04-01..2026-04-25
        required: true
      variant:
        description: The wheels' flavour. A CUDA one needs a runner with a GPU.
        default: cpu
      match:
        description: Only a failure with this pattern counts
      packages:
        description: What else the script needs, separated by spaces
      all:
        description: Try every build, and list every change
        type: boolean
        default: false

# This runs a stranger's script, which must not reach the cache that the nightly job restores from.
cache-mode: none
permissions:
  contents: read

jobs:
  bisect:
    runs-on: ${{ inputs.variant != 'cpu' && vars.GPU_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install Relapse
        run: pip install uv && uv pip install --system --no-cache --torch-backend cpu .
      - name: Bisect
        shell: bash
        # Inputs reach the shell as variables alone, so that none can be taken for code.
        env:
          TARGET: ${{ inputs.target }}
          SCRIPT: ${{ inputs.script }}
          OVER: ${{ inputs.over }}
          RANGE: ${{ inputs.range }}
          VARIANT: ${{ inputs.variant }}
          MATCH: ${{ inputs.match }}
          PACKAGES: ${{ inputs.packages }}
          ALL: ${{ inputs.all }}
          GITHUB_TOKEN: ${{ github.token }}
          # A company's own server has no pytorch/pytorch, and its token is then not sent.
          RELAPSE_GITHUB_API_URL: https://api.github.com
        run: |
          if [ -n "$SCRIPT" ]; then
            TARGET=$RUNNER_TEMP/repro.py
            printf '%s\n' "$SCRIPT" > "$TARGET"
          fi
          flags=("--$OVER=$RANGE")
          if [ -n "$VARIANT" ]; then flags+=("--flavour=$VARIANT"); fi
          if [ -n "$MATCH" ]; then flags+=("--match=$MATCH"); fi
          if [ "$ALL" = true ]; then flags+=(--all); fi
          read -ra packages <<< "$PACKAGES"
          for package in "${packages[@]}"; do flags+=("--with=$package"); done
          relapse bisect "${flags[@]}" -- "$TARGET" | tee -a "$GITHUB_STEP_SUMMARY"
