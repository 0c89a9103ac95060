package main

import (
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"adit/host/config"
)

// explainUsage is for what the flag parser refuses after readLine has passed it.
func explainUsage(c *cli.Context, err error, _ bool) error {
	return config.Errorf("%w; %s", err, lineOf(c).helpHint())
}

func lineOf(c *cli.Context) *line { return c.App.Metadata["line"].(*line) }

func (l *line) helpHint() string { return "`" + l.commandName + " --help` lists the options" }

var optionName = regexp.MustCompile(`^[A-Za-z_-]*`)

// unknown names a flag that nobody has, and the likely fix if there is one. It quotes no more of a word than
// can be an option's name: the rest may be a password.
func (l *line) unknown(t *term) (name, fix string) {
	for _, flag := range []string{"password", "pass", "userpass", t.flag[:1]} {
		if strings.HasPrefix(t.flag, flag) && (len(flag) > 1 || t.dashes == "-" && takesValue(l.command, flag)) {
			return dashed(flag) + "...", "put a space between " + dashed(flag) + " and its value"
		}
	}
	if plain := optionName.FindString(t.flag); plain != t.flag {
		return dashed(plain) + "...", ""
	}
	var names []string
	for _, flag := range l.command.Flags {
		names = append(names, flag.Names()...)
	}
	if near := config.Closest(t.flag, names); len(near) > 1 {
		fix = "did you mean " + dashed(near) + "?"
	}
	return dashed(t.flag), fix
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// strayArgument does not quote a word that may be a password, or a URL that holds one.
func strayArgument(c *cli.Context, word string) error {
	if strings.IndexAny(word, "–—−") == 0 {
		return config.Errorf("%.2s... begins with a long dash, as text from a web page may; type - or -- in its place", word)
	}
	if len(word) > 1 && hasFlag(c.Command, word) {
		return config.Errorf("stray argument %q; did you mean %s?", word, dashed(word))
	}
	if strings.ContainsAny(word, ":@=") {
		return config.Errorf("a URL or a login stands without its option; put -o before a URL, -u before a user and -p before a password")
	}
	const fix = "a value follows its option, in quotes if it has spaces"
	if flag := lineOf(c).loginFlagBefore(word); flag != "" {
		return config.Errorf("a stray word follows the value of %s; %s", flag, fix)
	}
	var commands []string
	for _, command := range c.Command.Subcommands {
		commands = append(commands, command.Name)
	}
	if near := config.Closest(word, commands); near != "" {
		return config.Errorf("unknown command %q; did you mean %q?", word, near)
	}
	return config.Errorf("stray argument %q; %s; %s", word, fix, lineOf(c).helpHint())
}

// loginFlagBefore gives the flag of a pool's login whose value a word was typed after, or "".
func (l *line) loginFlagBefore(word string) string {
	var last *term
	for _, t := range l.terms {
		if !t.isArgument() {
			last = t
		} else if t.value == word && last != nil && last.is(poolFlags, userFlags, passFlags, "O userpass x proxy") {
			return dashed(last.flag)
		}
	}
	return ""
}
