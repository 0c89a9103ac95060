package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func doctorCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "say why a card is missing or slow, and how to mend that",
		Description: `Sets the cards on the PCI bus against those that OpenCL lists. It changes nothing, and exits 1 if it
finds a fault. Run it as the user who mines.

Example:
  adit doctor`,
		Flags: s.flags("Output"),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Doctor(c.Context) })
		},
	}
}
