name: Save to a folder
description: Stands in for actions/cache/save, which needs GitHub.
inputs:
  path:
    description: The folder to save.
  key:
    description: The entry's name.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        echo "Saving $KEY"
        mkdir "$CACHES/$KEY"
        cp --archive "$FOLDER/." "$CACHES/$KEY"
