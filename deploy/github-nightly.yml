# A nightly run of your own module's tests. Copy it to .github/workflows/lockstep.yml.
name: lockstep

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Put a release or a commit in place of latest.
  LOCKSTEP: github.com/lockstep/lockstep/cmd/lockstep@latest

jobs:
  stress:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # Shards are numbered from 0 with no gaps.
        include:
          - { shard: 0, race: false }
          - { shard: 1, race: true }
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      RACE: ${{ matrix.race }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: go install "$LOCKSTEP"
      - run: >-
          lockstep stress ./... -race="$RACE" --allow-inconclusive --budget 1h
          --seed "$GITHUB_RUN_ID" --shard "$SHARD/$SHARDS" --out "lockstep-out/shard-$SHARD"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: lockstep-out/shard-${{ matrix.shard }}
          overwrite: true

  merge:
    needs: stress
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "$LOCKSTEP"
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - run: lockstep merge shards --out campaign
      - if: always()
        run: cat campaign/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: campaign
          path: campaign
          overwrite: true
