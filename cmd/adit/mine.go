package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

func mineCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "mine",
		Usage: "mine on pools, on a node, or on the built-in demo pool",
		Description: `Examples:
  adit --demo
  adit --coin BTG -o stratum+tcp://pool.example:3333 -u WALLET.rig1 -p x
  adit -a myr-gr -o first.example:5433 -o backup.example:5433 -u WALLET -d intel --api 4067
  adit -c rig.toml`,
		Flags: s.flags("Algorithm Devices Pools Mining Output",
			&cli.BoolFlag{Name: "benchmark", Usage: "run 'adit bench' instead", DisableDefaultText: true}),
		Action: func(c *cli.Context) error {
			if !c.Bool("benchmark") {
				return s.run(c, func(h *host.Host) error { return h.Mine(c.Context) })
			}
			bench := func(h *host.Host) error { return h.Bench(c.Context, host.BenchOptions{}) }
			if c.NArg() != 1 {
				return s.run(c, bench)
			}
			// lolMiner's --benchmark is followed by the algorithm.
			s.settings = append(s.settings, config.Setting{Name: "algo", Value: c.Args().First()})
			return s.runWithArguments(c, bench)
		},
	}
}
