name: Test and publish

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  students-machines:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2025, macos-15]
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python start.py test
      - name: Break and repair a .venv
        if: ${{ !cancelled() }}
        run: python start.py test -m heavy tests/machine/test_start.py

  missing-wheels:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-11-arm, macos-15-intel]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - name: Install what has wheels, and read a file in the sandbox
        run: python start.py read packages.txt

  image:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build and start green and purple
        run: docker compose up --build --wait
      - name: Have green assess purple
        run: |
          curl --fail --silent --show-error http://127.0.0.1:9009/ \
            --header 'A2A-Version: 1.0' --json @agentbeats/example-request.json |
            jq --exit-status '.result.task.artifacts[0].parts[1].data.summary.score.right == 26'
      - if: failure()
        run: docker compose logs
      - name: Publish the image that was tested
        if: >-
          vars.IMAGE && github.event_name == 'push' &&
          (github.ref_type == 'tag' || github.ref_name == github.event.repository.default_branch)
        env:
          IMAGE: ${{ vars.IMAGE }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          image="${IMAGE,,}"
          tags=("$GITHUB_SHA")
          if [ "$GITHUB_REF_TYPE" = branch ]; then tags+=(latest); fi
          docker login "${image%%/*}" --username "$LOGIN" --password-stdin <<< "$TOKEN"
          for tag in "${tags[@]}"; do
            docker tag gaia-agent-green "$image:$tag"
            docker push "$image:$tag"
            echo "Published $image:$tag" >> "$GITHUB_STEP_SUMMARY"
          done
