name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba
          init-shell: none
      # The test cluster and the spare engines need root on Debian 12. The volume is for their
      # images, which cannot be kept on a container's own file system.
      - name: Run .ci/run
        run: >-
          docker run --rm --init --privileged
          --volume "$PWD:/checkout:ro"
          --volume "$RUNNER_TEMP/micromamba:/usr/local/bin/micromamba:ro"
          --volume /root/.cache
          node:20-bookworm
          bash -c 'cp -r /checkout /envwright && /envwright/.ci/run'
