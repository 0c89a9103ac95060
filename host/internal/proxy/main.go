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
	"adit/host/internal/search"
	"adit/internal/sample"
)

var cards = map[string]*cl.DeviceInfo{
	"rtx3070": sample.GeForce(86, 7973),
	"rx6800":  sample.Radeon("gfx1030", 32, 30),
	"a380":    sample.ArcA380(),
	"a770":    sample.ArcA770(),
	"b580":    sample.ArcB580(),
}

func main() {
	if err := printConfig(os.Stdout, strings.Join(os.Args[1:], "")); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
}

func plan(name, algorithm string) (*search.Plan, error) {
	card := cards[strings.ToLower(strings.ReplaceAll(name, " ", ""))]
	if card == nil {
		return nil, fmt.Errorf("name one card: %s", strings.Join(slices.Sorted(maps.Keys(cards)), ", "))
	}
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
