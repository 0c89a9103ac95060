package console

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/sirupsen/logrus"
)

// A palette paints text, or leaves it plain.
type palette bool

func (p palette) paint(color text.Color, s string) string {
	if !p {
		return s
	}
	return color.EscapeSeq() + s + text.EscapeReset
}

// lineFormat is the log as text.
type lineFormat struct {
	timeLayout string
	colors     palette
}

// figures is the field that holds a status line's numbers. Its text says the same, so only JSON shows it.
const figures = "status"

func (f lineFormat) Format(entry *logrus.Entry) ([]byte, error) {
	message := entry.Message
	for _, key := range slices.Sorted(maps.Keys(entry.Data)) {
		if key != figures {
			message += fmt.Sprintf(" %s=%v", key, entry.Data[key])
		}
	}
	// A compiler's log keeps its lines, indented so that none can pass for a line of ours.
	message = strings.ReplaceAll(plain(message), "\n", "\n    ")
	switch {
	case entry.Level <= logrus.ErrorLevel:
		message = f.colors.paint(text.FgRed, "error: "+message)
	case entry.Level == logrus.WarnLevel:
		message = f.colors.paint(text.FgYellow, "warning: "+message)
	}
	return fmt.Appendf(nil, "%s %s\n", f.colors.paint(text.Faint, entry.Time.Format(f.timeLayout)), message), nil
}

// plain drops the characters that could steer a terminal.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, s)
}

func newEntry(level logrus.Level, fields logrus.Fields, format string, args ...any) *logrus.Entry {
	return &logrus.Entry{Time: time.Now(), Level: level, Data: fields, Message: fmt.Sprintf(format, args...)}
}

// Rate gives four digits and a prefix, as in "7.612 GH/s". Solutions take no prefix.
func Rate(rate float64, unit string) string {
	prefix := ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if rate >= 1000 && !strings.HasPrefix(unit, "Sol") {
			rate, prefix = rate/1000, next
		}
	}
	decimals := 0
	if rate > 0 {
		decimals = min(max(3-int(math.Floor(math.Log10(rate))), 0), 3)
	}
	return fmt.Sprintf("%.*f %s%s", decimals, rate, prefix, unit)
}

// Bar draws how far something has come, from 0 to 1.
func Bar(fraction float64) string {
	const width = 20
	filled := int(min(max(fraction, 0), 1) * width)
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
}

// Table writes rows beneath their headings. A heading that begins with ">" has its column set to the right.
func Table(w io.Writer, headings []string, rows [][]any) error {
	t := table.NewWriter()
	style := table.StyleDefault
	style.Options, style.Format.Header = table.OptionsNoBordersAndSeparators, text.FormatDefault
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	t.SetStyle(style)
	t.SuppressTrailingSpaces()
	var header table.Row
	var columns []table.ColumnConfig
	for i, heading := range headings {
		align := text.AlignLeft
		heading, right := strings.CutPrefix(heading, ">")
		if right {
			align = text.AlignRight
		}
		header, columns = append(header, heading), append(columns, table.ColumnConfig{Number: i + 1, Align: align, AlignHeader: align})
	}
	t.AppendHeader(header)
	t.SetColumnConfigs(columns)
	for _, row := range rows {
		t.AppendRow(row)
	}
	_, err := fmt.Fprintln(w, t.Render())
	return err
}
