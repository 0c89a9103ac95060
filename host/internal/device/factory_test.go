package device

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/knobs"
	"adit/host/internal/search"
	"adit/host/internal/sensor"
	"adit/host/internal/worker"
	"adit/internal/testenv"
)

func mustLookUp(t *testing.T, name string) *search.Algorithm {
	t.Helper()
	a, err := algo.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// machineOf has chosen all of some devices.
func machineOf(c config.Config, infos ...cl.DeviceInfo) *Machine {
	log, _ := logtest.NewNullLogger()
	return &Machine{Config: &c, Log: log, Chosen: devicesOf(infos...)}
}

func mustPlan(t *testing.T, c config.Config, a *search.Algorithm, infos ...cl.DeviceInfo) Factories {
	t.Helper()
	factories, err := machineOf(c, infos...).Plan(a)
	if err != nil {
		t.Fatal(err)
	}
	return factories
}

// leastMemory is that of 144,5's smallest layout on an A380.
func leastMemory(t *testing.T) uint64 {
	t.Helper()
	_, err := machineOf(config.Config{MaxMemory: 1}, testenv.A380).Plan(mustLookUp(t, "zhash"))
	short, _ := errors.AsType[*search.MemoryError](err)
	return short.Need
}

var errWrong = &worker.Failure{Wrong: true, Text: "the self-test failed"}

func TestAFactoryFallsBackOnlyBeforeItsFirstWorker(t *testing.T) {
	gone := &worker.Failure{NoDevice: true}
	for _, c := range []struct {
		// Each launch has the next of the outcomes, and the factory is asked `starts` times.
		outcomes []error
		starts   int
		tried    string
		last     error
	}{
		{[]error{errWrong, nil}, 1, "ab", nil},
		{[]error{errWrong, worker.ErrFroze, errWrong}, 1, "abc", errWrong},
		{[]error{worker.ErrDied, nil}, 1, "aa", nil},
		{[]error{worker.ErrDied, worker.ErrDied, nil}, 1, "aab", nil},
		{[]error{errWrong, nil, errWrong, nil}, 3, "abbb", nil},
		// A fault that passes leaves the card on its best setting.
		{[]error{errWrong, errWrong, errWrong, nil}, 2, "abca", nil},
		{[]error{gone, nil}, 2, "aa", nil},
	} {
		var tried string
		// The user's knobs leave three settings: the two lanes, and the last resort.
		s := mustPlan(t, config.Config{Variant: "table"}, mustLookUp(t, "groestl"), testenv.A770)[0]
		settings := s.Settings
		s.Launch = func(_ context.Context, setup worker.Setup, _ worker.Watch) (*worker.Process, error) {
			tried += string("abc"[slices.IndexFunc(settings, func(s knobs.Setting) bool { return maps.Equal(s.Knobs, setup.Knobs) })])
			return &worker.Process{}, c.outcomes[len(tried)-1]
		}
		var err error
		for range c.starts {
			_, err = s.Start(t.Context(), nil)
		}
		if tried != c.tried || !errors.Is(err, c.last) {
			t.Errorf("with %v it tried %q and gave %v", c.outcomes, tried, err)
		}
	}
}

func TestRoomIsLeftForADesktopAndForWhatIsInUse(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		card            cl.DeviceInfo
		says            sensor.Memory
		maxMemory, want uint64
	}{
		"nothing is known":     {testenv.A380, sensor.Memory{}, 0, 5783 - 1024},
		"a small card":         {testenv.GeForce("GTX 1050", "", 2000), sensor.Memory{}, 0, 1500},
		"a large card":         {testenv.H100, sensor.Memory{}, 0, 76011},
		"no display":           {testenv.A380, sensor.Memory{Headless: true}, 0, 5421},
		"a game is running":    {testenv.A380, sensor.Memory{FreeBytes: 3000 * mib}, 0, 2744},
		"the user allows more": {testenv.A380, sensor.Memory{}, 5700, 5700},
		"but it is not free":   {testenv.A380, sensor.Memory{FreeBytes: 5000 * mib}, 5700, 4744},
		"the host's memory":    {testenv.UHD770, sensor.Memory{FreeBytes: 400 * mib}, 0, 11250},
	} {
		m := machineOf(config.Config{MaxMemory: c.maxMemory * mib}, c.card)
		if got := m.memoryLimit(m.Chosen[0], c.says) / mib; got != c.want {
			t.Errorf("%s: the limit is %d MiB", name, got)
		}
	}
}

// A crowdedCard launches the plans that fit what is free on it, and keeps the size of each that was tried.
type crowdedCard struct {
	info *cl.DeviceInfo
	free uint64
	// tells is true of a driver that says what is free, and makes room if it must.
	tells bool
	tried []uint64
}

func (c *crowdedCard) launch(_ context.Context, setup worker.Setup, _ worker.Watch) (*worker.Process, error) {
	a, _ := algo.Lookup(setup.Algorithm)
	plan, err := a.Plan(c.info, setup.Knobs, setup.MaxMemory)
	if err != nil {
		return nil, err
	}
	switch c.tried = append(c.tried, plan.MemoryBytes); {
	case plan.MemoryBytes <= c.free, c.tells && setup.Overcommit:
		return &worker.Process{}, nil
	case c.tells:
		return nil, &worker.Failure{NoMemory: true, FreeBytes: c.free}
	}
	return nil, &worker.Failure{NoMemory: true}
}

func (c *crowdedCard) last() uint64 { return c.tried[len(c.tried)-1] }

func TestAFailedAllocationLeadsDownToTheSmallestLayout(t *testing.T) {
	a, least := mustLookUp(t, "zhash"), leastMemory(t)
	start := func(card *crowdedCard) (*Factory, error) {
		f := mustPlan(t, config.Config{}, a, testenv.A380)[0]
		card.info, f.Launch = f.Info, card.launch
		_, err := f.Start(t.Context(), nil)
		return f, err
	}

	card := &crowdedCard{free: least}
	if _, err := start(card); err != nil || len(card.tried) < 2 {
		t.Fatalf("with room for the smallest: %v, after %v", err, card.tried)
	}
	for i, size := range card.tried[1:] {
		if size != least && size > card.tried[i]-card.tried[i]/8 {
			t.Errorf("the layouts shrink as %v", card.tried)
		}
	}
	card = &crowdedCard{free: 1}
	if _, err := start(card); !errors.Is(err, worker.ErrNoMemory) || card.last() != least {
		t.Errorf("with no room: %v, after %v", err, card.tried)
	}
	card = &crowdedCard{free: 1, tells: true}
	if _, err := start(card); err != nil || len(card.tried) != 2 || card.last() != least {
		t.Errorf("with a driver that tells: %v, after %v", err, card.tried)
	}

	card = &crowdedCard{free: testenv.A380.MemoryBytes}
	s, _ := start(card)
	card.free = card.last() - 1
	if _, err := s.Start(t.Context(), nil); err != nil || card.last() > card.free {
		t.Errorf("with less room at a restart: %v, after %v", err, card.tried)
	}
}

func TestTheSmallestLayoutMayTakeTheDesktopsRoom(t *testing.T) {
	a, least := mustLookUp(t, "zhash"), leastMemory(t)
	card := testenv.A380
	card.MemoryBytes = least / 7 * 8
	if got := mustPlan(t, config.Config{}, a, card)[0].Settings[0].Plan.MemoryBytes; got != least {
		t.Errorf("it takes %d bytes, and the smallest layout %d", got, least)
	}
}

func TestACardThatIsTooSmallIsNoMistakeOfTheUsers(t *testing.T) {
	c, a := config.Config{Entries: []config.Entry{{Sourced: search.Knobs{"lanes": "subgroup"}.From("rig.toml")}}}, mustLookUp(t, "zhash")
	small := testenv.GeForce("NVIDIA GeForce GT 710", "0000:09:00.0", 980)
	if factories := mustPlan(t, c, a, small, testenv.A770); len(factories) != 1 || factories[0].Vendor != "intel" {
		t.Errorf("beside a large card: %v", factories)
	}
	if _, err := machineOf(c, small).Plan(a); !errors.As(err, new(*search.MemoryError)) || !strings.Contains(err.Error(), "GT 710") {
		t.Errorf("alone: %v", err)
	}
	if _, err := machineOf(c, testenv.RTX3060, testenv.A770).Plan(a); !config.IsMistake(err) {
		t.Errorf("with a knob that a card which fits cannot take: %v", err)
	}
}

func TestOutOfResourcesBlamesTheKernelsBeforeTheMemory(t *testing.T) {
	a := mustLookUp(t, "zhash")
	first := mustPlan(t, config.Config{}, a, testenv.A770)[0].Settings
	for name, c := range map[string]struct {
		fails  func(attempt int) bool
		chosen func(knobs.Setting) bool
	}{
		"one variant is faulty": {
			func(attempt int) bool { return attempt == 0 },
			func(s knobs.Setting) bool { return maps.Equal(s.Knobs, first[1].Knobs) },
		},
		"the memory is short": {
			func(attempt int) bool { return attempt < len(first) },
			func(s knobs.Setting) bool { return s.Plan.MemoryBytes < first[0].Plan.MemoryBytes },
		},
	} {
		f, attempt := mustPlan(t, config.Config{}, a, testenv.A770)[0], -1
		f.Launch = func(context.Context, worker.Setup, worker.Watch) (*worker.Process, error) {
			if attempt++; c.fails(attempt) {
				return nil, &worker.Failure{NoResources: true}
			}
			return &worker.Process{}, nil
		}
		if _, err := f.Start(t.Context(), nil); err != nil || !c.chosen(f.Settings[0]) {
			t.Errorf("%s: %v, with %v", name, err, f.Settings[0].Knobs)
		}
	}
}
