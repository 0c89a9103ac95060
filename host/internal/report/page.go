package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/go-analyze/charts"
	"github.com/jedib0t/go-pretty/v6/text"

	"adit/internal/wholefile"
)

//go:embed page.html
var pageTemplate string

// A chart is little wider than a phone, so its text can be read there. The page's style replaces its
// colours, to suit light and dark.
const (
	chartWidth = 460
	barHeight  = 26
	maxBars    = 24
	labelWidth = 24
)

// A figure is a chart on the page.
type figure struct {
	Caption string
	SVG     template.HTML
}

// WriteHTML writes one page that needs no other file, no script and no network.
func (c *Comparison) WriteHTML(path string) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"next": func(i int) int { return i + 1 },
		// A path may break after each folder.
		"parts": func(path string) []string { return regexp.MustCompile(`[^/\\]*[/\\]?`).FindAllString(path, -1) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := page.Execute(&out, map[string]any{"Overview": c.overview(), "Groups": c.groups, "Sources": c.sources}); err != nil {
		return err
	}
	return wholefile.Write(path, out.Bytes(), 0o644)
}

// A bar is one row's figure in a chart.
type bar struct {
	label, shown string
	value        float64
}

// Figures draws the rates and the rates per watt, each where there are two or more to compare.
func (g group) Figures() (figures []figure, err error) {
	rates := make([][]bar, 2)
	for _, r := range g.Rows {
		label := fmt.Sprintf("%d. %s", r.Rank, shortName(r.Device))
		rates[0] = append(rates[0], bar{label, r.Rate, r.rate})
		if r.perWatt > 0 {
			rates[1] = append(rates[1], bar{label, r.PerWatt, r.perWatt})
		}
	}
	for i, caption := range []string{"Rate", "Rate per watt"} {
		if len(rates[i]) > 1 {
			drawn, err := draw(caption, rates[i])
			if err != nil {
				return nil, err
			}
			figures = append(figures, drawn)
		}
	}
	return figures, nil
}

// shortName fits a label by leaving out whole words: first those that tell no cards apart, and then the last ones.
func shortName(device string) string {
	words := strings.Fields(strings.NewReplacer("(R)", "", "(TM)", "", " Graphics", "", "NVIDIA GeForce", "", "AMD Radeon RX", "RX").Replace(device))
	name := strings.Join(words, " ")
	for len(words) > 1 && text.StringWidth(name) > labelWidth {
		words = words[:len(words)-1]
		name = strings.Join(words, " ") + "…"
	}
	return text.Snip(name, labelWidth+1, "…")
}

func draw(caption string, bars []bar) (figure, error) {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.value, a.value) })
	if len(bars) > maxBars {
		caption, bars = fmt.Sprintf("%s: the best %d of %d", caption, maxBars, len(bars)), bars[:maxBars]
	}
	// The library draws from the bottom up. Lengths are parts of the longest, whatever the unit.
	longest := cmp.Or(bars[0].value, 1)
	slices.Reverse(bars)
	var labels []string
	var lengths []float64
	shown := map[float64]string{}
	for _, b := range bars {
		length := b.value / longest
		labels, lengths, shown[length] = append(labels, b.label), append(lengths, length), b.shown
	}

	// The page shows text a little smaller than it is measured here, since a browser's font may be wider.
	font := charts.FontStyle{FontSize: 11.5}
	option := charts.NewBarChartOptionWithData([][]float64{lengths})
	option.Horizontal, option.BarSize, option.Padding = true, 0.65, charts.NewBoxEqual(2)
	option.Theme = charts.MakeTheme(charts.ThemeOption{SeriesColors: []charts.Color{charts.ColorBlue}, TextColor: charts.ColorBlack})
	option.CategoryAxis = charts.CategoryAxisOption{Labels: labels, LabelCount: len(labels), LabelFontStyle: font}
	// The axis runs on past the longest bar, to leave room for its figure.
	option.ValueAxis = []charts.ValueAxisOption{{Show: new(false), Min: new(0.0), Max: new(1.65)}}
	option.SeriesList[0].Label = charts.SeriesLabel{
		Show: new(true), FontStyle: font,
		LabelFormatter: func(_ int, _ string, length float64) (string, *charts.LabelStyle) { return shown[length], nil },
	}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: 4 + barHeight*len(bars)})
	if err := painter.BarChart(option); err != nil {
		return figure{}, err
	}
	// The library escapes the text that it draws.
	svg, err := painter.Bytes()
	return figure{caption, template.HTML(svg)}, err
}
