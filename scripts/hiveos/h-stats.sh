#!/usr/bin/env bash
# HiveOS's agent sources this, and reads khs and stats. A reading that a card lacks is null.
# shellcheck disable=SC2034 # the agent reads them

stats=$(
  # shellcheck source=scripts/hiveos/h-manifest.conf
  source "$(dirname "${BASH_SOURCE[0]}")/h-manifest.conf"
  curl --silent --fail --max-time 5 --noproxy '*' "http://127.0.0.1:$CUSTOM_API_PORT/api/v1/summary" | jq --compact-output '
    def whole: if . then . + 0.5 | floor else null end;
    def from_hex: explode | reduce .[] as $c (0; 16 * . + $c - (if $c > 57 then 87 else 48 end));
    def figures($algorithm): {
      total_khs: ((map(.rate) | add) / 1000),
      hs: map(.rate),
      hs_units: "hs",
      temp: map(.celsius | whole),
      fan: map(.fan_percent | whole),
      ar: [(map(.shares.accepted) | add), (map(.shares.rejected) | add)],
      algo: ({equihash144_5: "equihash 144/5", equihash192_7: "equihash 192/7", equihash96_5: "equihash 96/5",
        equihash200_9: "equihash"}[$algorithm] // $algorithm),
      bus_numbers: map(.pci | if . == "" then null else split(":")[1] | from_hex end)
    };
    # The keys of each further algorithm end in its number, as in hs2.
    .devices as $cards | ([.algorithm] + (($cards | map(.algorithm) | unique) - [.algorithm])) as $algorithms |
    reduce ($algorithms | keys[]) as $i ({uptime: (.uptime_seconds | floor), ver: .version};
      . + ($cards | map(select(.algorithm == $algorithms[$i])) | figures($algorithms[$i]) |
        with_entries(.key += if $i > 0 then "\($i + 1)" else "" end)))'
) || stats=
stats=${stats:-null}
khs=$(jq '.total_khs // 0' <<<"$stats")
