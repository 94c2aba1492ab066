name: cgci comment
description: In a workflow_run workflow, write the comment that a fork's pull request could not

inputs:
  history:
    description: Show each benchmark's trend on the default branch.
    default: "false"
  token:
    description: Reads the run's artefacts and writes the comment.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Set up
      id: setup
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/../scripts/action-setup"

    - name: Comment
      id: comment
      shell: bash
      run: exec "$CGCI_FOLDER/venv/bin/python" -I -m cgci.action comment "$CGCI_FOLDER"
      env:
        CGCI_FOLDER: ${{ steps.setup.outputs.folder }}
        CGCI_HISTORY: ${{ inputs.history }}
        CGCI_TOKEN: ${{ inputs.token }}
