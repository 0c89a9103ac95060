package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"adit/host/internal/console"
	"adit/host/internal/work"
)

// A Comparison sets the results of several files side by side. All its text is printable.
type Comparison struct {
	sources []source
	groups  []group
}

// A source is one of the files. Its fields, like a group's and a row's, are exported for the page's template.
type source struct{ Name, Version, System, Date string }

// A group is one algorithm's results, fastest first.
type group struct {
	Algorithm, unit string
	Rows            []row
}

// A row is a result as it is shown.
type row struct {
	Rank                                 int
	Device, Variant, Driver, File, Knobs string
	Rate, OfBest, PerWatt, Power, Spread string
	Invalid                              uint64
	// Best says that it is the fastest of several.
	Best bool
	// rate and perWatt are for the charts; perWatt is 0 where the power is not known.
	rate, perWatt float64
}

// Compare reads benchmark files.
func Compare(paths []string) (*Comparison, error) {
	c := &Comparison{}
	groups := map[[2]string]*group{}
	for _, path := range paths {
		file, err := read(path)
		if err != nil {
			return nil, err
		}
		from := source{work.Printable(path), work.Printable(file.Version), work.Printable(file.System), work.Printable(file.Date)}
		c.sources = append(c.sources, from)
		for _, r := range file.Results {
			key := [2]string{work.Printable(r.Algorithm), work.Printable(r.Unit)}
			if groups[key] == nil {
				groups[key] = &group{Algorithm: key[0], unit: key[1]}
			}
			g := groups[key]
			g.Rows = append(g.Rows, newRow(&r, file, from.Name, g.unit))
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		groups[key].rank()
		c.groups = append(c.groups, *groups[key])
	}
	return c, nil
}

func newRow(r *Result, in *File, name, unit string) row {
	shown := row{
		Device: work.Printable(r.Device), Variant: work.Printable(r.Variant), Driver: work.Printable(r.Driver), File: name, Knobs: r.Knobs.String(),
		Rate: console.Rate(r.Rate, unit), PerWatt: console.PerWatt(r.Rate, &r.Watts, unit), Power: "-", Spread: fmt.Sprintf("%.1f%%", 100*r.Spread),
		Invalid: r.Invalid, rate: r.Rate,
	}
	if slices.ContainsFunc(in.Results, func(other Result) bool { return other.Device == r.Device && other.Index != r.Index }) {
		shown.Device += fmt.Sprintf(" #%d", r.Index)
	}
	if r.Watts > 0 {
		shown.Power, shown.perWatt = fmt.Sprintf("%.0f W", r.Watts), r.Rate/r.Watts
	}
	return shown
}

func (g *group) rank() {
	slices.SortStableFunc(g.Rows, func(a, b row) int { return cmp.Compare(b.rate, a.rate) })
	for i := range g.Rows {
		r := &g.Rows[i]
		r.Best = i == 0 && len(g.Rows) > 1
		switch r.Rank, r.OfBest = i+1, "-"; {
		case r.rate >= g.Rows[0].rate/1000 && r.rate > 0:
			r.OfBest = fmt.Sprintf("%.1f%%", 100*r.rate/g.Rows[0].rate)
		case r.rate > 0:
			r.OfBest = "<0.1%"
		}
	}
}

// WriteTable writes the comparison for a terminal.
func (c *Comparison) WriteTable(w io.Writer) error {
	var rows [][]any
	for _, g := range c.groups {
		for _, r := range g.Rows {
			rows = append(rows, []any{g.Algorithm, r.Device, r.Variant, r.Rate, r.OfBest, r.PerWatt, r.Spread, r.Invalid, r.Driver, r.File})
		}
	}
	return console.Table(w, []string{"Algorithm", "Device", "Variant", ">Rate", ">Of best", ">Per watt", ">Spread", ">Invalid", "Driver", "File"}, rows)
}
