name: cgci merge
description: Join a run's shards into one comment, one artefact and one history record

inputs:
  name:
    description: The name that the shards were given, if any.
  fail-on-regression:
    description: Fail the job if a benchmark regressed or could not be compared.
    default: "false"
  comment:
    description: Set to false to leave the pull request without a comment.
    default: "true"
  history:
    description: Record each push to the default branch, and show trends in the comment.
    default: "false"
  token:
    description: Writes the comment and the history.
    default: ${{ github.token }}

outputs:
  verdict:
    description: The most pressing of failed, regression, not-compared, accepted, improvement, noisy, new, removed, unchanged and skipped, in any shard. A missing shard makes it failed.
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

runs:
  using: composite
  steps:
    - name: Set up
      id: setup
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/../scripts/action-setup"

    - name: Prepare
      id: prepare
      shell: bash
      run: exec "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action prepare "$CGCI_FOLDER"
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}
        CGCI_NAME: ${{ inputs.name }}
        CGCI_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        CGCI_COMMENT: ${{ inputs.comment }}
        CGCI_HISTORY: ${{ inputs.history }}

    # The next step names whatever did not arrive.
    - name: Download
      id: download
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.pattern }}
        path: ${{ steps.prepare.outputs.shards }}

    - name: Merge
      id: merge
      shell: bash
      run: exec "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action merge "$CGCI_FOLDER"
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}

    - name: Upload
      id: upload
      if: ${{ !cancelled() && (steps.prepare.outputs.upload || steps.merge.outputs.upload) }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.artefact || 'cgci' }}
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
