package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"adit/host/internal/algo"
	"adit/host/internal/console"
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
	m, err := h.openMachine(ctx)
	if errors.Is(err, errNoDevice) && asJSON {
		fmt.Fprintln(h.out, "[]")
	}
	if err != nil {
		return err
	}
	defer m.close()
	var entries []deviceEntry
	var rows [][]any
	for _, d := range m.all {
		e := deviceEntry{
			Index: d.index, Name: d.name, Vendor: d.vendor, PCI: d.info.PCI, Driver: work.Printable(d.info.Driver), MemoryBytes: d.info.MemoryBytes,
			Lanes: algo.Lanes(d.info)[0], Kind: d.kind.String(), Platform: work.Printable(d.info.Platform), Used: slices.Contains(m.chosen, d),
		}
		used := "no"
		if e.Used {
			used = "yes"
		}
		entries = append(entries, e)
		rows = append(rows, []any{e.Index, e.Name, e.Vendor, e.Kind, cmp.Or(e.PCI, "-"), humanize.IBytes(e.MemoryBytes), e.Lanes, used, e.Platform + " " + e.Driver})
	}
	if asJSON {
		encoder := json.NewEncoder(h.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(entries)
	}
	return console.Table(h.out, []string{">#", "Device", "Vendor", "Kind", "PCI", ">Memory", "Lanes", "Used", "Driver"}, rows)
}

// Algorithms lists every algorithm, or the one that is named, with its coins and knobs.
func (h *Host) Algorithms() error {
	algorithms := algo.All()
	if h.config.Algorithm != nil {
		algorithms = []*algo.Algorithm{h.config.Algorithm}
	}
	var rows [][]any
	for _, a := range algorithms {
		var coins []string
		for _, coin := range algo.Coins() {
			if coin.Algorithm == a.Name {
				coins = append(coins, coin.Ticker)
			}
		}
		rows = append(rows, []any{a.Name, strings.Join(a.Aliases, " "), strings.Join(coins, " "), strings.Join(a.Variants, " "), a.Summary})
	}
	if err := console.Table(h.out, []string{"Algorithm", "Also", "--coin", "--variant", "What"}, rows); err != nil {
		return err
	}

	// Algorithms with the same knobs and kernels share a table.
	var tables []string
	names := map[string][]string{}
	for _, a := range algorithms {
		table, err := knobTable(a)
		if err != nil {
			return err
		}
		if names[table] = append(names[table], a.Name); len(names[table]) == 1 {
			tables = append(tables, table)
		}
	}
	for _, table := range tables {
		fmt.Fprintf(h.out, "\nKnobs of %s, for [[device]]:\n%s", strings.Join(names[table], ", "), table)
	}
	return nil
}

func knobTable(a *algo.Algorithm) (string, error) {
	var rows [][]any
	for _, knob := range a.AllKnobs() {
		name, values := knob.Name, fmt.Sprintf("%d to %d", knob.Min, knob.Max)
		if knob.Choices != nil {
			values = strings.Join(knob.Choices, " ")
		}
		if knob.PerKernel {
			name += " *"
		}
		rows = append(rows, []any{name, values, knob.Help})
	}
	var table strings.Builder
	err := console.Table(&table, []string{"Knob", "Values", "Sets"}, rows)
	fmt.Fprintf(&table, "* also for one kernel, under [device.kernel.NAME]: %s\n", strings.Join(a.Kernels, " "))
	return table.String(), err
}
