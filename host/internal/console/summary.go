package console

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/rig"
)

// Summary writes the figures of a whole run, and keeps its sentences in the log file.
func (c *Console) Summary(w io.Writer, s *rig.Snapshot) error {
	c.clear()
	var rows [][]any
	for _, d := range s.Devices() {
		rows = append(rows, append(deviceCells(s, d),
			Rate(d.AverageRate, d.Unit), d.Shares.Accepted, d.Shares.Rejected, d.Shares.Stale, d.Shares.Unanswered, d.Invalid, d.Restarts))
	}
	if err := Table(w, append(deviceHeadings(s), ">Rate", ">Accepted", ">Rejected", ">Stale", ">Unanswered", ">Invalid", ">Restarts"), rows); err != nil {
		return err
	}
	lines := minedLines(s)
	lines[len(lines)-1] += delays(s) + outages(s)
	for _, line := range lines {
		c.record(newEntry(logrus.InfoLevel, nil, "%s", line))
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// minedLines has one for each algorithm that each group has mined, and one for the whole if those are several.
func minedLines(s *rig.Snapshot) (lines []string) {
	totals, uptime := s.Totals, s.Uptime.Round(time.Second)
	if s.Uptime < time.Second {
		uptime = s.Uptime.Round(time.Second / 100)
	}
	if len(totals) == 0 {
		totals = []rig.Total{{Algorithm: s.Groups[0].Algorithm, Unit: s.Groups[0].Unit}}
	}
	for _, t := range totals {
		who, run := "Mined", ""
		if len(totals) == 1 {
			run = fmt.Sprint(" in a run of ", uptime)
		} else if t.Group != rig.DefaultGroup || s.Divided() {
			who = "Group " + t.Group + " mined"
		}
		lines = append(lines, fmt.Sprintf("%s %s at %s%s; the accepted shares imply %s. Shares: %v.",
			who, t.Algorithm, Rate(t.AverageRate, t.Unit), run, Rate(t.PoolRate, t.Unit), t.Shares))
	}
	if len(totals) > 1 {
		lines = append(lines, fmt.Sprintf("In all, in a run of %v: %v.", uptime, s.Shares))
	}
	return lines
}

func delays(s *rig.Snapshot) string {
	var longest time.Duration
	for _, g := range s.Groups {
		longest = max(longest, g.LongestJobDelay)
	}
	if longest == 0 {
		return ""
	}
	return fmt.Sprintf(" A new job reached a device within %d ms.", longest.Milliseconds()+1)
}

func outages(s *rig.Snapshot) string {
	var losses []string
	note := func(lost time.Duration, cause string) {
		if lost = lost.Round(time.Second / 10); lost > 0 {
			losses = append(losses, fmt.Sprintf("%v %s", lost, cause))
		}
	}
	note(s.Outage, "without a working pool")
	for _, d := range s.Devices() {
		note(d.Down, fmt.Sprint("to faults of device ", d.Index))
	}
	text := " No time was lost to outages."
	if losses != nil {
		text = " Time lost to outages: " + strings.Join(losses, ", ") + "."
	}
	for _, g := range s.Groups {
		if g.Pool.Rejecting && g.Trouble() != "" {
			return text + " At the end " + s.Trouble() + "."
		}
	}
	return text
}
