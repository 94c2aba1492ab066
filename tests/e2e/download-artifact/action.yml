name: Download from a folder
description: Stands in for actions/download-artifact. A lone match gets no folder of its own, as with that.
inputs:
  pattern:
    description: A glob for the artefacts' names.
  path:
    description: Where to put them.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
      run: |
        shopt -s nullglob
        found=("$STORE"/$PATTERN)
        [ ${#found[@]} != 1 ] || found=("$found/.")
        [ ${#found[@]} = 0 ] || cp --recursive "${found[@]}" "$FOLDER"
