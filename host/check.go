package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/report"
)

// A review is what `config check` has to say of a valid file.
type review struct {
	// knobs are those that would mine, missing what keeps the file from mining by itself, and unused
	// what has no effect. Each item is a line.
	knobs, missing, unused []string
}

// CheckConfig goes on from where loading the file stopped: it checks the pools' settings and, where
// this machine has devices, the knobs against their limits. It connects to nothing.
func (h *Host) CheckConfig(ctx context.Context, path string) error {
	if len(h.config.Pools) > 0 {
		a, err := h.algorithm(defaultAlgorithm)
		if err != nil {
			return config.Errorf("%s: %w", path, err)
		}
		if _, err := h.source(a, h.config.Pools); err != nil {
			return err
		}
	}
	r := h.reviewOptions()
	switch m, err := h.openMachine(ctx); {
	case errors.Is(err, errNoDevice):
		logrus.Warnf("the knobs were not checked against a device: %v", err)
	case err != nil:
		return err
	default:
		defer m.close()
		if err := h.reviewDevices(r, m); err != nil {
			return err
		}
	}
	_, err := fmt.Fprint(h.out, r.text(path))
	return err
}

func (h *Host) reviewOptions() *review {
	c, r := h.config, &review{}
	note := func(list *[]string, holds bool, text string) {
		if holds {
			*list = append(*list, text)
		}
	}
	isExample := func(p config.Pool) bool {
		return strings.Contains(p.URL, ".example:") || strings.HasPrefix(p.User, exampleWallet)
	}
	note(&r.missing, c.Algorithm == nil && !c.Demo, "an algorithm: set algo or coin, or give -a or --coin")
	note(&r.missing, len(c.Pools) == 0 && !c.Demo, "a pool: add a [[pool]], or give -o and -u")
	note(&r.missing, slices.ContainsFunc(c.Pools, isExample), "your own pool and wallet, in place of the example's")
	note(&r.unused, c.Demo && len(c.Pools) > 0, "every pool, since demo is set; the demo earns nothing")
	if a := c.Algorithm; a != nil {
		note(&r.unused, a.Verify == nil && c.FixedPersonal[0] != 0, "pers, since "+a.Name+" has no personalization")
		note(&r.unused, a.Verify != nil && len(c.Intensity) > 0, "intensity, since one nonce of "+a.Name+" fills a card")
	}
	return r
}

func (h *Host) reviewDevices(r *review, m *machine) error {
	for _, d := range m.chosen {
		if err := h.checkOtherAlgorithms(m, d); err != nil {
			return err
		}
		a := h.config.Algorithm
		if a == nil {
			continue
		}
		switch settings, err := h.settings(m, d, a); {
		case isMistake(err):
			return err
		case err != nil:
			r.unused = append(r.unused, err.Error())
		default:
			r.knobs = append(r.knobs, fmt.Sprintf("%s on %v: %v", a.Name, d, report.Knobs(settings[0].plan.Knobs)))
			r.unused = append(r.unused, h.idleKnobs(m, d, a, settings[0])...)
		}
	}
	if h.config.Algorithm != nil && len(r.knobs) == 0 {
		r.missing = append(r.missing, "a device that can mine "+h.config.Algorithm.Name)
	}
	r.unused = append(r.unused, h.idleEntries(m)...)
	return nil
}

// checkOtherAlgorithms looks at the knobs that wait for a -a on the command line.
func (h *Host) checkOtherAlgorithms(m *machine, d *device) error {
	refusals := map[*algo.Algorithm]error{}
	for _, a := range algo.All() {
		if _, err := h.settings(m, d, a); isMistake(err) {
			refusals[a] = err
		}
	}
	for _, entry := range h.config.Entries {
		if err := refusals[entry.Algorithm]; err != nil {
			return err
		}
	}
	if h.config.Algorithm != nil || len(refusals) < len(algo.All()) {
		return nil
	}
	// The refusal to show is that of an algorithm which has the knobs, and so reached the device's limits.
	for _, a := range algo.All() {
		if bad, is := errors.AsType[*algo.KnobError](refusals[a]); is && a.CheckKnob(bad.Key, bad.Value) == nil {
			return refusals[a]
		}
	}
	return refusals[algo.All()[0]]
}

func (r *review) text(path string) string {
	var text strings.Builder
	for _, line := range r.knobs {
		fmt.Fprintln(&text, line)
	}
	lists := map[string][]string{"missing": r.missing, "unused": r.unused}
	for _, label := range slices.Sorted(maps.Keys(lists)) {
		for _, line := range lists[label] {
			fmt.Fprintf(&text, "%s: %s\n", label, line)
		}
	}
	switch {
	case len(r.missing) > 0:
		fmt.Fprintf(&text, "%s is valid, but cannot mine by itself\n", path)
	case len(r.unused) > 0:
		fmt.Fprintf(&text, "%s is valid, but a part of it has no effect\n", path)
	default:
		fmt.Fprintf(&text, "%s is ok\n", path)
	}
	return text.String()
}
