package knobs

import (
	"errors"
	"slices"
	"sync"

	"adit/cl"
	"adit/host/internal/search"
	"adit/internal/wholefile"
)

// format is the version of the file that this program writes, and the newest that it reads.
const format = 1

// A Model is what identical cards under one driver have in common. It goes by the chip and its limits,
// since one chip has many names. An entry that 0.1.0 saved has no chip and no limits but its compute units.
type Model struct {
	Device       string `json:"device"`
	Board        string `json:"board,omitempty"`
	Chip         string `json:"chip,omitempty"`
	ComputeUnits int    `json:"compute_units"`
	MemoryGiB    uint64 `json:"memory_gib,omitempty"`
	LocalKiB     uint64 `json:"local_memory_kib,omitempty"`
	Platform     string `json:"platform"`
	Driver       string `json:"driver"`
}

// ModelOf describes a device, with its names.
func ModelOf(d *cl.DeviceInfo) Model {
	return Model{
		Device: cl.StableName(d.Name), Board: d.Board, Chip: d.Architecture().Chip,
		// Drivers keep back some of the memory, and not always the same amount.
		ComputeUnits: d.ComputeUnits, MemoryGiB: (d.MemoryBytes + 1<<30 - 1) >> 30, LocalKiB: d.LocalBytes >> 10,
		Platform: d.Platform, Driver: d.Driver,
	}
}

// Identity is equal for identical cards. It keeps the names only where the chip is not known.
func (m Model) Identity() Model {
	if m.Device = cl.StableName(m.Device); m.Chip != "" {
		m.Device, m.Board = "", ""
	}
	return m
}

// A Key is what a tuning holds for.
type Key struct {
	Algorithm string `json:"algorithm"`
	Model
	// UserKnobs and MemoryLimit bounded the search. What won within them says nothing of a run that is free of them.
	UserKnobs   search.Knobs `json:"user_knobs,omitempty"`
	MemoryLimit uint64       `json:"memory_limit,omitempty"`
}

// HoldsFor says whether what was found under k holds for a run.
func (k Key) HoldsFor(run Key) bool {
	if k.MemoryGiB == 0 {
		run.Chip, run.MemoryGiB, run.LocalKiB = "", 0, 0
	}
	for name, value := range k.UserKnobs {
		if run.UserKnobs[name] != value {
			return false
		}
	}
	// What is free changes a little from one start to the next.
	roomier := k.MemoryLimit > 0 && run.MemoryLimit > k.MemoryLimit+k.MemoryLimit/8
	return k.Algorithm == run.Algorithm && k.Identity() == run.Identity() && !roomier
}

// An Entry is a saved tuning. Its rate, version and date are for people.
type Entry struct {
	Key
	Knobs search.Knobs `json:"knobs"`
	// Unraced says that the time ran out before every design had been measured.
	Unraced bool    `json:"designs_left,omitempty"`
	Rate    float64 `json:"nonces_per_second"`
	Version string  `json:"version"`
	Date    string  `json:"date"`
}

// Saved is the file of tunings. Its zero value has none, and keeps new ones for this run alone.
type Saved struct {
	Format  int     `json:"format"`
	Entries []Entry `json:"entries"`
	// Path is the file's.
	Path string `json:"-"`

	// Cards are planned while others are tuned. mutex guards Entries, and writing the file.
	mutex, writing sync.Mutex
}

// Load reads the file. One that is not there yet is empty.
func Load(path string) (*Saved, error) {
	if path == "" {
		return nil, errors.New("there is no folder for tuning.json; set HOME, or on Windows AppData")
	}
	saved := Saved{Path: path}
	if err := wholefile.ReadJSON(path, format, &saved); err != nil {
		return nil, err
	}
	return &saved, nil
}

// find gives the entries that hold for a run, the latest first. A nil *Saved has none.
func (s *Saved) find(run Key) (found []Entry) {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, entry := range slices.Backward(s.Entries) {
		if entry.HoldsFor(run) {
			// The tuner never chooses a batch's size, but 0.1.0 saved the user's along with its own knobs.
			entry.Knobs = Tunable(entry.Knobs)
			found = append(found, entry)
		}
	}
	return found
}

// put adds an entry, in place of any for the same runs.
func (s *Saved) put(entry Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.Format = format
	s.Entries = append(slices.DeleteFunc(s.Entries, func(e Entry) bool { return e.HoldsFor(entry.Key) && entry.HoldsFor(e.Key) }), entry)
}

// Has says whether any entry holds for a run.
func (s *Saved) Has(run Key) bool { return len(s.find(run)) > 0 }

// Save puts an entry in force, even if the file cannot be written. It reads the file anew, to keep what
// another miner has saved meanwhile, and never replaces one that it cannot read.
func (s *Saved) Save(entry Entry) error {
	if s.put(entry); s.Path == "" {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	file, err := Load(s.Path)
	if err != nil {
		return err
	}
	file.put(entry)
	return wholefile.WriteJSON(s.Path, file)
}
