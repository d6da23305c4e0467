name: Envwright
description: Verify Harbor tasks, with annotations at the line and a job summary.
branding:
  icon: check-circle
  color: yellow
inputs:
  changed:
    description: Verify only the tasks that differ from this git revision. Empty means all.
    default: ""
  path:
    description: The folder that holds the tasks.
    default: .
  checks:
    description: Only these checks, with commas between them. Empty means all.
    default: ""
  strict:
    description: Whether warnings, and a partial verdict that was not asked for, fail the job.
    default: "true"
runs:
  using: composite
  steps:
    - name: Build Envwright
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/prepare.mjs"
    - name: Verify the tasks
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        CHANGED: ${{ inputs.changed }}
        CHECKS: ${{ inputs.checks }}
        STRICT: ${{ inputs.strict }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/envwright.XXXXXX")
        touch "$reports/annotations" "$reports/summary.md"
        flags=(--annotations "$reports/annotations" --markdown "$reports/summary.md")
        if [ -n "$CHANGED" ]; then flags+=("--changed=$CHANGED"); fi
        if [ -n "$CHECKS" ]; then flags+=("--checks=$CHECKS"); fi
        if [ "$STRICT" != false ]; then flags+=(--strict); fi

        # The log quotes the tasks, so the runner must not read commands from it.
        token=$(node -p 'crypto.randomUUID()')
        echo "::stop-commands::$token"
        status=0
        node "$GITHUB_ACTION_PATH/dist/cli.js" verify "${flags[@]}" 2>&1 || status=$?
        echo "::$token::"

        cat "$reports/annotations"
        # GitHub drops a summary of more than 1 MiB.
        head -c 1000000 "$reports/summary.md" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
