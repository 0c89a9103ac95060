package host

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"adit/host/internal/algo"
)

// A verdict is verify's answer to a line. Only Equihash has solutions that are valid or not.
type verdict struct {
	Valid  *bool  `json:"valid,omitempty"`
	Hash   string `json:"hash,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Verify answers each line of the input with the CPU alone. It stops at a line that is malformed,
// and fails at the end if any solution was invalid.
func (h *Host) Verify(ctx context.Context) error {
	a, err := h.algorithm("")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines, answers := readLines(ctx, h.in), json.NewEncoder(h.out)
	var invalid []int
	for {
		var l *line
		select {
		case l = <-lines:
		case <-ctx.Done():
		}
		if l == nil {
			break
		}
		answer := h.judge(a, l)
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

func (h *Host) judge(a *algo.Algorithm, l *line) (v verdict) {
	header := l.bytes("header", a.Protocol.HeaderSize())
	var solution []byte
	if a.Verify != nil {
		solution = l.bytes("solution", 0)
		err := a.Verify(header, l.personal(h.config.PersonalFor(a)), solution)
		if v.Valid = new(err == nil); err != nil {
			v.Reason = err.Error()
			return v
		}
	}
	hash := a.Hash(header, solution)
	v.Hash = hex.EncodeToString(hash[:])
	return v
}
