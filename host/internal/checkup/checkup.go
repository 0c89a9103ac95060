// Package checkup is `adit doctor`: it has package doctor examine the drivers (checkup.go), and for a report
// tests, tunes and measures the devices too (trial.go). Of the project it may import all but miner and lines.
package checkup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"adit/cl"
	"adit/host/internal/algo"
	"adit/host/internal/console"
	"adit/host/internal/doctor"
	"adit/host/internal/report"
	"adit/host/internal/search"
	"adit/host/internal/worker"
)

// listPatience is how long the drivers may take to list their devices.
const listPatience = 20 * time.Second

// A Checkup is what `doctor --report` adds to a benchmark file. All text that the miner does not choose
// itself is report.Public.
type Checkup struct {
	Findings  []report.Public `json:"findings"`
	Listings  []listing       `json:"listings"`
	SelfTests []*selfTest     `json:"self_tests"`
	Tunings   []tuning        `json:"tunings"`
	Log       []report.Public `json:"log"`

	screen *console.Console
	// mutex guards the log, and each self-test's build logs.
	mutex sync.Mutex
}

// A listing is what OpenCL lists: with every driver or, in an environment, with one.
type listing struct {
	Environment report.Public   `json:"environment,omitempty"`
	Devices     []cl.DeviceInfo `json:"devices"`
	Problems    report.Public   `json:"problems,omitempty"`
}

// Examine begins a checkup with the doctor's findings.
func Examine(ctx context.Context, screen *console.Console) (*Checkup, doctor.Report) {
	c := &Checkup{screen: screen}
	findings := doctor.Examine(doctor.OpenCL{Needs: unmetNeeds, List: func(env ...string) cl.Listing { return c.list(ctx, env) }})
	for line := range strings.Lines(findings.String()) {
		c.note(&c.Findings, strings.TrimSuffix(line, "\n"))
	}
	return c, findings
}

func (c *Checkup) list(ctx context.Context, env []string) cl.Listing {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	listed, err := worker.List(ctx, c.screen.Log, env...)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		listed.Problems = []string{fmt.Sprintf("it hangs: asked for its devices, it gave no answer in %v", listPatience)}
	default:
		listed.Problems = []string{fmt.Sprintf("it crashes: %v", err)}
	}
	c.Listings = append(c.Listings, listing{report.Public(strings.Join(env, " ")), listed.Devices, report.Public(strings.Join(listed.Problems, "; "))})
	return cl.Listing(listed)
}

// unmetNeeds lists the algorithms that do not fit a device even in their smallest layout.
func unmetNeeds(info *cl.DeviceInfo) (needs []doctor.Need) {
	for _, a := range algo.All() {
		_, err := a.Plan(info, nil, 0)
		if short, is := errors.AsType[*search.MemoryError](err); is {
			needs = append(needs, doctor.Need{Algorithm: a.Name, Bytes: short.Need, Main: a.Name == algo.Default})
		}
	}
	return needs
}

// Levels and Fire make a Checkup a hook of the log.
func (*Checkup) Levels() []logrus.Level { return logrus.AllLevels[:logrus.DebugLevel] }

// Fire keeps a line of the log.
func (c *Checkup) Fire(entry *logrus.Entry) error {
	c.note(&c.Log, fmt.Sprintf("%s %v: %s", entry.Time.Format(time.TimeOnly), entry.Level, entry.Message))
	return nil
}

func (c *Checkup) note(list *[]report.Public, text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	*list = append(*list, report.Public(text))
}
