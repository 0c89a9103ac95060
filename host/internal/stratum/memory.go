package stratum

import (
	"slices"
	"sync"

	"adit/internal/wholefile"
)

// memoryFormat is the version of the file that this program writes, and the newest that it reads.
const memoryFormat = 1

// A Memory is a file of what has been found out about pools, so that none is probed twice. It holds
// no login. Any number of Clients may share one. With no Path it keeps nothing.
type Memory struct {
	Path string
	mu   sync.Mutex
}

type memoryFile struct {
	Format int        `json:"format"`
	Pools  []findings `json:"pools"`
}

// findings are what is known of one pool. What has not been found is zero.
type findings struct {
	Pool            string  `json:"pool"`
	Algorithm       string  `json:"algorithm"`
	Personal        string  `json:"personalization,omitempty"`
	Multiplier      float64 `json:"multiplier,omitempty"`
	AcceptsAnything bool    `json:"accepts_anything,omitempty"`
}

func (f *findings) samePool(other findings) bool {
	return f.Pool == other.Pool && f.Algorithm == other.Algorithm
}

// recall fills in the findings of a pool and algorithm, if there are any.
func (m *Memory) recall(f *findings) error {
	if m == nil || m.Path == "" {
		return nil
	}
	pools, err := m.read()
	if at := slices.IndexFunc(pools, f.samePool); at >= 0 {
		*f = pools[at]
	}
	return err
}

// keep reads the file anew, to keep what another miner has saved meanwhile, and never replaces one
// that it cannot read.
func (m *Memory) keep(f findings) error {
	if m == nil || m.Path == "" {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	pools, err := m.read()
	if err != nil {
		return err
	}
	return wholefile.WriteJSON(m.Path, memoryFile{Format: memoryFormat, Pools: append(slices.DeleteFunc(pools, f.samePool), f)})
}

func (m *Memory) read() ([]findings, error) {
	var file memoryFile
	if err := wholefile.ReadJSON(m.Path, memoryFormat, &file); err != nil {
		return nil, err
	}
	return file.Pools, nil
}
