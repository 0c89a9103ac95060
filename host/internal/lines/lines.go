// Package lines answers `adit solve` and `adit verify`: one JSON object a line comes in, and one goes out.
// Of the project it may import device and what lies beneath it.
package lines

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"adit/host/config"
	"adit/host/internal/work"
	"adit/internal/wholefile"
)

const (
	maxLineBytes = 16 << 20
	// linesAhead is how many lines may be with the device and not yet answered.
	linesAhead = 64
)

// A line is the search.Line that an algorithm reads.
type line struct {
	number int
	fields map[string]json.RawMessage
	err    error
	// personal holds unless the line has its own.
	personal work.Personal
}

// readLines gives the lines that are not blank, up to and including the first that is no JSON object.
// A read of standard input cannot be cancelled, so it has a goroutine that nobody waits for.
func readLines(ctx context.Context, in io.Reader, coin config.Coin) <-chan *line {
	lines := make(chan *line, linesAhead)
	give := func(l *line) bool {
		sound := l.err == nil
		l.personal = coin.PersonalFor(coin.Algorithm)
		select {
		case lines <- l:
			return sound
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(wholefile.Decoded(in))
		scanner.Buffer(nil, maxLineBytes)
		number := 1
		for ; scanner.Scan(); number++ {
			if text := bytes.TrimSpace(scanner.Bytes()); len(text) > 0 && !give(parseLine(number, text)) {
				return
			}
		}
		if l := (&line{number: number}); errors.Is(scanner.Err(), bufio.ErrTooLong) {
			l.Refuse("it is longer than %d MiB", maxLineBytes>>20)
			give(l)
		} else if scanner.Err() != nil {
			l.Refuse("%w", scanner.Err())
			give(l)
		}
	}()
	return lines
}

// next gives nil at the end of the lines, or of ctx.
func next(ctx context.Context, lines <-chan *line) *line {
	select {
	case l := <-lines:
		return l
	case <-ctx.Done():
		return nil
	}
}

func parseLine(number int, text []byte) *line {
	l := &line{number: number}
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil || raw == nil {
		cause := ""
		if syntax, is := errors.AsType[*json.SyntaxError](err); is {
			cause = fmt.Sprintf(" (%v, at byte %d)", syntax, syntax.Offset)
		}
		l.Refuse(`it is not a JSON object%s; write each on one line, as {"header": "..."}, with nothing around it`, cause)
	}
	// A key in other letters is taken only if the right one is missing, as other keys are to be ignored.
	l.fields = map[string]json.RawMessage{}
	for key, value := range raw {
		if folded := strings.ToLower(strings.TrimSpace(key)); raw[folded] == nil || folded == key {
			l.fields[folded] = value
		}
	}
	return l
}

func (l *line) Refuse(format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
	}
}

func (l *line) Refused() bool { return l.err != nil }

func (l *line) has(key string) bool { return l.fields[key] != nil && string(l.fields[key]) != "null" }

func (l *line) decode(key, kind string, into any) {
	if !l.has(key) {
		l.Refuse("it has no %q", key)
	} else if json.Unmarshal(l.fields[key], into) != nil {
		l.Refuse("%q must be %s", key, kind)
	}
}

func (l *line) Bytes(key string, size int) []byte {
	var text string
	l.decode(key, "hex in quotes", &text)
	data, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x"))
	if err != nil {
		l.Refuse("%q must be hex: two of 0-9 and a-f for each byte, and nothing else", key)
	}
	if size > 0 && len(data) != size {
		l.Refuse("%q has %d bytes, and must have %d", key, len(data), size)
		return make([]byte, size)
	}
	return data
}

func (l *line) Whole(key string) (n uint64) {
	l.decode(key, "a whole number in digits alone: no sign, point or quotes", &n)
	return n
}

func (l *line) Personal() work.Personal {
	if !l.has("personal") {
		return l.personal
	}
	var text string
	l.decode("personal", "text in quotes", &text)
	if len(text) != len(l.personal) {
		l.Refuse(`"personal" has %d bytes, and must have 8, as "BgoldPoW" does`, len(text))
		return l.personal
	}
	return work.Personal([]byte(text))
}
