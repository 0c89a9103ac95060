// Package configs holds example rigs, files for monitoring, and the tuning table that is built into
// the program. It imports nothing of the project.
package configs

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed tuning.toml
var tuningTable string

// A Tuning is an entry of the shipped table: knobs for one algorithm on one kind of GPU.
type Tuning struct {
	Algorithm string `toml:"algo"`
	// Vendor is "intel", "amd" or "nvidia". Name, unless it is empty, is part of the device's name.
	Vendor, Name string
	// Basis is "measured", on such a card, or "reasoned". Note says how.
	Basis, Note string
	// Knobs holds numbers and text, by keys such as "local_size" and "hash.local_size".
	Knobs map[string]any
}

// Measured says whether the entry was found on the card itself.
func (t *Tuning) Measured() bool { return t.Basis == "measured" }

// Fits says whether the entry is for an algorithm on a GPU.
func (t *Tuning) Fits(algorithm, vendor, name string) bool {
	return t.Algorithm == algorithm && t.Vendor == vendor && strings.Contains(strings.ToLower(name), strings.ToLower(t.Name))
}

// Tunings gives the shipped table. Of the entries that fit a card, the last is the best.
var Tunings = sync.OnceValues(func() ([]Tuning, error) {
	var table struct{ Entry []Tuning }
	meta, err := toml.Decode(tuningTable, &table)
	if err == nil && len(meta.Undecoded()) > 0 {
		err = fmt.Errorf("unknown key %s", meta.Undecoded()[0])
	}
	if err != nil {
		return nil, fmt.Errorf("the built-in tuning table: %w", err)
	}
	return table.Entry, nil
})
