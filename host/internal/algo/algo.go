// Package algo lists the algorithms and the coins. Each family of algorithms has a package beneath it, which builds
// on package search; nothing else names a family. Of the project it may import those, and work.
package algo

import (
	"fmt"
	"slices"
	"strings"

	"adit/host/internal/algo/equihash"
	"adit/host/internal/algo/kawpow"
	"adit/host/internal/algo/scan"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// Default is what the demo and a benchmark run when no algorithm is named.
const Default = "equihash144_5"

var algorithms = slices.Concat(equihash.Algorithms(), kawpow.Algorithms(), scan.Algorithms())

func init() {
	slices.SortFunc(algorithms, func(x, y *search.Algorithm) int { return strings.Compare(x.Name, y.Name) })
	for _, a := range algorithms {
		a.Protocol.Algorithm = a.Name
		for _, coin := range coins {
			if coin.Algorithm == a.Name && coin.Personal != (work.Personal{}) {
				a.Protocol.Personals = append(a.Protocol.Personals, coin.Personal)
			}
		}
	}
}

// All lists the algorithms by name.
func All() []*search.Algorithm { return slices.Clone(algorithms) }

// Lookup finds an algorithm by any of its names. Letter case, and the marks between a name's parts, do not matter.
func Lookup(name string) (*search.Algorithm, error) {
	var names []string
	for _, a := range algorithms {
		if a.IsNamed(name) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return nil, fmt.Errorf("unknown algorithm %q; Adit mines %s", name, strings.Join(names, ", "))
}
