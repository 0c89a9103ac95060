package stratum

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

// maxPasswordBytes bounds the pattern. yiimp keeps 1,023 bytes of a password.
const maxPasswordBytes = 4096

// passwordPattern matches a password as it is, and as JSON writes it, however often over. One as
// short as the customary "x" is no secret, and is part of too many words: it gives nil.
func passwordPattern(password string) *regexp.Regexp {
	if len(password) < 4 {
		return nil
	}
	var pattern strings.Builder
	for _, r := range password {
		fmt.Fprintf(&pattern, `(?:\\*%s|`, regexp.QuoteMeta(string(r)))
		if at := strings.IndexRune("\b\f\n\r\t", r); at >= 0 {
			fmt.Fprintf(&pattern, `\\+%c|`, "bfnrt"[at])
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&pattern, `\\+u(?i:%04x)`, unit)
		}
		pattern.WriteString(")")
	}
	return regexp.MustCompile(pattern.String())
}
