package host

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/sensor"
	"adit/host/internal/worker"
)

var errWrong = &worker.Failure{Wrong: true, Text: "the self-test failed"}

func TestStarterFallsBackOnlyBeforeItsFirstWorker(t *testing.T) {
	gone := &worker.Failure{NoDevice: true}
	for _, c := range []struct {
		// Each launch has the next of the outcomes, and the starter is asked `starts` times.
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
		var settings []setting
		for _, variant := range []string{"a", "b", "c"} {
			settings = append(settings, setting{knobs: algo.Knobs{"variant": variant}, plan: &algo.Plan{}})
		}
		s := &starter{
			device: devicesOf(a770)[0], gate: newGate(), settings: settings, replan: func(uint64) ([]setting, error) { return settings, nil },
			launch: func(_ context.Context, setup worker.Setup, _ worker.Watch) (*worker.Process, error) {
				tried += setup.Knobs["variant"]
				return &worker.Process{}, c.outcomes[len(tried)-1]
			},
		}
		var err error
		for range c.starts {
			_, err = s.start(t.Context(), nil)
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
		"nothing is known":     {a380, sensor.Memory{}, 0, 5783 - 1024},
		"a small card":         {nvidia("GTX 1050", "", 2000), sensor.Memory{}, 0, 1500},
		"a large card":         {h100, sensor.Memory{}, 0, 76011},
		"no display":           {a380, sensor.Memory{Headless: true}, 0, 5421},
		"a game is running":    {a380, sensor.Memory{FreeBytes: 3000 * mib}, 0, 2744},
		"the user allows more": {a380, sensor.Memory{}, 5700, 5700},
		"but it is not free":   {a380, sensor.Memory{FreeBytes: 5000 * mib}, 5700, 4744},
		"the host's memory":    {uhd, sensor.Memory{FreeBytes: 400 * mib}, 0, 11250},
	} {
		h := &Host{config: &config.Config{MaxMemory: c.maxMemory * mib}}
		if got := h.memoryLimit(devicesOf(c.card)[0], c.says) / mib; got != c.want {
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
	h, a := newHost(t, config.Config{}), mustLookUp(t, "zhash")
	_, err := rank(devicesOf(a380)[0], a, nil, nil, 1)
	short, _ := errors.AsType[*algo.MemoryError](err)
	start := func(card *crowdedCard) (*starter, error) {
		_, starters := mustPlan(t, h, a, a380)
		card.info, starters[0].launch = &a380, card.launch
		_, err := starters[0].start(t.Context(), nil)
		return starters[0], err
	}

	card := &crowdedCard{free: short.Need}
	if _, err := start(card); err != nil || len(card.tried) < 2 {
		t.Fatalf("with room for the smallest: %v, after %v", err, card.tried)
	}
	for i, size := range card.tried[1:] {
		if size != short.Need && size > card.tried[i]-card.tried[i]/8 {
			t.Errorf("the layouts shrink as %v", card.tried)
		}
	}
	card = &crowdedCard{free: 1}
	if _, err := start(card); !errors.Is(err, worker.ErrNoMemory) || card.last() != short.Need {
		t.Errorf("with no room: %v, after %v", err, card.tried)
	}
	card = &crowdedCard{free: 1, tells: true}
	if _, err := start(card); err != nil || len(card.tried) != 2 || card.last() != short.Need {
		t.Errorf("with a driver that tells: %v, after %v", err, card.tried)
	}

	card = &crowdedCard{free: a380.MemoryBytes}
	s, _ := start(card)
	card.free = card.last() - 1
	if _, err := s.start(t.Context(), nil); err != nil || card.last() > card.free {
		t.Errorf("with less room at a restart: %v, after %v", err, card.tried)
	}
}

func TestTheSmallestLayoutMayTakeTheDesktopsRoom(t *testing.T) {
	h, a := newHost(t, config.Config{}), mustLookUp(t, "zhash")
	_, err := rank(devicesOf(a380)[0], a, nil, nil, 1)
	short, _ := errors.AsType[*algo.MemoryError](err)
	card := a380
	card.MemoryBytes = short.Need / 7 * 8
	if _, starters := mustPlan(t, h, a, card); starters[0].settings[0].plan.MemoryBytes != short.Need {
		t.Errorf("it takes %d bytes, and the smallest layout %d", starters[0].settings[0].plan.MemoryBytes, short.Need)
	}
}

func TestACardThatIsTooSmallIsNoMistakeOfTheUsers(t *testing.T) {
	h, a := newHost(t, config.Config{Entries: []config.Entry{{Knobs: algo.Knobs{"lanes": "subgroup"}}}}), mustLookUp(t, "zhash")
	small := nvidia("NVIDIA GeForce GT 710", "0000:09:00.0", 980)
	if _, starters := mustPlan(t, h, a, small, a770); len(starters) != 1 || starters[0].device.vendor != "intel" {
		t.Errorf("beside a large card: %v", starters)
	}
	if _, err := h.starters(&machine{chosen: devicesOf(small)}, a); !errors.As(err, new(*algo.MemoryError)) || !strings.Contains(err.Error(), "GT 710") {
		t.Errorf("alone: %v", err)
	}
	if _, err := h.starters(&machine{chosen: devicesOf(rtx, a770)}, a); !isMistake(err) {
		t.Errorf("with a knob that a card which fits cannot take: %v", err)
	}
}

func TestAMissingCardIsAMistakeOnlyIfNoDriverCanBeLate(t *testing.T) {
	const mines, fails, mistake = "mines", "fails", "mistake"
	for _, c := range []struct {
		listed          []cl.DeviceInfo
		problems        []string
		patterns        string
		command, mining string
	}{
		{nil, nil, "0", fails, fails},
		{[]cl.DeviceInfo{pocl}, nil, "nvidia", fails, fails},
		{[]cl.DeviceInfo{pocl}, nil, "0 1", fails, fails},
		{[]cl.DeviceInfo{uhd}, nil, "nvidia", fails, fails},
		{[]cl.DeviceInfo{a770}, []string{"it crashed"}, "nvidia", fails, fails},
		{[]cl.DeviceInfo{a770}, nil, "nvidia", mistake, mistake},
		{[]cl.DeviceInfo{a770}, nil, "03:00.0 0a:00.0", mistake, mines},
		{[]cl.DeviceInfo{a770}, []string{"it crashed"}, "intel nvidia", fails, mines},
	} {
		var got []string
		for _, unattended := range []bool{false, true} {
			switch err := new(machine).choose(&worker.Listing{Devices: c.listed, Problems: c.problems}, strings.Fields(c.patterns), unattended); {
			case err == nil:
				got = append(got, mines)
			case isMistake(err):
				got = append(got, mistake)
			default:
				got = append(got, fails)
			}
		}
		if !slices.Equal(got, []string{c.command, c.mining}) {
			t.Errorf("-d %q among %v, with the problems %q: %v", c.patterns, devicesOf(c.listed...), c.problems, got)
		}
	}
}
