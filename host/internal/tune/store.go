package tune

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/internal/wholefile"
)

// format is the version of the file that this program writes, and the newest that it reads.
const format = 1

// A Key is what a tuning holds for. Identical cards have the same one, and a new driver gives another.
type Key struct {
	Algorithm    string `json:"algorithm"`
	Device       string `json:"device"`
	Board        string `json:"board,omitempty"`
	ComputeUnits int    `json:"compute_units"`
	Platform     string `json:"platform"`
	Driver       string `json:"driver"`
}

// KeyOf gives the key of an algorithm on a device.
func KeyOf(algorithm string, d *cl.DeviceInfo) Key {
	return Key{Algorithm: algorithm, Device: d.Name, Board: d.Board, ComputeUnits: d.ComputeUnits, Platform: d.Platform, Driver: d.Driver}
}

// An Entry is a saved tuning. Only its key and knobs are used; the rest is for people.
type Entry struct {
	Key
	Knobs   algo.Knobs `json:"knobs"`
	Rate    float64    `json:"nonces_per_second"`
	Version string     `json:"version"`
	Date    string     `json:"date"`
}

// Saved is the file of tunings.
type Saved struct {
	Format  int     `json:"format"`
	Entries []Entry `json:"entries"`
}

// Load reads the file. One that is not there yet is empty.
func Load(path string) (*Saved, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Saved{}, nil
	} else if err != nil {
		return nil, err
	}
	var saved Saved
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		err = json.Unmarshal(data, &saved)
	}
	switch {
	case saved.Format > format:
		return nil, fmt.Errorf("%s has format %d, which is newer than this Adit's, %d; update Adit, or delete the file", path, saved.Format, format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); mend or delete it", path, err)
	case saved.Format < 1:
		return nil, fmt.Errorf(`%s has no "format" number; mend or delete it`, path)
	}
	return &saved, nil
}

// Find gives the entry of a key, or nil.
func (s *Saved) Find(key Key) *Entry {
	if at := slices.IndexFunc(s.Entries, func(e Entry) bool { return e.Key == key }); at >= 0 {
		return &s.Entries[at]
	}
	return nil
}

// Put replaces the entry of the same key, or adds it.
func (s *Saved) Put(entry Entry) {
	s.Format = format
	s.Entries = append(slices.DeleteFunc(s.Entries, func(e Entry) bool { return e.Key == entry.Key }), entry)
}

// Save puts an entry in the file. It reads the file anew, to keep what another miner has saved
// meanwhile, and never replaces one that it cannot read.
func Save(path string, entry Entry) error {
	saved, err := Load(path)
	if err != nil {
		return err
	}
	saved.Put(entry)
	data, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return wholefile.Write(path, append(data, '\n'), 0o644)
}
