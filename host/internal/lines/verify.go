package lines

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	"adit/host/config"
)

// A verdict is verify's answer to a line. Only Equihash has solutions that are valid or not.
type verdict struct {
	Valid  *bool  `json:"valid,omitempty"`
	Hash   string `json:"hash,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Verify answers each line of the input with the CPU alone. It stops at a line that is malformed,
// and fails at the end if any solution was invalid.
func Verify(ctx context.Context, coin config.Coin, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines, answers := readLines(ctx, in), json.NewEncoder(out)
	var invalid []int
	for l := next(ctx, lines); l != nil; l = next(ctx, lines) {
		answer := judge(coin, l)
		if l.err != nil {
			return l.err
		}
		if answer.Reason != "" {
			invalid = append(invalid, l.number)
		}
		if err := answers.Encode(answer); err != nil {
			return err
		}
	}
	if len(invalid) > 0 {
		return fmt.Errorf("invalid solutions: %d, the first on line %d", len(invalid), invalid[0])
	}
	return nil
}

func judge(coin config.Coin, l *line) (v verdict) {
	a := coin.Algorithm
	header := l.bytes("header", a.Protocol.HeaderSize())
	var solution []byte
	if a.Verify != nil {
		solution = l.bytes("solution", 0)
		err := a.Verify(header, l.personal(coin.PersonalFor(a)), solution)
		if v.Valid = new(err == nil); err != nil {
			v.Reason = err.Error()
			return v
		}
	}
	hash := a.Hash(header, solution)
	v.Hash = hex.EncodeToString(hash[:])
	return v
}
