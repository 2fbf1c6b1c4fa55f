name: loopboard
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

concurrency: loopboard
permissions: {}

jobs:
  issues:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          token: ${{ secrets.LOOPBOARD_GITHUB_TOKEN }}
      - name: Install loopboard and an agent
        env:
          SOURCE: ${{ vars.LOOPBOARD_SOURCE }} # what pip takes: a wheel, or git+ and the address of a clone
        run: |
          pipx install "$SOURCE"
          npm install --global @anthropic-ai/claude-code
          git config user.name loopboard
          git config user.email loopboard@users.noreply.github.com
      - name: Plan and build each issue that is labelled ready
        env:
          GH_TOKEN: ${{ secrets.LOOPBOARD_GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # Exit 3 fails the job too: a gate cannot be answered here, and its question is in the log.
        run: loopboard plan --label ready --yes --open-pr --max-cost 20 --max-duration 1h
