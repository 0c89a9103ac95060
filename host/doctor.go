package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/host/internal/doctor"
	"adit/host/internal/worker"
)

// doctorPatience is how long the drivers may take to list their devices.
const doctorPatience = 20 * time.Second

// Doctor writes why a card is missing or slow, and fails if it finds a fault.
func (h *Host) Doctor(ctx context.Context) error {
	report := doctor.Examine(doctor.OpenCL{
		List:  func(env ...string) doctor.Listing { return listForDoctor(ctx, env) },
		Needs: unmetNeeds,
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, err := fmt.Fprint(h.out, report); err != nil {
		return err
	}
	if faults := report.Faults(); faults > 0 {
		return fmt.Errorf("the doctor found %s", english.Plural(faults, "fault", ""))
	}
	_, err := fmt.Fprintln(h.out, "No fault found. `adit selftest` tries the kernels on each device.")
	return err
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
