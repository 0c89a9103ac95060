package console

import (
	"context"
	"fmt"
	"io"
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
	defer c.follow(func() string { return liveTable(snapshot(), c.colors) })()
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

// Summary writes the figures of a whole run, and keeps its last line in the log file.
func (c *Console) Summary(w io.Writer, s *rig.Snapshot) error {
	c.clear()
	rows := make([][]any, len(s.Devices))
	for i, d := range s.Devices {
		rows[i] = []any{
			d.Index, work.Printable(d.Name), Rate(d.AverageRate, s.Unit),
			d.Shares.Accepted, d.Shares.Rejected, d.Shares.Stale, d.Shares.Unanswered, d.Invalid, d.Restarts,
		}
	}
	if err := Table(w, []string{">#", "Device", ">Rate", ">Accepted", ">Rejected", ">Stale", ">Unanswered", ">Invalid", ">Restarts"}, rows); err != nil {
		return err
	}
	total := fmt.Sprintf("Mined %s at %s in a run of %v; the accepted shares imply %s. Shares: %v.",
		s.Algorithm, Rate(s.AverageRate, s.Unit), s.Uptime.Round(time.Second), Rate(s.PoolRate, s.Unit), s.Shares)
	if s.LongestJobDelay > 0 {
		total += fmt.Sprintf(" A new job reached a device within %d ms.", s.LongestJobDelay.Milliseconds()+1)
	}
	if s.Pool.Rejecting {
		total += " At the end " + s.Trouble() + "."
	}
	c.record(newEntry(logrus.InfoLevel, nil, "%s", total))
	_, err := fmt.Fprintln(w, total)
	return err
}

// liveTable has the sensors' columns only on a rig that has sensors.
func liveTable(s *rig.Snapshot, colors palette) string {
	sensed := slices.ContainsFunc(s.Devices, func(d rig.Device) bool { return d.Sensors != sensor.Reading{} })
	headings := []string{">#", "Device", ">Rate", ">Acc/Rej/Stale"}
	if sensed {
		headings = append(headings, ">Temp", ">Fan", ">Power", ">Per watt")
	}
	rows := make([][]any, len(s.Devices))
	for i, d := range s.Devices {
		row := []any{
			d.Index, text.Snip(work.Printable(d.Name), nameWidth, "~"), Rate(d.Rate, s.Unit),
			fmt.Sprintf("%d/%d/%d", d.Shares.Accepted, d.Shares.Rejected, d.Shares.Stale),
		}
		if sensed {
			row = append(row, reading(d.Sensors.Celsius, " C"), fan(d.Sensors), reading(d.Sensors.Watts, " W"), PerWatt(d.Rate, d.Sensors.Watts, s.Unit))
		}
		rows[i] = append(row, colors.paint(stateColor(d.State), state(d)))
	}
	var out strings.Builder
	out.WriteString("\n")
	// A Builder takes every write.
	_ = Table(&out, append(headings, "State"), rows)
	fmt.Fprintln(&out, colors.paint(text.Bold, totals(s)))
	fmt.Fprintln(&out, colors.paint(text.Faint, fmt.Sprintf("%s, up %v, %s", s.Algorithm, s.Uptime.Round(time.Second), pool(s))))
	if s.Pool.Rejecting || s.OnlyCPU && s.Rate > 0 {
		fmt.Fprintln(&out, colors.paint(text.FgRed, text.WrapSoft("Earning nothing: "+s.Trouble(), troubleWidth)))
	}
	return out.String()
}

func statusLines(s *rig.Snapshot) (entries []*logrus.Entry) {
	numbers := func(rate float64, shares rig.Shares) map[string]any {
		return map[string]any{
			"rate": rate, "unit": s.Unit,
			"accepted": shares.Accepted, "rejected": shares.Rejected, "stale": shares.Stale, "unanswered": shares.Unanswered,
		}
	}
	for _, d := range s.Devices {
		parts := []string{state(d), Rate(d.Rate, s.Unit), d.Shares.String()}
		if d.Sensors != (sensor.Reading{}) {
			parts = append(parts, "temperature "+reading(d.Sensors.Celsius, " C"), "fan "+fan(d.Sensors), "power "+reading(d.Sensors.Watts, " W"))
		}
		if d.Sensors.Watts != nil {
			parts = append(parts, PerWatt(d.Rate, d.Sensors.Watts, s.Unit))
		}
		fields := numbers(d.Rate, d.Shares)
		fields["device"], fields["state"], fields["invalid"] = d.Index, d.State, d.Invalid
		entries = append(entries, newEntry(logrus.InfoLevel, logrus.Fields{figures: fields}, "device %d: %s", d.Index, strings.Join(parts, ", ")))
	}
	fields := numbers(s.Rate, s.Shares)
	fields["pool_rate"], fields["trouble"] = s.PoolRate, s.Trouble()
	total := totals(s)
	if trouble := s.Trouble(); trouble != "" {
		total += "; earning nothing: " + trouble
	}
	return append(entries, newEntry(logrus.InfoLevel, logrus.Fields{figures: fields}, "%s", total))
}

func totals(s *rig.Snapshot) string {
	line := fmt.Sprintf("total %s, at the pool %s, %v", Rate(s.Rate, s.Unit), Rate(s.PoolRate, s.Unit), s.Shares)
	if watts := s.Watts(); watts != nil {
		line += fmt.Sprintf(", %.0f W, %s", *watts, PerWatt(s.Rate, watts, s.Unit))
	}
	return line
}

func pool(s *rig.Snapshot) string {
	switch {
	case s.Pool.Rejecting:
		return work.Printable(s.Pool.URL)
	case s.Pool.Problem != "":
		return work.Printable(s.Pool.URL + ": " + s.Pool.Problem)
	case s.Difficulty > 0:
		return fmt.Sprintf("%s, difficulty %.4g", work.Printable(s.Pool.URL), s.Difficulty)
	}
	return "waiting for work from " + work.Printable(s.Pool.URL)
}

func state(d rig.Device) string {
	words := string(d.State)
	if d.State == rig.SetAside {
		words += fmt.Sprintf(" for %v more", d.RetryIn.Round(time.Second))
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
