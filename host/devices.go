package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"adit/host/internal/console"
	"adit/host/internal/device"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A deviceEntry is one item of `adit devices --json`.
type deviceEntry struct {
	Index       int    `json:"index"`
	Name        string `json:"name"`
	Vendor      string `json:"vendor"`
	PCI         string `json:"pci"`
	Driver      string `json:"driver"`
	MemoryBytes uint64 `json:"memory_bytes"`
	Lanes       string `json:"lanes"`
	Kind        string `json:"kind"`
	Platform    string `json:"platform"`
	// Used says whether the device would mine, given the same options.
	Used bool `json:"used"`
}

// Devices lists the devices, and marks those that would mine. It fails if there are none.
func (h *Host) Devices(ctx context.Context, asJSON bool) error {
	m := h.machine(nil)
	err := m.Open(ctx)
	if errors.Is(err, device.ErrNoDevice) && asJSON {
		fmt.Fprintln(h.out, "[]")
	}
	if err != nil {
		return err
	}
	defer m.Close()
	var entries []deviceEntry
	var rows [][]any
	for _, d := range m.All {
		e := deviceEntry{
			Index: d.Index, Name: d.Name, Vendor: d.Vendor, PCI: d.Info.PCI, Driver: work.Printable(d.Info.Driver), MemoryBytes: d.Info.MemoryBytes,
			Lanes: search.Lanes(d.Info)[0], Kind: d.Kind.String(), Platform: work.Printable(d.Info.Platform), Used: slices.Contains(m.Chosen, d),
		}
		used := "no"
		if e.Used {
			used = "yes"
		}
		entries = append(entries, e)
		rows = append(rows, []any{e.Index, e.Name, e.Vendor, e.Kind, cmp.Or(e.PCI, "-"), humanize.IBytes(e.MemoryBytes), used, e.Platform + " " + e.Driver})
	}
	if asJSON {
		encoder := json.NewEncoder(h.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(entries)
	}
	return console.Table(h.out, []string{">#", "Device", "Vendor", "Kind", "PCI", ">Memory", "Used", "Driver"}, rows)
}
