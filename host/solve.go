package host

import (
	"context"
	"os"
	"sync"

	"adit/host/internal/lines"
)

// Solve searches each line of standard input on the first chosen device.
func (h *Host) Solve(ctx context.Context) error {
	a, err := h.config.OneAlgorithm("")
	if err != nil {
		return err
	}
	m := h.machine(h.savedTuning())
	if err := m.Open(ctx); err != nil {
		return err
	}
	defer m.Close()
	factory, err := m.NewFactory(m.Chosen[0], a)
	if err != nil {
		return err
	}
	m.Limit(factory.Device, a)
	return lines.Solve(ctx, h.config.Coin, factory, sync.OnceFunc(m.Announce), os.Stdin, h.out)
}
