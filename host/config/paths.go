package config

import (
	"os"
	"path/filepath"
)

// The names that StatePath takes.
const (
	TuningFile = "tuning.json"
	PoolsFile  = "pools.json"
	BlocksDir  = "blocks"
	SocketFile = "control.sock"
	LimitsDir  = "limits"
)

// StatePath is the place of something that must not be lost, as a cache may be. It is empty on a system that has none.
func StatePath(name string) string { return within(os.UserConfigDir, name) }

// CacheDir holds compiled programs. It is empty on a system that has no place for them; then every start compiles.
func CacheDir() string { return within(os.UserCacheDir, "programs") }

func within(userDir func() (string, error), name string) string {
	dir, err := userDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "adit", name)
}
