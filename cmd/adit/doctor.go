package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
)

func doctorCommand(s *shared) *cli.Command {
	var reportPath string
	return &cli.Command{
		Name:  "doctor",
		Usage: "say why a card is missing or slow, and how to fix that",
		Description: `Compares the cards in this machine with those that the drivers offer. It changes nothing, and exits 1 if it
finds a fault. Run it as the user who mines.

With --report it also tests and measures every algorithm, or the one that is named, and tunes one for a
minute. The file is for sending in: it holds no wallet, pool or personal path.

Examples:
  adit doctor
  adit doctor --report card.json`,
		Flags: s.flags("algo devices temp-limit time-limit Output",
			&cli.StringFlag{Name: "report", Usage: "also try the devices, and write all that was seen to `FILE`", TakesFile: true, Destination: &reportPath},
		),
		Action: func(c *cli.Context) error {
			return s.run(c, func(h *host.Host) error { return h.Doctor(c.Context, reportPath) })
		},
	}
}
