name: Run the action on its example

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  push:
    branches: [main]

permissions: {}

jobs:
  cgci:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        container: [true, false]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        with:
          name: container=${{ matrix.container }}
          container: ${{ matrix.container }}
          build: cp src/cgci/example/base/*.[ch] . && cp src/cgci/example/head/*.c . && cc -O2 -g -o bench ./*.c
          run: |
            ./bench parse
            ./bench print
