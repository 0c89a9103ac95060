package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func verifyCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "check given headers and solutions on the CPU",
		Description: `Reads one JSON object a line, and writes one a line. Bytes are hex. Needs no OpenCL.
  Equihash:  header, personal, solution  ->  {"valid":true,"hash":"..."} or {"valid":false,"reason":"..."}
  hashes:    header                      ->  {"hash":"..."}

Example:
  adit verify --coin BTG < shares.jsonl`,
		Flags: s.flags("Algorithm"),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Verify(c.Context) })
		},
	}
}
