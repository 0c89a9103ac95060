package lines

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"adit/host/config"
)

// Verify answers each line of the input with the CPU alone. It stops at a line that is malformed,
// and fails at the end if any solution was invalid.
func Verify(ctx context.Context, coin config.Coin, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines, answers := readLines(ctx, in, coin), json.NewEncoder(out)
	var invalid []int
	for l := next(ctx, lines); l != nil; l = next(ctx, lines) {
		answer, valid := coin.Algorithm.Lines.Verify(l)
		if l.err != nil {
			return l.err
		}
		if !valid {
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
