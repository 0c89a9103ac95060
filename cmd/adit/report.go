package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

func reportCommand(s *shared) *cli.Command {
	var htmlPath string
	return &cli.Command{
		Name:      "report",
		Usage:     "compare benchmark files from any machines",
		ArgsUsage: "FILE...",
		Description: `Reads what 'adit bench --json' wrote, and ranks the devices for each algorithm. It needs no OpenCL.

Example:
  adit report arc.json radeon.json --html cards.html`,
		Flags: s.flags("",
			&cli.StringFlag{Name: "html", Usage: "also write a page with charts to `FILE`", TakesFile: true, Destination: &htmlPath},
		),
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return config.Errorf("name the benchmark files, as in `adit report rig.json`; `adit bench --json FILE` writes one")
			}
			return s.runWithArguments(c, func(h *host.Host) error { return h.Report(c.Args().Slice(), htmlPath) })
		},
	}
}
