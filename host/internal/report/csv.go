package report

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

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
			r.Algorithm, r.Variant, r.Device, strconv.Itoa(r.Index), r.Vendor, r.Driver, r.Knobs.String(),
			number(r.Rate), r.Unit, number(r.Spread), number(r.Seconds),
			strconv.FormatUint(r.Invalid, 10), strconv.FormatUint(r.MemoryBytes, 10),
			numberIfKnown(r.SolutionsPerNonce), numberIfKnown(r.Watts), f.Version, f.System, f.Date,
		}
		for i := range row {
			row[i] = inert(row[i])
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
		pairs = append(pairs, key+"="+k[key])
	}
	return strings.Join(pairs, " ")
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func numberIfKnown(n float64) string {
	if n == 0 {
		return ""
	}
	return number(n)
}

// inert keeps a spreadsheet from running a cell as a formula.
func inert(cell string) string {
	cell = printable(cell)
	if strings.IndexAny(cell, "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}

// printable leaves out what could move a terminal's cursor or turn a line of text around.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsPrint(r):
			return r
		default:
			return -1
		}
	}, text))
}
