package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/device"
	"adit/host/internal/miner"
	"adit/host/internal/work"
)

// A review is what `config check` has to say of a valid file, a line for each item: the knobs that would
// mine, what keeps the file from mining by itself, and what has no effect.
type review struct{ knobs, missing, unused []string }

// CheckConfig goes on from where loading the file stopped: it checks the pools' settings and, where
// this machine has devices, the knobs against their limits. It connects to nothing.
func (h *Host) CheckConfig(ctx context.Context, path string) error {
	if len(h.config.Pools) > 0 {
		a, err := h.config.OneAlgorithm(algo.Default)
		if err != nil {
			return config.Errorf("%s: %w", path, err)
		}
		if err := (&miner.Miner{Config: h.config, Screen: h.screen}).CheckPools(a); err != nil {
			return err
		}
	}
	r, m := reviewOptions(h.config), h.machine(h.savedTuning())
	switch err := m.Open(ctx); {
	case errors.Is(err, device.ErrNoDevice):
		h.log.Warnf("the knobs were not checked against a device: %v", err)
	case err != nil:
		return err
	default:
		defer m.Close()
		if err := r.addDevices(m); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(h.out, r.text(path))
	return err
}

func reviewOptions(c *config.Config) (r review) {
	note := func(list *[]string, holds bool, text string) {
		if holds {
			*list = append(*list, text)
		}
	}
	note(&r.missing, c.Algorithm == nil && !c.Demo, "an algorithm: set algo or coin, or give -a or --coin")
	note(&r.missing, len(c.Pools) == 0 && !c.Demo, "a pool: add a [[pool]], or give -o and -u")
	note(&r.missing, slices.ContainsFunc(c.Pools, config.Pool.IsExample), "your own pool and wallet, in place of the example's")
	note(&r.unused, c.Demo && len(c.Pools) > 0, "every pool, since demo is set; the demo earns nothing")
	if a := c.Algorithm; a != nil {
		note(&r.unused, a.Protocol.Personal == work.Personal{} && c.FixedPersonal[0] != 0, "pers, since "+a.Name+" has no personalization")
		note(&r.unused, !a.TakesIntensity && len(c.Intensity) > 0, "intensity, since one nonce of "+a.Name+" fills a card")
	}
	return r
}

func (r *review) addDevices(m *device.Machine) error {
	a := m.Config.Algorithm
	for _, d := range m.Chosen {
		if err := m.CheckKnobs(d); err != nil {
			return err
		} else if a == nil {
			continue
		}
		if settings, err := m.Resolve(d, a); err != nil {
			r.unused = append(r.unused, err.Error())
		} else {
			r.knobs, r.unused = append(r.knobs, fmt.Sprintf("%s on %v: %s", a.Name, d, settings[0].Explain())), append(r.unused, settings[0].Idle()...)
		}
	}
	if a != nil && len(r.knobs) == 0 {
		r.missing = append(r.missing, "a device that can mine "+a.Name)
	}
	r.unused = append(r.unused, m.IdleEntries()...)
	return nil
}

func (r *review) text(path string) string {
	lines, verdict := r.knobs, "ok"
	for _, item := range r.missing {
		lines = append(lines, "missing: "+item)
	}
	for _, item := range r.unused {
		lines, verdict = append(lines, "unused: "+item), "valid, but a part of it has no effect"
	}
	if len(r.missing) > 0 {
		verdict = "valid, but cannot mine by itself"
	}
	return strings.Join(append(lines, path+" is "+verdict), "\n")
}
