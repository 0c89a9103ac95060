package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

// shared collects the flags that every command takes, in the order typed, before or after its name.
type shared struct {
	configFile string
	settings   []config.Setting
}

// flags gives a command's own flags and all shared ones. Its help shows only those that are named,
// by their own name or their group's, and the config file.
func (s *shared) flags(shown string, own ...cli.Flag) []cli.Flag {
	own = append(own, eachName(cli.GenericFlag{
		Name: "config", Aliases: []string{"c"}, Usage: "read settings from the TOML `FILE`; flags win over it", TakesFile: true,
		Value: &recorder{record: func(path string) { s.configFile = path }},
	})...)
	names := strings.Fields(shown)
	for _, o := range config.Options {
		record := func(value string) { s.settings = append(s.settings, config.Setting{Name: o.Name, Value: value}) }
		own = append(own, eachName(cli.GenericFlag{
			Name: o.Name, Aliases: o.Aliases, Usage: o.Help, Category: o.Group,
			Hidden: !slices.Contains(names, o.Name) && !slices.Contains(names, o.Group),
			Value:  &recorder{isSwitch: o.IsSwitch(), record: record},
		})...)
	}
	return own
}

// run loads the config and runs a command that takes no arguments.
func (s *shared) run(c *cli.Context, command func(*host.Host) error) error {
	if c.Args().Present() {
		return strayArgument(c, c.Args().First())
	}
	return s.runWithArguments(c, command)
}

// action is run, as a command's Action.
func (s *shared) action(command func(*host.Host, *cli.Context) error) cli.ActionFunc {
	return func(c *cli.Context) error { return s.run(c, func(h *host.Host) error { return command(h, c) }) }
}

// runWithArguments is run for a command that has checked its arguments itself.
func (s *shared) runWithArguments(c *cli.Context, command func(*host.Host) error) error {
	settings, err := config.Load(s.configFile, s.settings)
	if err != nil {
		return err
	}
	return host.Run(c.Context, settings, c.App.Writer, command)
}

// eachName makes a flag of each name, since cli refuses two names of one flag, as in `-o A --url B`.
// The help shows them as one.
func eachName(whole cli.GenericFlag) (flags []cli.Flag) {
	help := cli.FlagStringer(&optionFlag{GenericFlag: whole})
	for i, name := range whole.Names() {
		one := whole
		one.Name, one.Aliases, one.Hidden = name, nil, whole.Hidden || i > 0
		flags = append(flags, &optionFlag{one, help})
	}
	return flags
}

// An optionFlag is a flag whose Value is a *recorder.
type optionFlag struct {
	cli.GenericFlag
	help string
}

func (f *optionFlag) TakesValue() bool { return !f.Value.(*recorder).isSwitch }

func (f *optionFlag) String() string { return f.help }

// A recorder is a flag.Value that passes its text on as it is: cli's own lists would split a password at its commas.
type recorder struct {
	isSwitch bool
	record   func(string)
}

func (r *recorder) Set(value string) error {
	r.record(value)
	return nil
}

func (r *recorder) String() string   { return "" }
func (r *recorder) IsBoolFlag() bool { return r.isSwitch }

func hasFlag(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool { return slices.Contains(flag.Names(), name) })
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		described, ok := flag.(cli.DocGenerationFlag)
		return ok && slices.Contains(flag.Names(), name) && described.TakesValue()
	})
}
