#!/usr/bin/env bash
# HiveOS sources this before each start, with the flight sheet in CUSTOM_* variables.
# It writes the miner's arguments, one a line.

# shellcheck source=scripts/hiveos/h-manifest.conf
source "$(dirname "${BASH_SOURCE[0]}")/h-manifest.conf"

(
  set -f
  [[ -z ${CUSTOM_ALGO-} ]] || echo "--algo=$CUSTOM_ALGO"
  for url in ${CUSTOM_URL-}; do
    echo "--url=$url"
  done
  [[ -z ${CUSTOM_TEMPLATE-} ]] || echo "--user=$CUSTOM_TEMPLATE"
  [[ -z ${CUSTOM_PASS-} ]] || echo "--pass=$CUSTOM_PASS"
  # xargs splits words and honours quotes as a shell does, but runs nothing that they hold.
  tr -d '\r' <<<"${CUSTOM_USER_CONFIG-}" | xargs -r printf '%s\n'
) >"$CUSTOM_CONFIG_FILENAME"
