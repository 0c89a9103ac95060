package host

import (
	"context"
	"os"

	"adit/host/internal/lines"
)

// Verify checks each line of standard input with the CPU alone.
func (h *Host) Verify(ctx context.Context) error {
	if _, err := h.config.OneAlgorithm(""); err != nil {
		return err
	}
	return lines.Verify(ctx, h.config.Coin, os.Stdin, h.out)
}
