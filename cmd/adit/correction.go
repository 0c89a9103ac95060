package main

import (
	"regexp"
	"runtime"
	"strings"
	"unicode"

	"adit/host/config"
)

// mask stands for a password. Left in by mistake, it makes a shell fail, where a plain word would be sent to the pool.
const mask = "<PASSWORD>"

// correction lists the changes, and gives the line with all of them made.
func (l *line) correction() string {
	words := []string{quoted(l.program)}
	for _, t := range l.terms {
		value := quoted(l.masked(t))
		switch {
		case t.flag == "":
			words = append(words, value)
		case !t.hasValue:
			words = append(words, dashed(t.flag))
		case takesValue(l.command, t.flag):
			words = append(words, dashed(t.flag), value)
		default:
			words = append(words, dashed(t.flag)+"="+value)
		}
	}
	corrected, heading := strings.Join(words, " "), "The corrected line:"
	if strings.Contains(corrected, mask) {
		heading = "The corrected line, with your own password in place of " + mask + ":"
	}
	return "this line needs changes:\n  " + strings.Join(l.changes, "\n  ") + "\n" + heading + "\n  " + corrected
}

var (
	// These keep what comes before a password, and what comes after it.
	passwordInLogin = regexp.MustCompile(`(?s)^([^:]*:|).+()$`)
	passwordInURL   = regexp.MustCompile(`(?s)^((?:[^:/]*://)?[^:/]*:)(?:[^/].*|/|/[^/].*)(@.*)$`)
	// NBMiner takes WALLET.WORKER:PASSWORD.
	passwordInUser = regexp.MustCompile(`(?s)^([^:]*\.[^:]*:).+()$`)
	// A node that is let for hire has its key in the path.
	keyInURL = regexp.MustCompile(`(?s)^([^/]*://[^/]*/).+()$`)
)

func (l *line) masked(t *term) string {
	const keep = "${1}" + mask + "${2}"
	switch {
	case t.is(passFlags) && t.value != config.NoPassword && t.value != "", t.isArgument() && l.loginFlagBefore(t.value) != "":
		return mask
	case t.is("O userpass") && !strings.HasSuffix(t.value, ":"+config.NoPassword):
		return passwordInLogin.ReplaceAllString(t.value, keep)
	case t.is(userFlags):
		return passwordInUser.ReplaceAllString(t.value, keep)
	}
	return keyInURL.ReplaceAllString(passwordInURL.ReplaceAllString(t.value, keep), keep)
}

var plainWord = regexp.MustCompile(`^[\pL\d_@+=:,./-]+$`)

// quoted keeps a word from meaning anything to the shell or the terminal.
func quoted(word string) string {
	word = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, word)
	switch {
	case plainWord.MatchString(strings.ReplaceAll(word, mask, "x")):
		return word
	case runtime.GOOS == "windows":
		return `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
