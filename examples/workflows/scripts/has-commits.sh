#!/bin/sh
# Runs as the step's agent, in its working directory. What it prints goes into the next attempt.
commits=$(git rev-list --count --end-of-options "${ROSTER_VAR_base:?}..${ROSTER_VAR_branch:?}") || exit 1
[ "$commits" -gt 0 ] && exit 0
echo "$ROSTER_VAR_branch has no commit that $ROSTER_VAR_base lacks"
exit 1
