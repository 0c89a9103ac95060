package doctor

import (
	"fmt"
	"slices"
	"strings"
)

type severity string

const (
	fine severity = "ok"
	// A note is worth knowing, and costs no card.
	note  severity = "note"
	fault severity = "FAULT"
)

type finding struct {
	severity severity
	// subjects are the cards, or other things, of which the text is true.
	subjects  []string
	text, fix string
}

// A Report is what the doctor found.
type Report []finding

// add records a finding. What is wrong with many cards alike is said once.
func (e *exam) add(s severity, subject, text, fix string) {
	i := slices.IndexFunc(e.report, func(f finding) bool { return f.severity == s && f.text == text && f.fix == fix })
	if i < 0 {
		i = len(e.report)
		e.report = append(e.report, finding{severity: s, text: text, fix: fix})
	}
	e.report[i].subjects = append(e.report[i].subjects, subject)
}

// Faults counts the findings that cost a card or its speed.
func (r Report) Faults() int {
	count := 0
	for _, f := range r {
		if f.severity == fault {
			count++
		}
	}
	return count
}

// String lays the report out for a terminal, faults last.
func (r Report) String() string {
	const margin = "\n       "
	var out strings.Builder
	for _, s := range []severity{fine, note, fault} {
		for _, f := range r {
			if f.severity != s {
				continue
			}
			fmt.Fprintf(&out, "%-6s %s%s  %s", s, strings.Join(f.subjects, margin), margin, f.text)
			if f.fix != "" {
				fmt.Fprintf(&out, "%s  fix: %s", margin, strings.ReplaceAll(f.fix, "\n", margin+"       "))
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}
