package config

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"adit/internal/wholefile"
)

// Load reads the file at path, unless that is empty, and lays the flags over it. Every error is an *Error.
func Load(path string, flags []Setting) (*Config, error) {
	if path == "" {
		return parse("", nil, flags)
	}
	text, err := ReadFile(path)
	// systemd opens a service's standard input before it gives up root's rights, so the file may be closed to all others.
	if errors.Is(err, fs.ErrPermission) && isStandardInput(path) {
		text, err = io.ReadAll(io.LimitReader(wholefile.Decoded(os.Stdin), maxFileBytes+1))
	}
	if err != nil {
		return nil, err
	}
	return parse(path, text, flags)
}

func isStandardInput(path string) bool {
	file, err := os.Stat(path)
	input, inputErr := os.Stdin.Stat()
	return err == nil && inputErr == nil && os.SameFile(file, input)
}

// Reload gives the config that the same flags make with a new text, of the same file or another.
func (c *Config) Reload(path string, text []byte) (*Config, error) { return parse(path, text, c.flags) }

// ReadFile gives a config file's text, or of one that is too long enough to tell so.
func ReadFile(path string) ([]byte, error) {
	text, err := wholefile.ReadText(path, maxFileBytes)
	switch pathErr, _ := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, fs.ErrPermission):
		return nil, Errorf("%s: %w; run Adit as the file's owner, or with sudo", path, fs.ErrPermission)
	case pathErr != nil:
		return nil, Errorf("%s: %w; `adit config init` writes a config file", path, pathErr.Err)
	case err != nil:
		return nil, Errorf("%s: %w", path, err)
	}
	return text, nil
}
