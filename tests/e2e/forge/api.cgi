#!/usr/bin/env bash
# Stands for GitHub's API for the comments of pull request 7. They are kept in the file that COMMENTS names.
set -euo pipefail

answer() {
  printf 'Status: %s\r\nContent-Type: application/json\r\n\r\n%s\n' "$1" "${2:-null}"
  exit
}

# change JQ'S_ARGUMENTS...: the request's body is `$sent`.
change() {
  [[ $token != read-only ]] || answer 403
  jq --argjson sent "$(cat)" --argjson user "$user" "$@" "$COMMENTS" >"$COMMENTS.new"
  mv "$COMMENTS.new" "$COMMENTS"
  answer 200
}

token=${HTTP_AUTHORIZATION#Bearer }
case $token in
  of-workflow | read-only) user='{"login": "workflow[bot]", "type": "Bot"}' ;;
  of-person) user='{"login": "person", "type": "User"}' ;;
  *) answer 401 ;;
esac

issues=/repos/team/fleet/issues
# shellcheck disable=SC2016
case "$REQUEST_METHOD $PATH_INFO" in
  "GET /user") if [[ $token == of-person ]]; then answer 200 "$user"; else answer 403; fi ;;
  "GET $issues/7/comments") answer 200 "$(jq --argjson page "${QUERY_STRING##*=}" '.[($page - 1) * 100:$page * 100]' "$COMMENTS")" ;;
  "POST $issues/7/comments") change '. + [{id: length, $user, body: $sent.body}]' ;;
  "PATCH $issues/comments/"*) change --argjson id "${PATH_INFO##*/}" '.[$id].body = $sent.body' ;;
  *) answer 404 ;;
esac
