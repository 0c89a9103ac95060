package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func selfTestCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "selftest",
		Usage: "check that each device computes correctly",
		Description: `Tests every algorithm, unless one is named, with the knobs that would mine.

Examples:
  adit selftest
  adit selftest -a groestl --variant quad -d 0`,
		Flags: s.flags("Algorithm Devices Output"),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.SelfTest(c.Context) })
		},
	}
}
