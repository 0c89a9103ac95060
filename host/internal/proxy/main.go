// Command proxy prints a config with every knob that the planner gives a consumer card for Equihash, so that
// the card's plan can be timed on another. It is scripts/proxy, and no part of the miner.
package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"adit/cl"
	"adit/host/internal/algo"
)

// cards are described as their drivers describe them, as far as the planner looks.
var cards = map[string]*cl.DeviceInfo{
	"rtx3070": {
		VendorID: cl.VendorNVIDIA, ComputeCapability: 86, Extensions: []string{"cl_nv_device_attribute_query"},
		ComputeUnits: 46, LocalBytes: 48 << 10, MemoryBytes: 7973 << 20, MaxBufferBytes: 1993 << 20,
	},
	"rx6800": {
		VendorID: cl.VendorAMD, Name: "gfx1030", Driver: "(HSA1.1,LC)", Extensions: []string{"cl_amd_device_attribute_query"}, SubGroupSizes: []int{32},
		ComputeUnits: 30, LocalBytes: 64 << 10, MemoryBytes: 16368 << 20, MaxBufferBytes: 13912 << 20,
	},
	"a380": arc(0x56a5, 0, 128, 64, 5783, 2891),
	"a770": arc(0x56a0, 0, 512, 64, 15473, 4095),
	"b580": arc(0xe20b, 0x05004000, 160, 128, 11605, 11605),
}

func arc(id, ipVersion uint32, computeUnits int, localKiB, memoryMiB, bufferMiB uint64) *cl.DeviceInfo {
	return &cl.DeviceInfo{
		VendorID: cl.VendorIntel, DeviceID: id, IPVersion: ipVersion, Extensions: []string{"cl_intel_subgroups"},
		ComputeUnits: computeUnits, LocalBytes: localKiB << 10, MemoryBytes: memoryMiB << 20, MaxBufferBytes: bufferMiB << 20,
	}
}

func main() {
	if err := printConfig(os.Stdout, strings.Join(os.Args[1:], "")); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
}

func plan(name, algorithm string) (*algo.Plan, error) {
	card := cards[strings.ToLower(strings.ReplaceAll(name, " ", ""))]
	if card == nil {
		return nil, fmt.Errorf("name one card: %s", strings.Join(slices.Sorted(maps.Keys(cards)), ", "))
	}
	card.GPU, card.MaxLocalSize = true, 1024
	a, err := algo.Lookup(algorithm)
	if err != nil {
		return nil, err
	}
	return a.Plan(card, nil, 0)
}

func printConfig(out io.Writer, card string) error {
	for _, algorithm := range []string{"equihash144_5", "equihash192_7"} {
		p, err := plan(card, algorithm)
		if err != nil {
			return err
		}
		// How work-items exchange values is left to the card that stands in.
		delete(p.Knobs, "lanes")
		delete(p.Knobs, "sub_group_size")
		fmt.Fprintf(out, "# The plan takes %d MiB.\n[[device]]\nalgo = %q\n", p.MemoryBytes>>20, algorithm)
		for _, key := range slices.Sorted(maps.Keys(p.Knobs)) {
			prefix := ""
			if strings.Contains(key, ".") {
				prefix = "kernel."
			}
			fmt.Fprintf(out, "%s%s = %q\n", prefix, key, p.Knobs[key])
		}
		fmt.Fprintln(out)
	}
	return nil
}
