package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func algosCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "algos",
		Usage: "list the algorithms, with their coins and knobs",
		Description: `Examples:
  adit algos
  adit algos -a zhash`,
		Flags: s.flags("algo"),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Algorithms() })
		},
	}
}
