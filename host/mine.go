package host

import (
	"context"

	"adit/host/internal/miner"
)

// Mine mines until ctx ends or a limit is reached, and then writes a summary.
func (h *Host) Mine(ctx context.Context) error {
	return (&miner.Miner{Config: h.config, Screen: h.screen, Saved: h.savedTuning(), Version: Version}).Run(ctx, h.out)
}
