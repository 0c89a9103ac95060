package work

import (
	"strings"
	"unicode"
)

// maxText is the most characters that Printable keeps.
const maxText = 300

// Printable makes a pool's or node's text fit for one line of a terminal or log: white space
// becomes single spaces, control and format characters go, and a long text is cut short.
func Printable(text string) string {
	kept := []rune(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, strings.Join(strings.Fields(text), " ")))
	if len(kept) > maxText {
		return string(kept[:maxText]) + "..."
	}
	return string(kept)
}
