package cl

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"adit/internal/wholefile"
)

// cacheFormat is the version of an entry: a SHA-256 of the driver's binary, then the binary.
// It is part of the key, so entries of another format are never opened.
const cacheFormat = 1

// BuildCached is Build, through a folder of compiled programs. The cache only saves time: an entry
// that is damaged or refused is built anew, and a folder that cannot be written is done without.
func (c *Context) BuildCached(dir, source, options string) (*Program, error) {
	d := c.device
	key := sha256.Sum256(fmt.Appendf(nil, "%d %q", cacheFormat,
		[]string{d.Platform, StableName(d.Name), d.Version, d.Driver, options, source}))
	path := filepath.Join(dir, fmt.Sprintf("%x.bin", key[:16]))

	if binary := readEntry(path); len(binary) > 0 {
		if program, err := c.BuildBinary(binary, options); err == nil {
			return program, nil
		}
	}
	program, err := c.Build(source, options)
	if err != nil {
		return nil, err
	}
	if binary, err := program.Binary(); err == nil && len(binary) > 0 {
		// Identical cards may write the same entry at once.
		sum := sha256.Sum256(binary)
		_ = wholefile.Write(path, slices.Concat(sum[:], binary), 0o600)
	}
	return program, nil
}

// readEntry gives nil unless the entry is whole: drivers crash on a binary that is not.
func readEntry(path string) []byte {
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < sha256.Size {
		return nil
	}
	binary := entry[sha256.Size:]
	if sum := sha256.Sum256(binary); !bytes.Equal(sum[:], entry[:sha256.Size]) {
		return nil
	}
	return binary
}
