name: Upload to a folder
description: Stands in for actions/upload-artifact, which needs GitHub. It follows links, as that does.
inputs:
  name:
    description: The artefact's name.
  path:
    description: The folder to upload.
  overwrite:
    description: Ignored, because each run has a store of its own.
outputs:
  artifact-url:
    description: Shaped like GitHub's.
    value: ${{ steps.copy.outputs.url }}
runs:
  using: composite
  steps:
    - id: copy
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: |
        cp --recursive --dereference "$FOLDER" "$STORE/$NAME"
        echo "url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/artifacts/1" >>"$GITHUB_OUTPUT"
