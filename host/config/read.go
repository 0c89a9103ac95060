package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"adit/internal/wholefile"
)

// Load reads the file at path, unless that is empty, and lays the flags over it. Every error is an *Error.
func Load(path string, flags []Setting) (*Config, error) {
	if path == "" {
		return parse("", nil, flags)
	}
	text, err := ReadFile(path)
	// A service may not open its config. At its start, systemd hands it a copy as a credential.
	if credentials := os.Getenv("CREDENTIALS_DIRECTORY"); credentials != "" && errors.Is(err, fs.ErrPermission) {
		if copied, copyErr := ReadFile(filepath.Join(credentials, filepath.Base(path))); copyErr == nil {
			text, err = copied, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return parse(path, text, flags)
}

// Reload gives the config that the same flags make with a new text of the file.
func (c *Config) Reload(text []byte) (*Config, error) { return parse(c.File, text, c.flags) }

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
