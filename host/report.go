package host

import (
	"errors"
	"io/fs"
	"os"

	"adit/host/config"
	"adit/host/internal/output"
	"adit/host/internal/report"
)

// Report sets benchmark files side by side: in a table and, unless htmlPath is empty, on a page.
func (h *Host) Report(paths []string, htmlPath string) error {
	if err := output.Check(h.config, paths, output.File{Flag: "html", Path: htmlPath, Kind: report.Page}); err != nil {
		return err
	}
	for _, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return config.Errorf("there is no file %s; `adit bench --json FILE` writes one", path)
		}
	}
	comparison, err := report.Compare(paths)
	if err != nil {
		return err
	}
	if err := comparison.WriteTable(h.out); err != nil || htmlPath == "" {
		return err
	}
	if err := comparison.WriteHTML(htmlPath); err != nil {
		return err
	}
	h.log.Infof("wrote %s", htmlPath)
	return nil
}
