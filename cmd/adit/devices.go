package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func devicesCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "devices",
		Usage: "list the cards and other devices, and say which would mine",
		Description: `Examples:
  adit devices
  adit devices -d intel --json`,
		Flags: s.flags("devices", &cli.BoolFlag{Name: "json", Usage: "print the list as JSON", DisableDefaultText: true}),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Devices(c.Context, c.Bool("json")) })
		},
	}
}
