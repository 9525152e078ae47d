name: Nightly

on:
  schedule:
    - cron: "17 15 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  cases:
    strategy:
      fail-fast: false
      matrix:
        # GitHub has no standard label for a GPU, so that job runs once GPU_RUNNER names one.
        device: ${{ fromJSON(vars.GPU_RUNNER && '["cpu", "cuda"]' || '["cpu"]') }}
    runs-on: ${{ matrix.device == 'cuda' && vars.GPU_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    env:
      DEVICE: ${{ matrix.device }}
      VARIANT: ${{ matrix.device == 'cuda' && (vars.GPU_VARIANT || 'cu130') || 'cpu' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Relapse
        run: pip install uv && uv pip install --system --no-cache --reinstall-package torch-relapse --torch-backend cpu .

      - name: Run the cases on the nightly
        run: >
          relapse run -m "$DEVICE" -n 4 --build=nightly --flavour="$VARIANT"
          --relapse-json=tonight/results.json --keep=tonight/failures

      - name: Fetch the previous results
        if: ${{ !cancelled() }}
        uses: actions/cache/restore@v4
        with:
          path: previous.json
          key: nightly-${{ env.VARIANT }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-${{ env.VARIANT }}-

      # The limit of 1 MiB holds for each step's summary, and each of these commands keeps to it.
      - name: Compare with the previous results
        id: compare
        if: ${{ !cancelled() && hashFiles('tonight/results.json') }}
        run: |
          status=0
          if [ -f previous.json ]; then
            relapse diff previous.json tonight/results.json --format markdown >> "$GITHUB_STEP_SUMMARY" || status=$?
          fi
          # A run that could not tell is no base for tomorrow's comparison.
          if [ "$status" -ne 125 ]; then
            cp tonight/results.json previous.json
            echo "keep=true" >> "$GITHUB_OUTPUT"
          fi
          exit "$status"

      - name: Report
        if: ${{ !cancelled() && hashFiles('tonight/results.json') }}
        run: |
          relapse report tonight/results.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          relapse report tonight/results.json --output tonight/report.html

      - name: Keep the results for tomorrow
        if: ${{ !cancelled() && steps.compare.outputs.keep }}
        uses: actions/cache/save@v4
        with:
          path: previous.json
          key: nightly-${{ env.VARIANT }}-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Upload the results, the page and each failure's output and code
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: nightly-${{ matrix.device }}
          path: tonight
