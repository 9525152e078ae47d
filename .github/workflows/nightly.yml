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
        # GitHub has no standard label for a GPU, so one is emulated until GPU_RUNNER names it.
        device: ${{ fromJSON(vars.GPU_RUNNER && '["cpu", "cuda"]' || '["cpu", "emulated"]') }}
    runs-on: ${{ matrix.device == 'cuda' && vars.GPU_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    env:
      DEVICE: ${{ matrix.device == 'cpu' && 'cpu' || 'cuda' }}
      EMULATE: ${{ matrix.device == 'emulated' && '--emulate-gpu' || '' }}
      VARIANT: ${{ matrix.device != 'cpu' && (vars.GPU_VARIANT || 'cu132') || 'cpu' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install Relapse
        run: pip install uv && uv pip install --system --no-cache --reinstall-package torch-relapse --torch-backend cpu .

      # This fails once the flavour is retired. GPU_VARIANT must then name another.
      - name: Run the cases on the nightly
        run: >
          relapse run -m "$DEVICE" ${EMULATE:+"$EMULATE"} -n 4 --build=nightly --flavour="$VARIANT"
          --relapse-json=tonight/results.json --keep=tonight/failures

      - name: Fetch the previous results
        if: ${{ !cancelled() }}
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: previous.json
          key: nightly-${{ env.VARIANT }}${{ env.EMULATE }}.${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-${{ env.VARIANT }}${{ env.EMULATE }}.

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
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: previous.json
          key: nightly-${{ env.VARIANT }}${{ env.EMULATE }}.${{ github.run_id }}-${{ github.run_attempt }}

      - name: Upload the results, the page and each failure's output and code
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: nightly-${{ matrix.device }}
          path: tonight

  hunt:
    if: ${{ vars.HUNT_SECONDS != '0' }}
    runs-on: ubuntu-latest
    timeout-minutes: 360
    cache-mode: none
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install Relapse
        run: pip install uv && uv pip install --system --no-cache --torch-backend cpu .
      - name: Search the nightly for bugs that nobody has reported
        env:
          BUDGET: ${{ vars.HUNT_SECONDS || '1800' }}
        run: |
          status=0
          relapse hunt --budget "$BUDGET" -o findings --seed "$GITHUB_RUN_NUMBER" \
            --build=nightly --flavour=cpu --with=transformers || status=$?
          # Findings are what it is for. A search that could compare nothing is a failure.
          if [ "$status" -ne 1 ]; then exit "$status"; fi
          echo "The hunt with seed $GITHUB_RUN_NUMBER has findings, in the artifact hunt." >> "$GITHUB_STEP_SUMMARY"
      - name: Upload the findings
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: hunt
          path: findings
          if-no-files-found: ignore

  # A red night is published too. The job that may write to Pages runs nothing of ours or torch's.
  page:
    needs: cases
    if: ${{ !cancelled() && vars.PUBLISH_REPORT == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    cache-mode: none
    # A run keeps the artifacts of its earlier attempts, and the deployment refuses two of one name.
    # `publish` may be run again alone, so it takes the name from here.
    outputs:
      artifact: github-pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install Relapse
        run: pip install uv && uv pip install --system --no-cache --torch-backend cpu .
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: nightly-*
          path: tonight
      - name: Make one page of every device's results
        shell: bash
        run: |
          # A single artifact is unpacked without a folder of its own.
          mapfile -t results < <(find tonight -maxdepth 2 -name results.json)
          relapse report "${results[@]}" --output site/index.html
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          name: github-pages-${{ github.run_attempt }}
          path: site

  publish:
    needs: page
    if: ${{ !cancelled() && needs.page.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    cache-mode: none
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
        with:
          artifact_name: ${{ needs.page.outputs.artifact }}
