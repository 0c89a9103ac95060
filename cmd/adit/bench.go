package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func benchCommand(s *shared) *cli.Command {
	var options host.BenchOptions
	return &cli.Command{
		Name:  "bench",
		Usage: "measure each device's speed, without a pool",
		Description: `Runs each algorithm for ten seconds after a warm-up, and counts only what the CPU has verified.

Examples:
  adit bench -a equihash144_5 --time-limit 60
  adit bench -a all --json rig.json --csv rig.csv
  adit bench -a myr-gr --variant quad --profile`,
		Flags: s.flags("Algorithm Devices Output time-limit",
			&cli.StringFlag{Name: "json", Usage: "write the results to `FILE`, for 'adit report'", TakesFile: true, Destination: &options.JSON},
			&cli.StringFlag{Name: "csv", Usage: "write the results to `FILE`, for a spreadsheet", TakesFile: true, Destination: &options.CSV},
			&cli.BoolFlag{Name: "profile", Usage: "time each kernel (a program on the card), and show how much data it moves", DisableDefaultText: true, Destination: &options.Profile},
		),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Bench(c.Context, options) })
		},
	}
}
