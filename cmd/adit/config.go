package main

import (
	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

func configCommand(s *shared) *cli.Command {
	return &cli.Command{
		Name:  "config",
		Usage: "write or check a config file",
		Description: `Examples:
  adit config init --coin BTG rig.toml
  adit config check rig.toml`,
		Subcommands: []*cli.Command{{
			Name:      "init",
			Usage:     "write a commented config for this rig, to a new FILE or to standard output",
			ArgsUsage: "[FILE]",
			Flags:     s.flags("Algorithm devices url user pass"),
			Action: func(c *cli.Context) error {
				if c.NArg() > 1 {
					return strayArgument(c, c.Args().Get(1))
				}
				return s.runWithArguments(c, func(h *host.Host) error { return h.InitConfig(c.Context, c.Args().First()) })
			},
		}, {
			Name:      "check",
			Usage:     "check a config, and its knobs against this rig's devices; connects to nothing",
			ArgsUsage: "FILE",
			Flags:     s.flags("algo devices"),
			Action:    func(c *cli.Context) error { return checkConfig(c, s) },
		}},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return strayArgument(c, c.Args().First())
			}
			return config.Errorf("use `adit config init` or `adit config check FILE`")
		},
	}
}

func checkConfig(c *cli.Context, s *shared) error {
	switch {
	case c.NArg() > 1:
		return strayArgument(c, c.Args().Get(1))
	case c.NArg() == 1:
		s.configFile = c.Args().First()
	case s.configFile == "":
		return config.Errorf("name the file, as in `adit config check rig.toml`")
	}
	// A check has no business in the miner's log file.
	s.settings = append(s.settings, config.Setting{Name: "log-file"})
	return s.runWithArguments(c, func(h *host.Host) error { return h.CheckConfig(c.Context, s.configFile) })
}
