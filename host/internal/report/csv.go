package report

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"adit/host/internal/work"
	"adit/internal/wholefile"
)

// WriteCSV writes a row for each result, whole or not at all. The columns have the JSON's names.
func (f *File) WriteCSV(path string) error {
	rows := [][]string{{
		"algorithm", "variant", "device", "index", "vendor", "driver", "knobs", "rate", "unit", "spread", "seconds",
		"invalid", "memory_bytes", "solutions_per_nonce", "watts", "version", "system", "date",
	}}
	for _, r := range f.Results {
		row := []string{
			name(r.Algorithm), name(r.Variant), name(r.Device), strconv.Itoa(r.Index), name(r.Vendor), name(r.Driver), inert(r.Knobs.String()),
			number(r.Rate), name(r.Unit), number(r.Spread), number(r.Seconds),
			strconv.FormatUint(r.Invalid, 10), strconv.FormatUint(r.MemoryBytes, 10),
			numberIfKnown(r.SolutionsPerNonce), numberIfKnown(r.Watts), name(f.Version), name(f.System), name(f.Date),
		}
		rows = append(rows, row)
	}
	var out bytes.Buffer
	if err := csv.NewWriter(&out).WriteAll(rows); err != nil {
		return err
	}
	return wholefile.Write(path, out.Bytes(), 0o644)
}

// String lists the knobs by name, as in "local_size=256 variant=quad".
func (k Knobs) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(k)) {
		pairs = append(pairs, work.Printable(key+"="+k[key]))
	}
	return strings.Join(pairs, " ")
}

func name(text string) string { return inert(work.Printable(text)) }

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func numberIfKnown(n float64) string {
	if n == 0 {
		return ""
	}
	return number(n)
}

// inert keeps a spreadsheet from running a cell as a formula.
func inert(cell string) string {
	if strings.IndexAny(cell, "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
