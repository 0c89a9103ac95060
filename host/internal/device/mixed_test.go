package device

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/search"
	"adit/host/internal/worker"
	"adit/internal/testenv"
)

// faults are what may become of a card's every start.
var faults = map[string]func(context.Context) error{
	"crashes":          func(context.Context) error { return worker.ErrDied },
	"is wrong":         func(context.Context) error { return errWrong },
	"has dropped away": func(context.Context) error { return &worker.Failure{NoDevice: true} },
	"hangs":            func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
}

func TestNoCardOfAMixedRigStopsItsNeighbours(t *testing.T) {
	var every []cl.DeviceInfo
	for _, card := range testenv.Cards(t) {
		every = append(every, card.DeviceInfo)
	}
	rigOf := func(labels ...string) (rig []cl.DeviceInfo) {
		for i, label := range labels {
			info := *testenv.CardNamed(t, label)
			info.PCI = fmt.Sprintf("0000:%02x:00.0", i+1)
			rig = append(rig, info)
		}
		return rig
	}
	tiny := rigOf("GTX 1060", "A380", "RX 6800")
	tiny[0].MemoryBytes, tiny[0].MaxBufferBytes = 1<<30, 256<<20
	for name, c := range map[string]struct {
		rig []cl.DeviceInfo
		// mining is how many cards must have a plan of each algorithm.
		mining int
	}{
		"an Arc without Resizable BAR beside its twin":   {rigOf("no Resizable BAR", "A770 16 GB", "B580"), 2},
		"small cards of three vendors":                   {rigOf("GTX 1060", "RX 580 4 GB", "A380"), 3},
		"identical cards":                                {rigOf("A380", "A380", "A380"), 3},
		"a card whose largest buffer is 256 MiB":         {tiny, 2},
		"Ryzen graphics under Rusticl, beside two cards": {rigOf("890M (integrated), Linux, Rusticl", "RX 7900", "RTX 3060"), 2},
		"a driver that can build nothing":                {rigOf("Clover", "A380"), 1},
		// Two are integrated, two may have too little memory, and Clover's is taken for a card that ROCm lists.
		"every card": {every, len(every) - 4},
	} {
		for _, algorithm := range []string{"144,5", "192,7", "myr-gr"} {
			t.Run(name+", "+algorithm, func(t *testing.T) {
				a, m := mustLookUp(t, algorithm), machineOf(config.Config{})
				m.Unattended = true
				if err := m.choose(&worker.Listing{Devices: c.rig}, nil); err != nil {
					t.Fatal(err)
				}
				factories, err := m.Plan(a)
				if err != nil || len(factories) < c.mining {
					t.Fatalf("%d of %v would mine: %v", len(factories), m.Chosen, err)
				}
				for _, d := range m.Chosen {
					checkPlanOrReason(t, m, a, d, factories)
				}
				for fault, outcome := range faults {
					synctest.Test(t, func(t *testing.T) { checkNeighboursStart(t, factories, fault, outcome) })
				}
			})
		}
	}
}

func checkPlanOrReason(t *testing.T, m *Machine, a *search.Algorithm, d *Device, factories Factories) {
	at := slices.IndexFunc(factories, func(f *Factory) bool { return f.Device == d })
	if d.Kind != discrete {
		t.Errorf("%v is chosen beside a card", d)
	}
	if at < 0 {
		if _, err := m.Resolve(d, a); err == nil || !strings.Contains(err.Error(), d.String()+": ") || config.IsMistake(err) {
			t.Errorf("%v is left out for the reason %v", d, err)
		}
		return
	}
	for _, s := range factories[at].Settings {
		if s.Plan.MemoryBytes > s.Key().MemoryLimit || s.Key().MemoryLimit > d.Info.MemoryBytes/16*15 {
			t.Errorf("%v would take %d bytes, within a limit of %d", d, s.Plan.MemoryBytes, s.Key().MemoryLimit)
		}
	}
}

// checkNeighboursStart gives the first card a fault. It is also the one that compiles for its twins.
func checkNeighboursStart(t *testing.T, planned Factories, fault string, outcome func(context.Context) error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	gates := map[*compileGate]*compileGate{}
	var starting sync.WaitGroup
	for i, p := range planned {
		if gates[p.gate] == nil {
			gates[p.gate] = newCompileGate()
		}
		s := &Factory{Device: p.Device, Algorithm: p.Algorithm, Log: p.Log, Settings: p.Settings, machine: p.machine, gate: gates[p.gate]}
		s.Launch = func(ctx context.Context, _ worker.Setup, _ worker.Watch) (*worker.Process, error) {
			if i == 0 {
				return nil, outcome(ctx)
			}
			return &worker.Process{}, ctx.Err()
		}
		starting.Go(func() {
			if _, err := s.Start(ctx, nil); (err == nil) != (i > 0) {
				t.Errorf("while %v %s, %v starts with %v", planned[0].Device, fault, s.Device, err)
			}
		})
		synctest.Wait()
	}
	starting.Wait()
}
