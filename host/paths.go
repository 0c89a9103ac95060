package host

import (
	"os"
	"path/filepath"
)

// cacheDir is empty on a system that has no place for one; then every start compiles.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "adit", "programs")
}

// statePath is the place of something that must not be lost, as a cache may be. On a system that has
// no place for such things, that is under the working folder.
func statePath(name string) string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return filepath.Join("adit-state", name)
	}
	return filepath.Join(dir, "adit", name)
}
