package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"adit/host/config"
	"adit/host/internal/device"
	"adit/host/internal/miner"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A review is what `config check` has to say of a valid file, a line for each item: the knobs that would
// mine, what keeps the file from mining by itself, and what has no effect.
type review struct{ knobs, missing, unused []string }

// CheckConfig goes on from where loading the file stopped: it checks the pools' settings and, where
// this machine has devices, the knobs against their limits. It connects to nothing.
func (h *Host) CheckConfig(ctx context.Context, path string) error {
	if h.config.All && len(h.config.Pools) > 0 {
		return config.Errorf("%s: a rig mines one algorithm, not all; `adit algos` lists them", path)
	}
	if err := (&miner.Miner{Config: h.config, Screen: h.screen}).CheckPools(); err != nil {
		return err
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
	for _, g := range c.Groups() {
		unnamed := slices.ContainsFunc(g.Coins(), func(coin config.Coin) bool { return coin.Algorithm == nil })
		if g.Place == "" {
			note(&r.missing, unnamed && !c.Demo, "an algorithm: set algo or coin, or give -a or --coin")
			note(&r.missing, len(g.Pools) == 0 && !c.Demo, "a pool: add a [[pool]], or give -o and -u")
		} else {
			note(&r.missing, unnamed && !c.Demo, fmt.Sprintf("an algorithm for %v: set its algo or coin", &g))
			note(&r.missing, len(g.Pools) == 0 && !c.Demo, fmt.Sprintf("a pool for %v: add a [[group.pool]] beneath it", &g))
		}
	}
	note(&r.missing, slices.ContainsFunc(c.AllPools(), config.Pool.IsExample), "your own pool or wallet, in place of the example's")
	note(&r.unused, c.Demo && len(c.AllPools()) > 0, "every pool, since demo is set; the demo earns nothing")
	for _, g := range c.Groups() {
		for _, coin := range slices.Compact(g.Coins()) {
			if a := coin.Algorithm; a != nil {
				note(&r.unused, a.Protocol.Personal == work.Personal{} && coin.FixedPersonal[0] != 0, "pers, since "+a.Name+" has no personalization")
			}
		}
	}
	if mined := config.Algorithms(c.Groups()...); mined != nil && len(c.Intensity) > 0 {
		taken := slices.ContainsFunc(mined, func(a *search.Algorithm) bool { return a.TakesIntensity })
		note(&r.unused, !taken, "intensity, since one nonce of "+mined[0].Name+" fills a card")
	}
	return r
}

func (r *review) addDevices(m *device.Machine) error {
	for _, g := range m.Groups {
		mined := config.Algorithms(g.Group)
		for _, d := range g.Chosen {
			if err := m.CheckKnobs(d, mined); err != nil {
				return err
			}
		}
		if g.Place != "" || len(m.Groups) > 1 {
			r.knobs = append(r.knobs, fmt.Sprintf("%v, with %s:", &g.Group, english.Plural(len(g.Pools), "pool", "")))
		}
		for _, a := range mined {
			r.addKnobs(m, m.Enabled(g, a), a)
		}
	}
	r.unused = append(r.unused, m.Unused()...)
	return nil
}

func (r *review) addKnobs(m *device.Machine, devices []*device.Device, a *search.Algorithm) {
	before := len(r.knobs)
	for _, d := range devices {
		if settings, err := m.Resolve(d, a); err != nil {
			r.unused = append(r.unused, err.Error())
		} else {
			r.knobs, r.unused = append(r.knobs, fmt.Sprintf("%s on %v: %s", a.Name, d, settings[0].Explain())), append(r.unused, settings[0].Idle()...)
		}
	}
	if len(r.knobs) == before {
		r.missing = append(r.missing, "a device that can mine "+a.Name)
	}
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
