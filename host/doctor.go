package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/host/internal/doctor"
	"adit/host/internal/report"
	"adit/host/internal/worker"
)

// doctorPatience is how long the drivers may take to list their devices.
const doctorPatience = 20 * time.Second

// Doctor writes why a card is missing or slow, and fails if it finds a fault. Unless reportPath is empty,
// it goes on to try the devices, and writes all that it has seen to that file.
func (h *Host) Doctor(ctx context.Context, reportPath string) error {
	if err := h.checkOutputs(nil, output{"report", reportPath, report.Checkup}); err != nil {
		return err
	}
	c := &checkup{}
	findings := doctor.Examine(doctor.OpenCL{Needs: unmetNeeds, List: func(env ...string) doctor.Listing {
		listing := listForDoctor(ctx, env)
		c.Listings = append(c.Listings, driverListing{report.Public(strings.Join(env, " ")), listing.Devices, report.Public(strings.Join(listing.Problems, "; "))})
		return listing
	}})
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := fmt.Fprint(h.out, findings)
	switch faults := findings.Faults(); {
	case faults > 0:
		err = errors.Join(err, fmt.Errorf("the doctor found %s", english.Plural(faults, "fault", "")))
	case err == nil && reportPath == "":
		_, err = fmt.Fprintln(h.out, "No fault found. `adit selftest` tries the kernels on each device.")
	}
	if reportPath == "" {
		return err
	}
	for line := range strings.Lines(findings.String()) {
		c.note(&c.Findings, strings.TrimSuffix(line, "\n"))
	}
	return errors.Join(err, h.writeCheckup(ctx, c, reportPath))
}

func listForDoctor(ctx context.Context, env []string) doctor.Listing {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	listing, err := worker.List(ctx, env...)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		listing.Problems = []string{fmt.Sprintf("it hangs: asked for its devices, it gave no answer in %v", doctorPatience)}
	default:
		listing.Problems = []string{fmt.Sprintf("it crashes: %v", err)}
	}
	return doctor.Listing(listing)
}

// unmetNeeds lists the algorithms that do not fit a device even in their smallest layout.
func unmetNeeds(info *cl.DeviceInfo) (needs []doctor.Need) {
	for _, a := range algo.All() {
		_, err := a.Plan(info, nil, 0)
		if short, is := errors.AsType[*algo.MemoryError](err); is {
			needs = append(needs, doctor.Need{Algorithm: a.Name, Bytes: short.Need, Main: a.Name == defaultAlgorithm})
		}
	}
	return needs
}
