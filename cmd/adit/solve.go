package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func solveCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "solve",
		Usage: "search given headers on a device",
		Description: `Reads one JSON object a line, and writes one a line. Bytes are hex.
  Equihash:  header, personal                    ->  {"solutions":[...]}
  hashes:    header, target, first_nonce, count  ->  {"nonces":[...]}

Example:
  adit solve -a equihash144_5 < headers.jsonl`,
		Flags: s.flags("Algorithm Devices Output"),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Solve(c.Context) })
		},
	}
}
