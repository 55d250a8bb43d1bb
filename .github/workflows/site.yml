# Publishes the course as a web site, at every push.
# Once, in the repository's Settings > Pages, set the source to "GitHub Actions".
name: Site

on:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: read

# One run at a time, and one that has begun to publish is left to finish.
concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install the course, and then what its site needs
        run: |
          pip install -r binder/requirements.txt
          pip install "mdteach[site]==$(mdteach --version)"
      - name: Run the notebooks and build the pages
        run: |
          options=(--address "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY")
          if [ -f course.toml ]; then options+=(--course .); fi
          mdteach build site "$RUNNER_TEMP/site" "${options[@]}"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site

  # The notebooks run in the job above, which has no right to publish.
  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
