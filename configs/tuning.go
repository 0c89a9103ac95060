// Package configs holds example rigs, files for monitoring, and the tuning table that is built into
// the program. It imports only cl.
package configs

import (
	"cmp"
	_ "embed"
	"fmt"
	"sync"

	"github.com/BurntSushi/toml"

	"adit/cl"
)

//go:embed tuning.toml
var tuningTable string

// A Tuning is an entry of the shipped table: knobs for one algorithm on one kind of GPU.
type Tuning struct {
	Algorithm string `toml:"algo"`
	// Vendor is "intel", "amd" or "nvidia". Each of the other conditions may be left out.
	Vendor string
	// Family and Chip are those of cl.Architecture.
	Family cl.Family
	Chip   string
	// The limits tell a chip's models apart.
	ComputeUnits Range `toml:"compute_units"`
	MemoryMiB    Range `toml:"memory_mib"`
	// Basis is "measured", on such a card, or "reasoned". Note says how.
	Basis, Note string
	Knobs       Knobs
}

// Knobs are values by keys such as "local_size" and "hash.local_size".
type Knobs map[string]string

// UnmarshalTOML takes numbers as their text.
func (k *Knobs) UnmarshalTOML(table any) error {
	*k = Knobs{}
	for key, value := range table.(map[string]any) {
		(*k)[key] = fmt.Sprint(value)
	}
	return nil
}

// A Range is the least and the most. Left out, it holds everything.
type Range [2]int

func (r Range) holds(n int) bool { return r == Range{} || r[0] <= n && n <= r[1] }

var vendorIDs = map[string]uint32{"intel": cl.VendorIntel, "amd": cl.VendorAMD, "nvidia": cl.VendorNVIDIA}

// Matches says whether the entry is for an algorithm on a device.
func (t *Tuning) Matches(algorithm string, d *cl.DeviceInfo) bool {
	a := d.Architecture()
	return t.Algorithm == algorithm && d.GPU && vendorIDs[t.Vendor] == d.VendorID &&
		cmp.Or(t.Family, a.Family) == a.Family && cmp.Or(t.Chip, a.Chip) == a.Chip &&
		t.ComputeUnits.holds(d.ComputeUnits) && t.MemoryMiB.holds(int(d.MemoryBytes>>20))
}

// Measured says whether the entry was found on the card itself.
func (t *Tuning) Measured() bool { return t.Basis == "measured" }

// Tunings gives the shipped table. Of the entries that fit a card, the last is the best.
var Tunings = sync.OnceValue(func() []Tuning {
	var table struct{ Entry []Tuning }
	if meta, err := toml.Decode(tuningTable, &table); err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprintf("configs/tuning.toml: %v; unknown keys: %v", err, meta.Undecoded()))
	}
	return table.Entry
})
