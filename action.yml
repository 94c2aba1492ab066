name: cgci
description: Tell whether a pull request got slower, by how much, and which line did it
branding:
  icon: activity
  color: green

inputs:
  build:
    description: The shell command that builds the benchmarks. Overrides cgci.toml.
  run:
    description: The benchmarks, one command a line. Overrides cgci.toml.
  config:
    description: The configuration file, if it is not cgci.toml.
  threshold:
    description: The rise in instructions, in percent, that counts as a regression.
  fail-on-regression:
    description: Fail the job if a benchmark regressed or could not be compared.
    default: "false"
  image:
    description: A Debian or Ubuntu base image with Python 3.11 or later. By default debian:trixie-slim, or rust:1 for a Cargo project.
  packages:
    description: More apt packages that the build needs.
  container:
    description: Set to false to build on the runner itself, with the toolchains that earlier steps set up.
    default: "true"
  pass-env:
    description: The names of more environment variables that the build may see.
  comment:
    description: Set to false to leave the pull request without a comment.
    default: "true"
  name:
    description: Keeps the comments and artefacts of several jobs apart.
  shard:
    description: Measure only part I of N of the benchmarks, written I/N. The merge action then reports on them all.
  history:
    description: Record each push to the default branch, and show trends in the comment.
    default: "false"
  cache:
    description: Keep object files and base's measurements between jobs. With true, a build that may be private saves nothing that a fork could read; with always, it does.
    default: "true"
  token:
    description: Fetches the commits, and writes the comment and the history. The build never sees it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: The most pressing of failed, regression, not-compared, accepted, improvement, noisy, new, removed, unchanged and skipped.
    value: ${{ steps.publish.outputs.verdict }}
  folder:
    description: The output folder, which holds result.json.
    value: ${{ steps.publish.outputs.folder }}
  artifact-url:
    description: Where to download the output folder.
    value: ${{ steps.upload.outputs.artifact-url }}
  comment-url:
    description: The comment, if this run wrote it.
    value: ${{ steps.publish.outputs.comment-url }}

# Each step that waits uses exec, so that a cancellation reaches Python and not just the shell.
runs:
  using: composite
  steps:
    - name: Set up
      id: setup
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action-setup"

    - name: Start on the image
      id: image
      shell: bash
      run: |
        "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action image "$CGCI_FOLDER" &>"$CGCI_FOLDER/image.log" &
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}
        CGCI_IMAGE: ${{ inputs.image }}
        CGCI_PACKAGES: ${{ inputs.packages }}
        CGCI_CONTAINER: ${{ inputs.container }}

    - name: Fetch
      id: fetch
      shell: bash
      run: exec "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action fetch "$CGCI_FOLDER"
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}
        CGCI_BUILD: ${{ inputs.build }}
        CGCI_RUN: ${{ inputs.run }}
        CGCI_CONFIG: ${{ inputs.config }}
        CGCI_THRESHOLD: ${{ inputs.threshold }}
        CGCI_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        CGCI_IMAGE: ${{ inputs.image }}
        CGCI_PACKAGES: ${{ inputs.packages }}
        CGCI_CONTAINER: ${{ inputs.container }}
        CGCI_PASS_ENV: ${{ inputs.pass-env }}
        CGCI_COMMENT: ${{ inputs.comment }}
        CGCI_NAME: ${{ inputs.name }}
        CGCI_SHARD: ${{ inputs.shard }}
        CGCI_HISTORY: ${{ inputs.history }}
        CGCI_CACHE: ${{ inputs.cache }}
        CGCI_TOKEN: ${{ inputs.token }}

    - name: Restore the cache
      id: restore
      if: ${{ steps.fetch.outputs.cache }}
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.fetch.outputs.cache }}
        key: ${{ steps.fetch.outputs.cache-key }}
        restore-keys: ${{ steps.fetch.outputs.cache-family }}
      env:
        SEGMENT_DOWNLOAD_TIMEOUT_MINS: "1" # a stuck download would hold the job for ten

    - name: Measure
      id: measure
      shell: bash
      run: exec "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action measure "$CGCI_FOLDER"
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}

    # `upload` is set only once the folder is known to hold no links.
    # Enterprise Server refuses this version, and github.com fails any job that so much as names v3.
    - name: Upload
      id: upload
      if: ${{ !cancelled() && (steps.fetch.outputs.upload || steps.measure.outputs.upload) }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.fetch.outputs.artefact || 'cgci' }}
        path: ${{ steps.setup.outputs.folder }}/output
        overwrite: true

    - name: Publish
      id: publish
      if: ${{ !cancelled() && steps.setup.outputs.folder }}
      shell: bash
      run: exec "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action publish "$CGCI_FOLDER"
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}
        CGCI_ARTEFACT_URL: ${{ steps.upload.outputs.artifact-url }}
        CGCI_TOKEN: ${{ inputs.token }}

    # Last, so that the comment does not wait for it.
    - name: Save the cache
      id: save
      if: ${{ !cancelled() && steps.measure.outputs.save && steps.restore.outputs.cache-hit != 'true' }}
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.fetch.outputs.cache }}
        key: ${{ steps.fetch.outputs.cache-key }}
