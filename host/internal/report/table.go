package report

import (
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"adit/host/internal/console"
)

// WriteTables shows the results, and then each profile.
func (f *File) WriteTables(w io.Writer) error {
	rows := make([][]any, len(f.Results))
	for i, r := range f.Results {
		shown := newRow(&r, f, "", r.Unit)
		rows[i] = []any{r.Algorithm, r.Variant, r.Index, r.Device, shown.Rate, shown.Spread, shown.Power, shown.PerWatt, humanize.IBytes(r.MemoryBytes), r.Invalid}
	}
	err := console.Table(w, []string{"Algorithm", "Variant", ">#", "Device", ">Rate", ">Spread", ">Power", ">Per watt", ">Memory", ">Invalid"}, rows)
	for _, r := range f.Results {
		if r.Profile != nil {
			err = errors.Join(err, r.writeProfile(w))
		}
	}
	return err
}

// writeProfile sets each kernel's traffic beside a plain copy's, which is as fast as the memory goes.
func (r *Result) writeProfile(w io.Writer) error {
	copyRate := r.Profile.CopyBytesPerSecond
	var busy, traffic float64
	for _, k := range r.Profile.Kernels {
		busy += k.Seconds * float64(k.Launches)
		traffic += float64(k.Bytes) * float64(k.Launches) / r.Seconds
	}
	rows := make([][]any, len(r.Profile.Kernels))
	for i, k := range r.Profile.Kernels {
		moved, speed, ofCopy := "-", "-", "-"
		if k.Bytes > 0 && k.Seconds > 0 {
			rate := float64(k.Bytes) / k.Seconds
			moved, speed, ofCopy = fmt.Sprintf("%.1f MB", float64(k.Bytes)/1e6), fmt.Sprintf("%.1f GB/s", rate/1e9), fmt.Sprintf("%.0f%%", 100*rate/copyRate)
		}
		rows[i] = []any{
			k.Name, k.Launches, k.Groups, k.LocalSize, fmt.Sprintf("%.3f ms", k.Seconds*1e3),
			fmt.Sprintf("%.1f%%", 100*k.Seconds*float64(k.Launches)/busy), moved, speed, ofCopy,
		}
	}
	// Launches of several queues run side by side, and each then has only a part of the memory's rate.
	if traffic > 0 {
		rows = append(rows, []any{"together", "", "", "", "", "", "", fmt.Sprintf("%.1f GB/s", traffic/1e9), fmt.Sprintf("%.0f%%", 100*traffic/copyRate)})
	}
	fmt.Fprintf(w, "\n%s on device %d, whose copy rate is %.1f GB/s; the mean of each kernel's launches:\n", r.Algorithm, r.Index, copyRate/1e9)
	return console.Table(w, []string{"Kernel", ">Launches", ">Groups", ">Local size", ">Time", ">Of total time", ">Data", ">Data rate", ">Of copy rate"}, rows)
}
