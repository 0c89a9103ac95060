#!/usr/bin/env bash
# HiveOS runs this to start the miner, and interrupts it to stop.
set -eu
cd "$(dirname "$0")"
# shellcheck source=scripts/hiveos/h-manifest.conf
source ./h-manifest.conf

mapfile -t arguments <"$CUSTOM_CONFIG_FILENAME"
mkdir -p "$(dirname "$CUSTOM_LOG_BASENAME")"
exec ./adit "${arguments[@]}" --api "$CUSTOM_API_PORT" --log-file "$CUSTOM_LOG_BASENAME.log"
