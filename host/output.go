package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"adit/host/config"
	"adit/host/internal/report"
)

// An output is a file that a command writes, unless its path is empty.
type output struct {
	flag, path string
	kind       report.Kind
}

// checkOutputs refuses, before any time is spent, a file that cannot be written or whose writing would
// destroy something: an input, another output, or a file of another kind.
func (h *Host) checkOutputs(inputs []string, outputs ...output) error {
	earlier := []output{{flag: "log-file", path: h.config.LogFile}}
	for _, o := range outputs {
		if o.path == "" {
			continue
		}
		if at := slices.IndexFunc(earlier, func(other output) bool { return sameFile(other.path, o.path) }); at >= 0 {
			return config.Errorf("--%s and --%s both name %s; give each a file of its own", earlier[at].flag, o.flag, o.path)
		}
		if err := o.check(append(ownInputs(h.config), inputs...)); err != nil {
			return err
		}
		earlier = append(earlier, o)
	}
	return nil
}

func (o output) check(inputs []string) error {
	old, err := os.Stat(o.path)
	folder, folderErr := os.Stat(filepath.Dir(o.path))
	switch {
	case strings.HasPrefix(o.path, "-"):
		return config.Errorf("--%s needs a file's name, and %s is none", o.flag, o.path)
	case err == nil && old.IsDir():
		return config.Errorf("--%s: %s is a folder; name a file", o.flag, o.path)
	case folderErr != nil || !folder.IsDir():
		return config.Errorf("--%s: there is no folder %s; make it first", o.flag, filepath.Dir(o.path))
	case isAmong(o.path, inputs):
		return config.Errorf("--%s %s would replace a file that Adit reads; name another", o.flag, o.path)
	case holdsData(o.path) && report.KindOf(o.path) != o.kind:
		return config.Errorf("--%s %s would replace a file that is not %s; name another, or delete it first", o.flag, o.path, o.kind)
	}
	return nil
}

// checkLogFile refuses a log that would spoil a file of Adit's. Any other is added to, and loses nothing.
func checkLogFile(c *config.Config) error {
	path := c.LogFile
	if isAmong(path, ownInputs(c)) || holdsData(path) && (report.KindOf(path) != "" || strings.EqualFold(filepath.Ext(path), ".toml")) {
		return config.Errorf("--log-file %s would spoil a file that is not a log; name another, such as adit.log", path)
	}
	return nil
}

// ownInputs are the files that any command may read.
func ownInputs(c *config.Config) []string {
	paths := []string{c.File, statePath(tuningFile), statePath("pools.json")}
	for _, pool := range c.Pools {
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
