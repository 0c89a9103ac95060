package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"adit/host/internal/checkup"
	"adit/host/internal/output"
	"adit/host/internal/report"
)

// Doctor writes why a card is missing or slow, and fails if it finds a fault. Unless reportPath is empty,
// it goes on to try the devices, and writes all that it has seen to that file.
func (h *Host) Doctor(ctx context.Context, reportPath string) error {
	if err := output.Check(h.config, nil, output.File{Flag: "report", Path: reportPath, Kind: report.Checkup}); err != nil {
		return err
	}
	c, findings := checkup.Examine(ctx, h.screen)
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := fmt.Fprint(h.out, findings)
	if faults := findings.Faults(); faults > 0 {
		err = errors.Join(err, fmt.Errorf("the doctor found %s", english.Plural(faults, "fault", "")))
	}
	if reportPath != "" {
		return errors.Join(err, c.Report(ctx, h.config, Version, reportPath))
	}
	if err == nil {
		_, err = fmt.Fprintln(h.out, "No fault found. `adit selftest` checks that each device computes correctly.")
	}
	return err
}
