package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"adit/host/config"
)

// Each script hands the words before the cursor to `adit completion --words`, and offers files if that prints nothing.
var completionScripts = map[string]string{
	"bash": `_adit() {
  local word=${COMP_WORDS[COMP_CWORD]} offers
  offers=$("${COMP_WORDS[0]}" completion --words -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null)
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}
complete -o default -F _adit adit
`,
	"zsh": `#compdef adit
_adit() {
  local -a offers
  offers=(${(f)"$(${words[1]} completion --words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a offers || _files
}
if [[ $funcstack[1] == _adit ]]; then
  _adit "$@"
else
  (( $+functions[compdef] )) || { autoload -U compinit && compinit }
  compdef _adit adit
fi
`,
	"fish": `function __adit_offers
  set -l words (commandline -opc)
  set -l word (commandline -ct)
  $words[1] completion --words -- $words[2..] "$word" 2>/dev/null | string match -v ''
end
complete -c adit -n 'count (__adit_offers) >/dev/null' -f -a '(__adit_offers)'
`,
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a completion script for bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: `Examples:
  source <(adit completion bash)
  adit completion fish > ~/.config/fish/completions/adit.fish`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "words", Hidden: true}},
		Action: func(c *cli.Context) error {
			if c.Bool("words") && c.Args().Present() {
				_, err := fmt.Fprintln(c.App.Writer, strings.Join(offers(c.App, c.Args().Slice()), "\n"))
				return err
			}
			script, known := completionScripts[strings.ToLower(c.Args().First())]
			if !known || c.NArg() != 1 {
				return config.Errorf("name one shell, bash, zsh or fish, as in `adit completion bash`")
			}
			_, err := fmt.Fprint(c.App.Writer, script)
			return err
		},
	}
}

// offers lists what the last of the words could become.
func offers(app *cli.App, words []string) (list []string) {
	before, last := words[:len(words)-1], words[len(words)-1]
	command := &cli.Command{Flags: app.Flags, Subcommands: app.Commands}
	for _, word := range before {
		if sub := command.Command(word); sub != nil {
			command = sub
		}
	}
	var previous string
	if len(before) > 0 && strings.HasPrefix(before[len(before)-1], "-") {
		previous = strings.TrimLeft(before[len(before)-1], "-")
	}
	switch {
	case takesValue(command, previous):
		list = config.Suggestions(previous)
	case strings.HasPrefix(last, "-"):
		for _, flag := range command.VisibleFlags() {
			list = append(list, dashed(flag.Names()[0]))
		}
	case command.Name == "completion":
		list = slices.Sorted(maps.Keys(completionScripts))
	default:
		for _, sub := range command.VisibleCommands() {
			list = append(list, sub.Name)
		}
	}
	return slices.DeleteFunc(list, func(offer string) bool { return !strings.HasPrefix(offer, last) })
}
