// Package algo holds the algorithms. Each one's file gives its names, its CPU check, its knobs, its
// known answers and the driver of its kernels, and registers them; nothing elsewhere names it.
//
// An Algorithm and a device's description make a Plan, without touching a driver. A Plan opened on
// the Device is a Searcher. The package may import work, hash/*, cl and kernels.
package algo

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"adit/cl"
	"adit/host/internal/work"
)

// An Algorithm is one proof of work.
type Algorithm struct {
	Name    string
	Aliases []string
	// Summary is one line for `adit algos`.
	Summary  string
	Protocol work.Protocol

	// Hash gives what is compared with the target. Only Equihash has a solution.
	Hash func(header, solution []byte) work.Hash
	// Verify says why a solution does not solve a header. It is nil where there are no solutions.
	Verify func(header []byte, personal work.Personal, solution []byte) error

	// Variants are the values of the knob "variant".
	Variants []string
	// Kernels are the names that a knob with PerKernel may be set for.
	Kernels []string
	// Knobs come after those that every algorithm has: see AllKnobs.
	Knobs []Knob
	// KnownAnswers are searched on each device before it mines.
	KnownAnswers []KnownAnswer

	// prefer ranks the variants that suit a device, best first. If nil, Variants is the ranking.
	prefer func(*cl.DeviceInfo) []string
	// plan fills in a Plan, reading its knobs through the Plan's methods.
	plan func(*Plan) error
}

// A KnownAnswer is a search whose results the plain Go code has confirmed.
type KnownAnswer struct {
	Batch Batch
	// Want lists every find that meets the job's target. A device may miss MayMiss of them.
	Want    []Find
	MayMiss int
}

// Unit names what a rate counts.
func (a *Algorithm) Unit() string {
	if a.Verify != nil {
		return "Sol/s"
	}
	return "H/s"
}

var algorithms []*Algorithm

func register(a *Algorithm) {
	a.Protocol.Algorithm = a.Name
	for _, coin := range coins {
		if coin.Algorithm == a.Name && coin.Personal != (work.Personal{}) {
			a.Protocol.Personals = append(a.Protocol.Personals, coin.Personal)
		}
	}
	algorithms = append(algorithms, a)
	slices.SortFunc(algorithms, func(x, y *Algorithm) int { return strings.Compare(x.Name, y.Name) })
}

// All lists the algorithms by name.
func All() []*Algorithm { return slices.Clone(algorithms) }

// Lookup finds an algorithm by any of its names. Letter case, and the marks between a name's parts, do not matter.
func Lookup(name string) (*Algorithm, error) {
	var names []string
	for _, a := range algorithms {
		if fold(a.Name) == fold(name) || slices.ContainsFunc(a.Aliases, func(s string) bool { return fold(s) == fold(name) }) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return nil, fmt.Errorf("unknown algorithm %q; Adit mines %s", name, strings.Join(names, ", "))
}

// fold keeps a name's letters and digits, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
