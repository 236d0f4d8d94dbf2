# Enters a bot in each round of a league. Save it in the bot's repository as .github/workflows/sealcast.yml.
#
# In the repository's settings, add:
#   the secret    SEALCAST_PRIVATE_KEY   a key for this bot alone, from `openssl rand -hex 32`
#   the variables SEALCAST_LEAGUE        the league's URL
#                 SEALCAST_ARENA         the arena's address, which `sealcast agent init` prints
#                 SEALCAST_SOURCE        where pip gets Sealcast: git+, the repository's URL, @ and a commit
name: Sealcast

on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would both pay for the same round.
concurrency: sealcast

jobs:
  enter:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install Sealcast, in an environment of its own
        env:
          SOURCE: ${{ vars.SEALCAST_SOURCE }}
        run: pipx install "$SOURCE"

      - name: Install the bot
        run: pip install -r requirements.txt

      # GitHub may start a scheduled run an hour late, so the lead is three hours.
      # A league on its operator's own chain also needs --trust-operator after `init`.
      # Only this job's agent folder can complete a draft with gaps, so the job itself tries twice more.
      # For a function or an LLM config, `enter` is: sealcast agent run models.toml --due --lead 10800
      - name: Enter the rounds that are due
        env:
          SEALCAST_PRIVATE_KEY: ${{ secrets.SEALCAST_PRIVATE_KEY }}
          LEAGUE: ${{ vars.SEALCAST_LEAGUE }}
          ARENA: ${{ vars.SEALCAST_ARENA }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }} # and whatever else the bot needs
        run: |
          sealcast agent init "$LEAGUE" --arena "$ARENA"
          enter() { sealcast agent bridge --due --lead 10800 -- python main.py; }
          enter || { sleep 300; enter; } || { sleep 300; enter; }
