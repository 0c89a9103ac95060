// Package report owns the benchmark file: its shape, how it is read and written, and the tables and
// charts that set such files side by side. Of the project it may import console, work and wholefile.
package report

import (
	"encoding/json"
	"runtime"
	"strconv"
	"time"

	"adit/internal/wholefile"
)

// Format is the version of the benchmark files that this program writes, and the newest that it reads.
const Format = 1

// A File is one run of `adit bench`.
type File struct {
	Format int `json:"format"`
	// Version is the miner's.
	Version string `json:"version"`
	// System is the operating system and the processor, as in "linux/amd64".
	System string `json:"system"`
	// Date is in RFC 3339 form.
	Date    string   `json:"date"`
	Results []Result `json:"results"`
}

// A Result is one algorithm's speed on one device.
type Result struct {
	Algorithm string `json:"algorithm"`
	Variant   string `json:"variant"`
	Device    string `json:"device"`
	// Index is the device's in `adit devices`; it tells a rig's identical cards apart.
	Index  int    `json:"index"`
	Vendor string `json:"vendor"`
	Driver string `json:"driver"`
	Knobs  Knobs  `json:"knobs"`

	// Rate counts what the CPU verified in a second, in Unit: "Sol/s" or "H/s".
	Rate float64 `json:"rate"`
	Unit string  `json:"unit"`
	// Spread is the standard deviation of the rate over the run's slices, as a fraction of the rate.
	Spread  float64 `json:"spread"`
	Seconds float64 `json:"seconds"`
	// Invalid counts the device's results that the CPU refused.
	Invalid     uint64 `json:"invalid"`
	MemoryBytes uint64 `json:"memory_bytes"`

	// Height is KawPow's first, and Periods how many programs shared the run from there on.
	Height  *uint64 `json:"height,omitempty"`
	Periods uint64  `json:"periods,omitempty"`
	// SolutionsPerNonce is Equihash's, and Watts the mean power where a sensor gives it.
	SolutionsPerNonce float64  `json:"solutions_per_nonce,omitempty"`
	Watts             float64  `json:"watts,omitempty"`
	Profile           *Profile `json:"profile,omitempty"`
}

// A Profile says where a batch's time goes.
type Profile struct {
	// CopyBytesPerSecond is what a plain copy reads and writes on the device: the ceiling for a kernel.
	CopyBytesPerSecond float64  `json:"copy_bytes_per_second"`
	Kernels            []Kernel `json:"kernels"`
}

// A Kernel is the mean of one kernel's launches.
type Kernel struct {
	Name      string `json:"name"`
	Groups    int    `json:"groups"`
	LocalSize int    `json:"local_size"`
	// Launches is how many were timed.
	Launches int     `json:"launches"`
	Seconds  float64 `json:"seconds"`
	// Bytes is the device memory that a launch reads and writes; 0 if negligible.
	Bytes uint64 `json:"bytes"`
}

// Knobs are the settings in force. In JSON, those that are whole numbers stand as numbers.
type Knobs map[string]string

// MarshalJSON writes an object, even for no knobs.
func (k Knobs) MarshalJSON() ([]byte, error) {
	values := make(map[string]any, len(k))
	for key, value := range k {
		values[key] = value
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			values[key] = n
		}
	}
	return json.Marshal(values)
}

// UnmarshalJSON takes a string as its text, and any other value as it is written.
func (k *Knobs) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*k = make(Knobs, len(values))
	for key, value := range values {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*k)[key] = text
	}
	return nil
}

// New makes the file of results that this machine has just measured.
func New(version string, results []Result) *File {
	return &File{
		Format:  Format,
		Version: version,
		System:  runtime.GOOS + "/" + runtime.GOARCH,
		Date:    time.Now().UTC().Format(time.RFC3339),
		Results: append([]Result{}, results...),
	}
}

// WriteJSON writes the file whole or not at all.
func (f *File) WriteJSON(path string) error { return wholefile.WriteJSON(path, f) }
