name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      budget:
        description: How long each stress shard and the long check run (at most 5h)
        default: 2h
      fuzztime:
        description: How long each fuzz target runs (at most 5h)
        default: 20m

permissions:
  contents: read

env:
  BUDGET: ${{ inputs.budget || '2h' }}
  FUZZTIME: ${{ inputs.fuzztime || '20m' }}
  # New cases every night, and the same ones when a job is run again.
  SEED: ${{ github.run_id }}

defaults:
  run:
    shell: bash

jobs:
  stress:
    name: stress (shard ${{ matrix.shard }}, race ${{ matrix.race }})
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # Shards are numbered from 0 with no gaps. The last is the -race leg.
        include:
          - { shard: 0, race: false }
          - { shard: 1, race: false }
          - { shard: 2, race: false }
          - { shard: 3, race: false }
          - { shard: 4, race: true }
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      RACE: ${{ matrix.race }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build -race="$RACE" -o "$RUNNER_TEMP/lockstep" ./cmd/lockstep
      # The last night's merge has the inputs that its shards kept.
      - uses: actions/cache/restore@v4
        with:
          path: lockstep-out/merged
          key: campaign:${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: "campaign:"
      - run: |
          inherit=()
          [ ! -d lockstep-out/merged ] || inherit=(--inherit lockstep-out/merged)
          "$RUNNER_TEMP/lockstep" stress --budget "$BUDGET" --seed "$SEED" --shard "$SHARD/$SHARDS" \
            --out "lockstep-out/shard-$SHARD" "${inherit[@]}"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: lockstep-out/shard-${{ matrix.shard }}
          overwrite: true

  search:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        name: [check, race-tests, faults]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - if: matrix.name == 'check'
        run: go run ./cmd/lockstep check --budget "$BUDGET" --seed "$SEED" --out lockstep-out
      - if: matrix.name == 'race-tests'
        run: LOCKSTEP_LONG=1 go test -race -count=1 -timeout 1h ./...
      - if: matrix.name == 'faults'
        run: go run ./cmd/lockstep mutate --seed "$SEED" --out lockstep-out
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: cases-${{ matrix.name }}
          path: "**/lockstep-out"
          overwrite: true

  mutants:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build -o "$RUNNER_TEMP/lockstep" ./cmd/lockstep
      # Some mutants change no behaviour, so survivors (exit status 1) are for reading and fail nothing.
      - run: |
          "$RUNNER_TEMP/lockstep" mutate --sample 150 --seed "$SEED" --out lockstep-out | tee mutants.txt || [ $? = 1 ]
          grep -E '^(SURVIVED|caught [0-9]|[a-z-]+: caught)' mutants.txt | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mutants
          path: lockstep-out/mutants
          overwrite: true

  fuzz-targets:
    runs-on: ubuntu-latest
    outputs:
      targets: ${{ steps.list.outputs.targets }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - id: list
        run: |
          targets=$(go test -json -list '^Fuzz' ./... |
            jq -cs '[.[] | select(.Output // "" | test("^Fuzz")) | {package: .Package, name: (.Output | rtrimstr("\n"))}]')
          echo "targets=$targets" >> "$GITHUB_OUTPUT"

  fuzz:
    name: ${{ matrix.target.name }}
    needs: fuzz-targets
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.fuzz-targets.outputs.targets) }}
    env:
      PACKAGE: ${{ matrix.target.package }}
      TARGET: ${{ matrix.target.name }}
      CORPUS_KEY: fuzz:${{ matrix.target.package }}:${{ matrix.target.name }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # A cache entry cannot be changed, so each run saves a new one and restores the latest.
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/go-build/fuzz
          key: ${{ env.CORPUS_KEY }}:${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: "${{ env.CORPUS_KEY }}:"
      - run: go test -run '^$' -fuzz "^$TARGET\$" -fuzztime "$FUZZTIME" -fuzzminimizetime 10x "$PACKAGE"
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ~/.cache/go-build/fuzz
          key: ${{ env.CORPUS_KEY }}:${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fuzz-${{ strategy.job-index }}-${{ matrix.target.name }}
          path: |
            **/testdata/fuzz/${{ matrix.target.name }}
            **/lockstep-out
          overwrite: true

  merge:
    needs: [stress, search, mutants, fuzz]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: lockstep-out/shards
      - run: go run ./cmd/lockstep merge lockstep-out/shards --out lockstep-out/merged
      - if: ${{ !cancelled() && hashFiles('lockstep-out/merged/summary.md') != '' }}
        run: cat lockstep-out/merged/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: campaign
          path: lockstep-out/merged
          overwrite: true
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && hashFiles('lockstep-out/merged/summary.json') != '' }}
        with:
          path: lockstep-out/merged
          key: campaign:${{ github.run_id }}-${{ github.run_attempt }}
      - name: Fail if another job did
        if: contains(needs.*.result, 'failure')
        run: exit 1
