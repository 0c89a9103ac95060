// Adit is a GPU miner for Equihash and KawPow, and for the Groestl, SHA-256 and Keccak coins.
//
// This package holds the flags, the help and the exit codes. What a command does is in package host.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"adit/host"
	"adit/host/config"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	host.ServeIfChild()
	ctx, stop := untilSignal()
	app := newApp()
	app.Writer = &output{to: os.Stdout, ctx: ctx, stop: stop}
	stderr := &output{to: os.Stderr, ctx: ctx, stop: stop}
	typed, err := readLine(app, os.Args)
	if err != nil {
		fmt.Fprintf(stderr, "adit: %v\n", err)
		os.Exit(exitUsage)
	}
	app.Metadata = map[string]any{"line": typed}
	if err = app.RunContext(ctx, typed.words()); err == nil {
		return
	}
	// cli's own error with an exit code is for help on a command that does not exist.
	if noTopic := cli.ExitCoder(nil); errors.As(err, &noTopic) {
		err = &config.Error{Err: err}
	}
	if logged := (*host.LoggedError)(nil); !errors.As(err, &logged) {
		fmt.Fprintf(stderr, "adit: %v\n", err)
	}
	if usage := (*config.Error)(nil); errors.As(err, &usage) {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

func newApp() *cli.App {
	// ccminer's -v is the vote.
	cli.VersionFlag = &cli.BoolFlag{Name: "version", Aliases: []string{"V"}, Usage: "print the version", DisableDefaultText: true}
	s := &shared{}
	mine := mineCommand(s)
	app := &cli.App{
		Name:        "adit",
		Usage:       "a GPU miner for Equihash, KawPow and the Groestl, SHA-256 and Keccak coins",
		UsageText:   "adit [COMMAND] [OPTIONS]",
		Description: "With no command, Adit mines.\n\n" + mine.Description,
		Version:     host.Version,
		Flags:       mineCommand(s).Flags,
		Action:      mine.Action,
		Commands: []*cli.Command{
			mine, controlCommand(s), benchCommand(s), reportCommand(s), tuneCommand(s), selfTestCommand(s), devicesCommand(s), doctorCommand(s), algosCommand(s),
			solveCommand(s), verifyCommand(s), configCommand(s), completionCommand(),
		},
		OnUsageError: explainUsage,
		// main chooses the exit code.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	walk(app.Commands, func(c *cli.Command) { c.OnUsageError, c.HideHelpCommand = explainUsage, true })
	return app
}

func walk(commands []*cli.Command, visit func(*cli.Command)) {
	for _, c := range commands {
		visit(c)
		walk(c.Subcommands, visit)
	}
}
