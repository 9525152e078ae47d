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
        description: The wheels' flavour. A CUDA one needs the variable BISECT_GPU_RUNNER.
        default: cpu
      match:
        description: Only a failure with this pattern counts
      packages:
        description: What else the script needs, separated by spaces
      all:
        description: Try every build, and list every change
        type: boolean
        default: false

# This runs a stranger's script. It gets no token, and shares neither a cache nor a runner with the
# nightly job.
cache-mode: none
permissions:
  contents: read

jobs:
  bisect:
    runs-on: ${{ inputs.variant && inputs.variant != 'cpu' && vars.BISECT_GPU_RUNNER != vars.GPU_RUNNER && vars.BISECT_GPU_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 300
    steps:
      - name: Refuse a GPU flavour that has no runner of its own
        if: ${{ inputs.variant && inputs.variant != 'cpu' && (!vars.BISECT_GPU_RUNNER || vars.BISECT_GPU_RUNNER == vars.GPU_RUNNER) }}
        run: |
          echo "::error::Set BISECT_GPU_RUNNER to a GPU runner that is thrown away after each job, and is not GPU_RUNNER."
          exit 1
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
          RELAPSE_CACHE: ${{ runner.temp }}/relapse
          UV_CACHE_DIR: ${{ runner.temp }}/uv
          # A company's own host, as under ghe.com, has no pytorch/pytorch.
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
