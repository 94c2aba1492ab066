name: Restore from a folder
description: Stands in for actions/cache/restore, which needs GitHub. It knows nothing of branches.
inputs:
  path:
    description: The folder to restore.
  key:
    description: The entry that is wanted.
  restore-keys:
    description: Failing that, the newest entry that starts with this.
outputs:
  cache-hit:
    description: Whether it was the very key.
    value: ${{ steps.copy.outputs.hit }}
runs:
  using: composite
  steps:
    - id: copy
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
        PREFIX: ${{ inputs.restore-keys }}
      run: |
        cd "$CACHES"
        if [ -e "$KEY" ]; then echo hit=true >>"$GITHUB_OUTPUT"; else KEY=$(ls -t | grep -m1 "^$PREFIX") || exit 0; fi
        cp --archive "$KEY" "$FOLDER"
