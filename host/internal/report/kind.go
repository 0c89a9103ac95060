package report

import (
	"io"
	"os"
	"regexp"
)

// A Kind is a kind of file that this package writes.
type Kind string

// The kinds.
const (
	Benchmark   Kind = "a benchmark file"
	Spreadsheet Kind = "a benchmark's CSV file"
	Page        Kind = "a page of benchmarks"
	Checkup     Kind = "a doctor's report"
)

// beginnings tell the kinds apart. A doctor's report is a benchmark file with more in it.
var beginnings = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{Checkup, regexp.MustCompile(`^\W*\{\s*"doctor":`)},
	{Benchmark, regexp.MustCompile(`(?s)^\W*\{.*"format":.*"results":`)},
	{Spreadsheet, regexp.MustCompile(`^\W*algorithm,variant,device,`)},
	{Page, regexp.MustCompile(`<title>Adit benchmarks</title>`)},
}

// KindOf looks at the beginning of a plain file. It gives "" for any other kind, and for a file that it cannot read.
func KindOf(path string) Kind {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 1024))
	for _, b := range beginnings {
		if b.pattern.Match(head) {
			return b.kind
		}
	}
	return ""
}
