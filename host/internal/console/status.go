package console

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/sirupsen/logrus"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
	"adit/host/internal/work"
)

const (
	// statusEvery is how often the table's figures go to the log file, and to a screen that is no terminal.
	statusEvery  = 10 * time.Second
	nameWidth    = 24
	troubleWidth = 78
	missing      = "-"
)

// Watch shows a rig until ctx ends: on a terminal as a live table, and elsewhere as lines of the log.
func (c *Console) Watch(ctx context.Context, snapshot func() *rig.Snapshot) {
	defer c.follow(func() string { return "\n" + liveTable(snapshot(), c.colors) + c.keysLine() })()
	status := time.NewTicker(statusEvery)
	defer status.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-status.C:
			for _, entry := range statusLines(snapshot()) {
				if c.record(entry); c.size == nil {
					c.show(entry)
				}
			}
		}
	}
}

// Status gives the live table as plain text.
func Status(s *rig.Snapshot) string { return liveTable(s, false) }

// liveTable has the sensors' columns only on a rig that has sensors.
func liveTable(s *rig.Snapshot, colors palette) string {
	devices := s.Devices()
	sensed := slices.ContainsFunc(devices, func(d rig.Device) bool { return d.Sensors != sensor.Reading{} })
	headings := append(deviceHeadings(s), ">Rate", ">Acc/Rej/Stale")
	temp, temperatures := ">Temp", func(r sensor.Reading) string { return reading(r.Celsius, " C") }
	if slices.ContainsFunc(devices, func(d rig.Device) bool { return d.Sensors.HotSpotCelsius != nil || d.Sensors.MemoryCelsius != nil }) {
		temp, temperatures = ">Core/Hot/Mem", func(r sensor.Reading) string {
			return reading(r.Celsius, "") + "/" + reading(r.HotSpotCelsius, "") + "/" + reading(r.MemoryCelsius, "") + " C"
		}
	}
	if sensed {
		headings = append(headings, temp, ">Fan", ">Power", ">Per watt")
	}
	rows := make([][]any, len(devices))
	for i, d := range devices {
		d.Name = text.Snip(work.Printable(d.Name), nameWidth, "~")
		row := append(deviceCells(s, d), Rate(d.Rate, d.Unit), fmt.Sprintf("%d/%d/%d", d.Shares.Accepted, d.Shares.Rejected, d.Shares.Stale))
		if sensed {
			row = append(row, temperatures(d.Sensors), fan(d.Sensors), reading(d.Sensors.Watts, " W"), PerWatt(d.Rate, d.Sensors.Watts, d.Unit))
		}
		rows[i] = append(row, colors.paint(stateColor(d.State), state(d)))
	}
	var out strings.Builder
	// A Builder takes every write.
	_ = Table(&out, append(headings, "State"), rows)
	for _, g := range s.Groups {
		fmt.Fprintln(&out, colors.paint(text.Bold, totals(s, &g)))
		fmt.Fprintln(&out, colors.paint(text.Faint, fmt.Sprintf("%s, up %v%s, %s", g.Algorithm, s.Uptime.Round(time.Second), lost(g.Outage), pool(&g))))
		if trouble := g.Trouble(); trouble != "" && (g.Pool.Rejecting || g.OnlyCPU && g.Rate > 0) {
			fmt.Fprintln(&out, colors.paint(text.FgRed, text.WrapSoft("Earning nothing: "+trouble, troubleWidth)))
		}
	}
	return out.String()
}

// deviceHeadings and deviceCells are a table's first columns.
func deviceHeadings(s *rig.Snapshot) []string {
	if s.Divided() {
		return []string{">#", "Device", "Group"}
	}
	return []string{">#", "Device"}
}

func deviceCells(s *rig.Snapshot, d rig.Device) []any {
	return []any{d.Index, work.Printable(d.Name), d.Group}[:len(deviceHeadings(s))]
}

func lost(outage time.Duration) string {
	if outage < time.Second {
		return ""
	}
	return fmt.Sprintf(", %v lost to outages", outage.Round(time.Second))
}

func statusLines(s *rig.Snapshot) (entries []*logrus.Entry) {
	for _, g := range s.Groups {
		entries = append(entries, groupLines(s, &g)...)
	}
	return entries
}

func temperaturesInWords(r sensor.Reading) string {
	words := "temperature " + reading(r.Celsius, " C")
	if r.HotSpotCelsius != nil {
		words += ", hot spot " + reading(r.HotSpotCelsius, " C")
	}
	if r.MemoryCelsius != nil {
		words += ", memory " + reading(r.MemoryCelsius, " C")
	}
	return words
}

func groupLines(s *rig.Snapshot, g *rig.Group) (entries []*logrus.Entry) {
	numbers := func(rate float64, shares rig.Shares) map[string]any {
		return map[string]any{
			"group": g.Name, "algorithm": g.Algorithm, "rate": rate, "unit": g.Unit,
			"accepted": shares.Accepted, "rejected": shares.Rejected, "stale": shares.Stale, "unanswered": shares.Unanswered,
		}
	}
	for _, d := range g.Devices {
		parts := []string{state(d), Rate(d.Rate, g.Unit), d.Shares.String()}
		if d.Sensors != (sensor.Reading{}) {
			parts = append(parts, temperaturesInWords(d.Sensors), "fan "+fan(d.Sensors), "power "+reading(d.Sensors.Watts, " W"))
		}
		if d.Sensors.Watts != nil {
			parts = append(parts, PerWatt(d.Rate, d.Sensors.Watts, g.Unit))
		}
		fields := numbers(d.Rate, d.Shares)
		fields["device"], fields["state"], fields["invalid"] = d.Index, d.State, d.Invalid
		entries = append(entries, newEntry(logrus.InfoLevel, logrus.Fields{figures: fields}, "device %d: %s", d.Index, strings.Join(parts, ", ")))
	}
	fields := numbers(g.Rate, g.Shares)
	fields["pool_rate"], fields["trouble"] = g.PoolRate, g.Trouble()
	total := totals(s, g)
	if trouble := g.Trouble(); trouble != "" {
		total += "; earning nothing: " + trouble
	}
	return append(entries, newEntry(logrus.InfoLevel, logrus.Fields{figures: fields}, "%s", total))
}

func totals(s *rig.Snapshot, g *rig.Group) string {
	label := "total"
	if s.Divided() {
		label = "group " + g.Name + ":"
	}
	line := fmt.Sprintf("%s %s, at the pool %s, %v", label, Rate(g.Rate, g.Unit), Rate(g.PoolRate, g.Unit), g.Shares)
	if watts := rig.Watts(g.Devices); watts != nil {
		line += fmt.Sprintf(", %.0f W, %s", *watts, PerWatt(g.Rate, watts, g.Unit))
	}
	return line
}

func pool(g *rig.Group) string {
	url := work.Printable(g.Pool.URL)
	if g.Pool.Backup {
		url = "the backup " + url
	}
	switch {
	case g.Pool.Rejecting:
		return url
	case g.Pool.Problem != "":
		return url + ": " + work.Printable(g.Pool.Problem)
	case g.Difficulty > 0:
		return fmt.Sprintf("%s, difficulty %.4g", url, g.Difficulty)
	}
	return "waiting for work from " + url
}

func state(d rig.Device) string {
	words := string(d.State)
	if d.State == rig.SetAside {
		words += fmt.Sprintf(" for %v more", d.RetryIn.Round(time.Second))
	}
	if d.Progress > 0 {
		words += " " + Bar(d.Progress)
	}
	if d.Detail != "" {
		words += " (" + work.Printable(d.Detail) + ")"
	}
	if d.Invalid > 0 {
		words += fmt.Sprintf(", %d invalid", d.Invalid)
	}
	if d.Restarts > 0 {
		words += fmt.Sprintf(", restarts %d", d.Restarts)
	}
	return words
}

func stateColor(state rig.State) text.Color {
	switch state {
	case rig.Mining:
		return text.FgGreen
	case rig.Restarting, rig.SetAside:
		return text.FgRed
	}
	return text.FgYellow
}

func reading(value *float64, unit string) string {
	if value == nil {
		return missing
	}
	return fmt.Sprintf("%.0f%s", *value, unit)
}

func fan(s sensor.Reading) string {
	if s.FanPercent != nil {
		return reading(s.FanPercent, "%")
	}
	return reading(s.FanRPM, " rpm")
}

// PerWatt shows a rate over a power.
func PerWatt(rate float64, watts *float64, unit string) string {
	if perJoule := sensor.PerWatt(rate, watts); perJoule != nil {
		return Rate(*perJoule, strings.TrimSuffix(unit, "s")+"J")
	}
	return missing
}
