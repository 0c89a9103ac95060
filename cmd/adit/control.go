package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

func controlCommand(s *shared) *cli.Command {
	order := func(name, arguments, usage string, own ...cli.Flag) *cli.Command {
		return &cli.Command{Name: name, ArgsUsage: arguments, Usage: usage, Flags: s.flags("socket", own...), Action: s.control}
	}
	return &cli.Command{
		Name:  "control",
		Usage: "see, pause, resume or reload a miner that is running",
		Description: `DEVICES is a list as for -d, which may also name groups. Without it, an order is for the whole rig.

Examples:
  adit control status
  adit control pause 0,2
  adit control resume
  adit control reload`,
		Flags: s.flags("socket"),
		Subcommands: []*cli.Command{
			order("status", "", "show each device and group", &cli.BoolFlag{Name: "json", Usage: "print every figure as JSON", DisableDefaultText: true}),
			order("pause", "[DEVICES]", "stop mining on some devices, and free their memory"),
			order("resume", "[DEVICES]", "end a pause"),
			order("reload", "", "read the config again, or the file that -c names, and restart only what has changed"),
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return strayArgument(c, c.Args().First())
			}
			return config.Errorf("use `adit control status`, `pause`, `resume` or `reload`")
		},
	}
}

func (s *shared) control(c *cli.Context) error {
	takesDevices := c.Command.ArgsUsage != ""
	if !takesDevices && c.Args().Present() {
		return strayArgument(c, c.Args().First())
	}
	// Elsewhere an option that does not concern a command is ignored. Here the owner would believe that the miner had taken it.
	for _, setting := range s.settings {
		if setting.Name != "socket" && (setting.Name != "devices" || !takesDevices) {
			return config.Errorf("`adit control %s` does not take --%s; to change a setting, edit the config file and reload it", c.Command.Name, setting.Name)
		}
	}
	settings, err := config.Load(s.configFile, s.settings)
	if err != nil {
		return err
	}
	devices := append(c.Args().Slice(), settings.TypedDevices()...)
	return host.Control(c.Context, settings, host.Order{Command: c.Command.Name, Devices: strings.Join(devices, ","), JSON: c.Bool("json")}, c.App.Writer)
}
