#!/usr/bin/env bash
# HiveOS's agent sources this, and reads khs and stats. A reading that a card lacks is null.
# shellcheck disable=SC2034 # the agent reads them

stats=$(
  # shellcheck source=scripts/hiveos/h-manifest.conf
  source "$(dirname "${BASH_SOURCE[0]}")/h-manifest.conf"
  curl --silent --fail --max-time 5 --noproxy '*' "http://127.0.0.1:$CUSTOM_API_PORT/api/v1/summary" | jq --compact-output '
    def whole: if . then . + 0.5 | floor else null end;
    def from_hex: explode | reduce .[] as $c (0; 16 * . + $c - (if $c > 57 then 87 else 48 end));
    # HiveOS adds up the rates, so it is shown only the cards of the first algorithm.
    .algorithm as $first | .devices |= map(select(.algorithm == $first)) |
    {
      hs: [.devices[].rate],
      hs_units: "hs",
      temp: [.devices[].celsius | whole],
      fan: [.devices[].fan_percent | whole],
      uptime: (.uptime_seconds | floor),
      ver: .version,
      ar: [.shares.accepted, .shares.rejected],
      algo: ({equihash144_5: "equihash 144/5", equihash192_7: "equihash 192/7", equihash96_5: "equihash 96/5",
        equihash200_9: "equihash"}[.algorithm] // .algorithm),
      bus_numbers: [.devices[].pci | if . == "" then null else split(":")[1] | from_hex end]
    }'
) || stats=
stats=${stats:-null}
khs=$(jq '(.hs // [] | add // 0) / 1000' <<<"$stats")
