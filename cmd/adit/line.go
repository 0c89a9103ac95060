package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// The names of Adit's own flags.
const (
	poolFlags   = "o url pool"
	userFlags   = "u user"
	passFlags   = "p pass"
	deviceFlags = "d devices"
)

// A line is a command line, taken apart before cli sees it. That lets flags follow a command's arguments, and lets
// other miners' flags be put into Adit's words (rivals.go).
type line struct {
	program string
	terms   []*term
	// tail is "--" and all that follows it.
	tail []string

	// command is the one that the line names, and commandName its whole name.
	command     *cli.Command
	commandName string
	// changes says what the user must change, flag by flag.
	changes []string
}

// A term is a flag with its value, a command's name, or an argument.
type term struct {
	flag, value string
	// dashes and typed are the flag as the user gave it.
	dashes, typed       string
	hasValue, isCommand bool
	// known says that the command takes the flag, where it stands.
	known bool
}

func (t *term) isArgument() bool { return t.flag == "" && !t.isCommand }

// is takes lists of flags, with spaces between them.
func (t *term) is(lists ...string) bool {
	return slices.ContainsFunc(lists, func(names string) bool { return slices.Contains(strings.Fields(names), t.flag) })
}

// readLine gives an error, which quotes no password, if the user must change a flag.
func readLine(app *cli.App, args []string) (*line, error) {
	l := &line{program: app.Name, command: &cli.Command{Flags: app.Flags, Subcommands: app.Commands}, commandName: app.Name}
	if len(args) > 0 {
		l.program, args = args[0], args[1:]
	}
	for len(args) > 0 && args[0] != "--" {
		t, taken, err := l.readTerm(args[0], args[1:])
		if err != nil {
			return nil, err
		}
		l.terms, args = append(l.terms, t), args[1+taken:]
	}
	l.tail = args
	l.translate()

	unknown := l.where(func(t *term) bool { return t.flag != "" && !t.known })
	for _, t := range unknown {
		name, fix := l.unknown(t)
		if len(unknown) == 1 && l.changes == nil {
			return nil, fmt.Errorf("unknown option %s; %s", name, cmp.Or(fix, l.helpHint()))
		}
		l.changes = append(l.changes, strings.TrimSuffix(name+": dropped, since Adit has no such option; "+fix, "; "))
		l.drop(t)
	}
	if l.changes != nil {
		return nil, errors.New(l.correction())
	}
	return l, nil
}

var flagSyntax = regexp.MustCompile(`(?s)^(--?)([^-=][^=]*)(=(.*))?$`)

// readTerm also says how many of the following words it has taken.
func (l *line) readTerm(word string, rest []string) (t *term, taken int, err error) {
	if !looksLikeFlag(word) {
		if command := l.command.Command(strings.ToLower(word)); command != nil && !slices.ContainsFunc(l.terms, (*term).isArgument) {
			l.command, l.commandName = command, l.commandName+" "+command.Name
			return &term{value: command.Name, isCommand: true}, 0, nil
		}
		return &term{value: word}, 0, nil
	}
	parts := flagSyntax.FindStringSubmatch(word)
	if parts == nil {
		return nil, 0, fmt.Errorf("an option has too many dashes, or no name; %s", l.helpHint())
	}
	t = &term{dashes: parts[1], typed: parts[2], flag: parts[2], value: parts[4], hasValue: parts[3] != ""}
	t.known = hasFlag(l.command, t.flag) || t.is("h help") || t.is("V version") && l.command.Name == ""
	// A password may be anything.
	isPassword, needsValue := t.is(passFlags) || !t.known && strings.Contains(t.flag, "pass"), takesValue(l.command, t.flag)
	switch {
	case t.hasValue:
		return t, 0, nil
	case needsValue && (len(rest) == 0 || !isPassword && l.isAnyonesFlag(rest[0])):
		// That is what a script's empty variable leaves.
		return nil, 0, fmt.Errorf("%s needs a value; %s", dashed(t.flag), l.helpHint())
	case len(rest) == 0:
		return t, 0, nil
	case t.known:
		// lolMiner's switches may be followed by these.
		t.hasValue = needsValue || rest[0] == "on" || rest[0] == "off"
	default:
		t.hasValue = isPassword || !looksLikeFlag(rest[0]) && l.command.Command(rest[0]) == nil
	}
	if !t.hasValue {
		return t, 0, nil
	}
	t.value = rest[0]
	return t, 1, nil
}

// looksLikeFlag takes -500 for a number.
func looksLikeFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9')
}

func (l *line) isAnyonesFlag(word string) bool {
	parts := flagSyntax.FindStringSubmatch(word)
	return parts != nil && (hasFlag(l.command, parts[2]) || isRivalsFlag(parts[2]))
}

// words gives the line to cli, which reads no flag after the first argument.
func (l *line) words() []string {
	var flags, arguments []string
	for _, t := range l.terms {
		switch {
		case t.isArgument():
			arguments = append(arguments, t.value)
		case t.isCommand:
			flags = append(flags, t.value)
		case t.hasValue:
			flags = append(flags, dashed(t.flag)+"="+t.value)
		default:
			flags = append(flags, dashed(t.flag))
		}
	}
	dashes := min(len(l.tail), 1)
	return slices.Concat([]string{l.program}, flags, l.tail[:dashes], arguments, l.tail[dashes:])
}

func (l *line) where(wanted func(*term) bool) (terms []*term) {
	for _, t := range l.terms {
		if wanted(t) {
			terms = append(terms, t)
		}
	}
	return terms
}

// named gives the terms of some flags, in their order.
func (l *line) named(lists ...string) []*term {
	return l.where(func(t *term) bool { return t.is(lists...) })
}

// takeList gives a flag's value and the arguments after it that fit, which it removes. Some miners put spaces in a list.
func (l *line) takeList(t *term, fits func(string) bool) []string {
	list, next := []string{t.value}, slices.Index(l.terms, t)+1
	for next < len(l.terms) && l.terms[next].isArgument() && fits(l.terms[next].value) {
		list, l.terms = append(list, l.terms[next].value), slices.Delete(l.terms, next, next+1)
	}
	return list
}

// drop removes a flag with all its values.
func (l *line) drop(t *term) {
	l.takeList(t, func(string) bool { return l.command.ArgsUsage == "" })
	l.replace(t)
}

func (l *line) replace(t *term, with ...*term) {
	at := slices.Index(l.terms, t)
	l.terms = slices.Replace(l.terms, at, at+1, with...)
}

// split gives a flag once for each of some values.
func (l *line) split(t *term, values []string) {
	var each []*term
	for _, value := range values {
		one := *t
		one.value = value
		each = append(each, &one)
	}
	l.replace(t, each...)
}

func own(flag, value string) *term {
	return &term{flag: flag, value: value, hasValue: true, known: true}
}
