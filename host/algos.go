package host

import (
	"fmt"
	"strings"

	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/search"
)

// Algorithms lists every algorithm, or the one that is named, with its coins and knobs.
func (h *Host) Algorithms() error {
	algorithms := algo.All()
	if h.config.Algorithm != nil {
		algorithms = []*search.Algorithm{h.config.Algorithm}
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
	if err := console.Table(h.out, []string{"Algorithm", "Other names", "--coin", "--variant", "Description"}, rows); err != nil {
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
	_, err := fmt.Fprintln(h.out, "\nYou need not set any knob, since the tuner does that. docs/configuration.md says how to overrule it.")
	return err
}

func knobTable(a *search.Algorithm) (string, error) {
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
