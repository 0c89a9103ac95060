package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func tuneCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "tune",
		Usage: "find and save each device's fastest settings (its knobs)",
		Description: `Tries different knobs on each kind of device, for 105 seconds at most, and saves the fastest
that loses no solution. Mining and benchmarks then use them. Knobs that you set are left as they are.

Examples:
  adit tune -a equihash144_5
  adit tune -a all -d intel --time-limit 600`,
		Flags: s.flags("algo coin devices variant max-memory temp-limit Output time-limit",
			&cli.BoolFlag{Name: "from-defaults", Usage: "start afresh, without the saved and shipped knobs", DisableDefaultText: true},
		),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Tune(c.Context, c.Bool("from-defaults")) })
		},
	}
}
