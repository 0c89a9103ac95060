// Package output keeps a command's files from destroying anything. Of the project it may import report and config.
package output

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"adit/host/config"
	"adit/host/internal/report"
)

// A File is one that a command writes, unless its path is empty.
type File struct {
	Flag, Path string
	Kind       report.Kind
}

// Check refuses, before any time is spent, a file that cannot be written or whose writing would
// destroy something: an input, another File, or a file of another kind.
func Check(c *config.Config, inputs []string, outputs ...File) error {
	earlier := []File{{Flag: "log-file", Path: c.LogFile}}
	for _, o := range outputs {
		if o.Path == "" {
			continue
		}
		if at := slices.IndexFunc(earlier, func(other File) bool { return sameFile(other.Path, o.Path) }); at >= 0 {
			return config.Errorf("--%s and --%s both name %s; give each a file of its own", earlier[at].Flag, o.Flag, o.Path)
		}
		if err := o.check(append(ownInputs(c), inputs...)); err != nil {
			return err
		}
		earlier = append(earlier, o)
	}
	return nil
}

func (o File) check(inputs []string) error {
	old, err := os.Stat(o.Path)
	folder, folderErr := os.Stat(filepath.Dir(o.Path))
	switch {
	case strings.HasPrefix(o.Path, "-"):
		return config.Errorf("--%s needs a file's name, and %s is none", o.Flag, o.Path)
	case err == nil && old.IsDir():
		return config.Errorf("--%s: %s is a folder; name a file", o.Flag, o.Path)
	case folderErr != nil || !folder.IsDir():
		return config.Errorf("--%s: there is no folder %s; make it first", o.Flag, filepath.Dir(o.Path))
	case isAmong(o.Path, inputs):
		return config.Errorf("--%s %s would replace a file that Adit reads; name another", o.Flag, o.Path)
	case holdsData(o.Path) && report.KindOf(o.Path) != o.Kind:
		return config.Errorf("--%s %s would replace a file that is not %s; name another, or delete it first", o.Flag, o.Path, o.Kind)
	}
	return nil
}

// CheckLog refuses a log that would spoil a file of Adit's. Any other is added to, and loses nothing.
func CheckLog(c *config.Config) error {
	path := c.LogFile
	if isAmong(path, ownInputs(c)) || holdsData(path) && (report.KindOf(path) != "" || strings.EqualFold(filepath.Ext(path), ".toml")) {
		return config.Errorf("--log-file %s would spoil a file that is not a log; name another, such as adit.log", path)
	}
	return nil
}

// ownInputs are the files that any command may read.
func ownInputs(c *config.Config) []string {
	paths := []string{c.File, config.StatePath(config.TuningFile), config.StatePath(config.PoolsFile)}
	for _, pool := range c.AllPools() {
		paths = append(paths, pool.CookieFile)
	}
	return paths
}

func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func isAmong(path string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return sameFile(path, other) })
}

// sameFile sees through links and other spellings, also of a file that is not there yet.
func sameFile(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	return a != "" && b != "" && (same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b)))
}
