// Package search is what all families of algorithms are built from, and all that the rest of the miner knows of them.
//
// An Algorithm says what it is. With a card's description and some Knobs it makes a Plan, without touching a driver.
// A Plan opened on the Device is a Searcher, whose OpenCL objects belong to a Session and whose batches a Pacer sizes.
//
// The package names no algorithm. Of the project it may import work, configs, kernels and cl.
package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"adit/cl"
	"adit/host/internal/work"
)

// An Algorithm is one proof of work. Its family's package fills in every field, unless one says otherwise.
type Algorithm struct {
	Name    string
	Aliases []string
	// Summary is one line for `adit algos`.
	Summary  string
	Protocol work.Protocol
	Unit     Unit

	// Hash gives what is compared with the target. It must be quick, since it runs for every find.
	Hash func(header, solution []byte) work.Hash
	// Check says why a find is the device's fault, whether or not it meets its target. Unless it is to be
	// thorough, as it is for each that does, it may leave out what is slow.
	Check func(find work.Share, thorough bool) error
	// FindsDue is how many finds a position of a job should give: the mean or, if that is not known, a safe floor.
	FindsDue func(*work.Job) float64
	// MayMiss is how many of so many finds a sound device may lose.
	MayMiss func(finds int) int
	// TestJob is the job that the benchmark and the tuner search. It may have another target than is asked for.
	// They give it its height.
	TestJob func(work.Personal, work.Target) *work.Job
	// KnownAnswers are searched on each device before it mines.
	KnownAnswers []KnownAnswer
	Lines        Lines
	// Dataset is nil unless jobs need one on the card. Then the searchers are Preparers.
	Dataset *Dataset

	// Variants are the values of the knob "variant". Fits, unless it is nil, says whether a card can run one.
	Variants []string
	Fits     func(card *cl.DeviceInfo, variant string) bool
	// Kernels are the names that a knob with PerKernel may be set for.
	Kernels []string
	// Knobs come after those that every algorithm has: see AllKnobs.
	Knobs []Knob
	// TakesIntensity says that a batch holds enough nonces for --intensity to count them.
	TakesIntensity bool
	// Planner fills in a Plan, reading its knobs through the Plan's methods.
	Planner func(*Plan) error
}

// A Unit is what a rate counts.
type Unit struct {
	Name string
	// CountsFinds is true if that is finds, which the CPU has seen. Otherwise it is the nonces that a device claims.
	CountsFinds bool
}

// Count gives the work in a batch of some nonces that had some sound finds.
func (u Unit) Count(nonces, finds float64) float64 {
	if u.CountsFinds {
		return finds
	}
	return nonces
}

// A KnownAnswer is a search whose results the plain Go code has confirmed.
type KnownAnswer struct {
	Batch Batch
	// Want lists every find that meets the job's target. Where a position has but one, it may leave out the solution.
	Want []Find
}

// Matches says whether a find is one that a known answer wants.
func (f Find) Matches(want Find) bool {
	return f.Position == want.Position && (want.Solution == nil || bytes.Equal(f.Solution, want.Solution))
}

// Lines are the formats of `adit solve` and `adit verify`.
type Lines struct {
	// Task reads what solve is to search.
	Task func(Line) Batch
	// The answer lists the finds that meet the target under Key, each as Item writes it in JSON.
	Key  string
	Item func(work.Share) string
	// Verify gives verify's answer, to be written as JSON.
	Verify func(Line) (answer any, valid bool)
}

// A Line is one JSON object of the input. It keeps the first error, and goes on with values that are safe to compute with.
type Line interface {
	// Bytes reads hex. Unless size is 0, it gives exactly that many bytes.
	Bytes(key string, size int) []byte
	Whole(key string) uint64
	// Personal gives the line's own personalization, or else the command's.
	Personal() work.Personal
	Refuse(format string, args ...any)
	// Refused says that the answer will not be used, so that slow work may be left out.
	Refused() bool
}

// IsNamed says whether a name is any of the algorithm's.
func (a *Algorithm) IsNamed(name string) bool {
	return SameName(a.Name, name) || slices.ContainsFunc(a.Aliases, func(alias string) bool { return SameName(alias, name) })
}

// SameName compares letters and digits alone, in any case.
func SameName(a, b string) bool {
	keep := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	return strings.Map(keep, a) == strings.Map(keep, b)
}
