package miner

import (
	"cmp"
	"fmt"
	"slices"

	"adit/host/config"
	"adit/host/internal/algo"
	"adit/host/internal/demopool"
	"adit/host/internal/device"
	"adit/host/internal/failover"
	"adit/host/internal/rig"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A layout is what a config makes of this machine. Making one changes nothing.
type layout struct {
	machine  *device.Machine
	groups   []*group
	warnings []string
}

// A group has only the cards that can mine for one of its pools, and the pools that one of its cards can mine for.
type group struct {
	device.Group
	cards   []rig.Card
	sources []*source
	// list passes from one layout to the next, and so does each source that is still wanted.
	list *failover.List
}

// arrange makes a machine's layout. What cannot be mined is left out with a warning, unless that leaves nothing.
func (s *session) arrange(m *device.Machine) (*layout, error) {
	next := &layout{machine: m}
	var firstUnfit error
	for _, dealt := range m.Groups {
		g, recipes := &group{Group: dealt}, recipesOf(m, dealt)
		unfit, err := s.cards.fit(m, g, recipes)
		if err != nil {
			return nil, err
		}
		for _, err := range unfit {
			firstUnfit, next.warnings = cmp.Or(firstUnfit, err), append(next.warnings, fmt.Sprintf("%v; it is left out", err))
		}
		recipes = slices.DeleteFunc(recipes, func(r recipe) bool {
			a := r.pool.Coin.Algorithm
			unable := !slices.ContainsFunc(g.cards, func(card rig.Card) bool { return card.Settings[a] != "" })
			if unable {
				next.warnings = append(next.warnings, fmt.Sprintf("no card of %v can mine %s, so its pool for that is not used", &g.Group.Group, a.Name))
			}
			return unable
		})
		if len(recipes) == 0 {
			continue
		}
		if err := s.connect(g, recipes); err != nil {
			return nil, err
		}
		next.groups = append(next.groups, g)
	}
	if next.groups == nil {
		return nil, firstUnfit
	}
	if m.Config.Demo && len(m.Config.AllPools()) > 0 {
		next.warnings = append(next.warnings, "the demo earns nothing, and the pools that are set are not used")
	}
	return next, nil
}

func recipesOf(m *device.Machine, g device.Group) (recipes []recipe) {
	if c := m.Config; c.Demo {
		coin := orDefault(g.Coins()[0])
		// With a factor given, no probe is sent.
		return []recipe{{
			pool: config.Pool{Coin: coin, User: "demo", DiffFactor: 1},
			demo: demopool.Config{
				Algorithm: coin.Algorithm, Personal: coin.Personal, JobInterval: c.DemoJobInterval, CPU: g.OnlyCPU(), Height: m.DemoHeight(g.Chosen, coin.Algorithm),
			},
		}}
	}
	for _, pool := range g.Pools {
		// A pool that has moved to another line is the same.
		pool.Place = ""
		recipes = append(recipes, recipe{pool: pool})
	}
	return recipes
}

func algorithmsOf(recipes []recipe) (list []*search.Algorithm) {
	for _, r := range recipes {
		if a := r.pool.Coin.Algorithm; !slices.Contains(list, a) {
			list = append(list, a)
		}
	}
	return list
}

// connect gives a group its sources, of which it takes over all that it can from the group of its name that mines now.
func (s *session) connect(g *group, recipes []recipe) error {
	var running []*source
	if at := slices.IndexFunc(s.layout.groups, func(old *group) bool { return old.Name == g.Name }); at >= 0 {
		running, g.list = slices.Clone(s.layout.groups[at].sources), s.layout.groups[at].list
	}
	log := s.journal.Of(g.Name)
	for _, r := range recipes {
		if at := slices.IndexFunc(running, func(old *source) bool { return old.recipe == r }); at >= 0 {
			g.sources = append(g.sources, running[at])
			running = slices.Delete(running, at, at+1)
			continue
		}
		newClient := func(url string) (work.Source, error) {
			pool := r.pool
			pool.URL = url
			return s.client(log, pool, s.memory)
		}
		made := &source{recipe: r}
		var err error
		if r.demo.Algorithm != nil {
			made.Source = &demo{config: r.demo, newClient: newClient, counts: &s.demos}
		} else if made.Source, err = newClient(r.pool.URL); err != nil {
			return err
		}
		g.sources = append(g.sources, made)
	}
	if g.list == nil {
		g.list = failover.New(log, g.workSources()...)
	}
	return nil
}

// coin is that of the best pool.
func (g *group) coin() config.Coin { return g.sources[0].pool.Coin }

func (g *group) devices() (devices []*device.Device) {
	for _, card := range g.cards {
		devices = append(devices, card.Device)
	}
	return devices
}

func (g *group) workSources() (sources []work.Source) {
	for _, s := range g.sources {
		sources = append(sources, s)
	}
	return sources
}

func (l *layout) rigConfig() rig.Config {
	c := l.machine.Config
	whole := rig.Config{Algorithms: algo.All(), SharesLimit: c.SharesLimit, SelfTestEvery: c.SelfTestInterval, Quiet: c.Quiet}
	for _, g := range l.groups {
		whole.Groups = append(whole.Groups, rig.GroupConfig{
			Name: g.Name, Source: g.list, Pools: len(g.sources), Algorithm: g.coin().Algorithm, Cards: g.cards,
			OnlyCPU: g.OnlyCPU() && !device.NamesAny(slices.Concat(g.Devices, c.TypedDevices())) && !c.Demo,
		})
	}
	return whole
}

// startLines say what each group mines while its best pool serves.
func (l *layout) startLines(version string) (lines []string) {
	for _, g := range l.groups {
		line := fmt.Sprintf("Adit %s mines %s", version, describe(g.coin()))
		if len(l.groups) > 1 || g.Place != "" {
			line = fmt.Sprintf("%v (%s): %s", &g.Group.Group, numbered(g.devices()), line)
		}
		lines = append(lines, line)
	}
	return lines
}

func describe(coin config.Coin) string {
	text := coin.Algorithm.Name
	if coin.Name != "" {
		text += " (" + coin.Name + ")"
	}
	if coin.Algorithm.Protocol.Personal == (work.Personal{}) {
		return text
	}
	personal := coin.PersonalFor(coin.Algorithm)
	if text += fmt.Sprintf(" with the personalization %q", personal[:]); coin.AutoPersonal {
		text += " unless the pool wants another"
	}
	return text
}
