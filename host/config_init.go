package host

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/device"
	"adit/internal/wholefile"
)

// InitConfig writes a commented config for this machine's devices: to a new file, or with no path to standard output.
func (h *Host) InitConfig(ctx context.Context, path string) error {
	a, err := h.config.OneAlgorithm(algo.Default)
	if err != nil {
		return err
	}
	m := h.machine(nil)
	switch err := m.Open(ctx); {
	case errors.Is(err, device.ErrNoDevice):
		h.log.Warnf("the file has no device entries: %v", err)
	case err != nil:
		return err
	default:
		defer m.Close()
	}
	var cards []config.Card
	for _, d := range m.Chosen {
		cards = append(cards, config.Card{Index: d.Index, Name: d.Name, PCI: d.Info.PCI})
	}
	text := h.config.Example(a, cards)
	if path == "" {
		_, err := h.out.Write(text)
		return err
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return config.Errorf("%s exists already, and is left as it is; name another file", path)
	}
	// It will hold a password.
	if err := wholefile.Write(path, text, 0o600); err != nil {
		return err
	}
	h.log.Infof("wrote %s; see that it has your pool and wallet, then run: adit -c %s", path, path)
	return nil
}
