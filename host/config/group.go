package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"adit/host/internal/search"
)

// DefaultGroup is the name of the group that the top-level settings make.
const DefaultGroup = "default"

// A Group is some of the rig's devices, and the pools that they mine for.
type Group struct {
	Name string
	// Place names the file and line of a [[group]]. It is empty for the default group.
	Place string
	// Devices are patterns, as for --devices. The default group has only those that no other takes.
	Devices []string
	// Coin is that of the pools which name none of their own.
	Coin
	Pools []Pool
}

func (g *Group) String() string { return fmt.Sprintf("group %q", g.Name) }

// Coins lists what the group mines, with the best pool's first. An algorithm may be nil.
func (g *Group) Coins() (coins []Coin) {
	for _, pool := range g.Pools {
		coins = append(coins, pool.Coin)
	}
	if coins == nil {
		return []Coin{g.Coin}
	}
	return coins
}

// Algorithms lists those that are named among some groups' coins, each once, in order of preference.
func Algorithms(groups ...Group) (list []*search.Algorithm) {
	for _, g := range groups {
		for _, coin := range g.Coins() {
			if coin.Algorithm != nil && !slices.Contains(list, coin.Algorithm) {
				list = append(list, coin.Algorithm)
			}
		}
	}
	return list
}

// Groups lists the default group and then the [[group]] tables. Beside those there is a default group only
// if it has something to do.
func (c *Config) Groups() []Group {
	if len(c.tables) > 0 && len(c.Pools) == 0 && !c.AlgorithmIsTyped() && !(c.Demo && c.Algorithm != nil) {
		return c.tables
	}
	return append([]Group{{Name: DefaultGroup, Devices: c.Devices, Coin: c.Coin, Pools: c.Pools}}, c.tables...)
}

// AllPools lists the pools of every group.
func (c *Config) AllPools() (pools []Pool) {
	for _, g := range c.Groups() {
		pools = append(pools, g.Pools...)
	}
	return pools
}

// AlgorithmIsTyped says that the command line names an algorithm, or all, or a coin.
func (c *Config) AlgorithmIsTyped() bool { return len(named(c.flags, "algo", "coin")) > 0 }

// TypedDevices gives the patterns of -d, which bound every group, or nil.
func (c *Config) TypedDevices() []string {
	if lacks("devices")(c.flags) {
		return nil
	}
	return c.Devices
}

// A groupTable is a [[group]], with its keys checked and its values not yet.
type groupTable struct {
	place, name string
	section
}

// groupName leaves out what would make a name hard to type after `adit control pause`.
var groupName = regexp.MustCompile(`^[\pL\pN][\pL\pN ._+-]{0,31}$`)

func readGroup(t table) (g groupTable, err error) {
	g.place = t.place.String()
	if _, has := t.values["name"]; !has {
		return g, Errorf(`%s: it has no name; add one such as name = "arc"`, t.place)
	}
	if g.name, err = t.text("name"); err != nil {
		return g, err
	}
	if g.name = strings.TrimSpace(g.name); !groupName.MatchString(g.name) {
		return g, Errorf("%s: a name has up to 32 letters, digits, spaces and marks from . _ + -, and begins with a letter or digit", t.place.at("name"))
	}
	delete(t.values, "name")
	if g.section, err = readSection(t, inGroup); err == nil && lacks("devices")(g.top) {
		err = Errorf(`%s: it has no devices; add a list such as devices = "0,1", with numbers from `+"`adit devices`", t.place)
	}
	return g, err
}

// settleGroups makes a Group of each table.
func (c *Config) settleGroups(f *file) error {
	for _, t := range f.groups {
		g, err := c.settleGroup(f, t)
		if err != nil {
			return err
		}
		c.tables = append(c.tables, g)
	}
	groups := c.Groups()
	for i, g := range groups {
		if at := slices.IndexFunc(groups[:i], func(other Group) bool { return strings.EqualFold(other.Name, g.Name) }); at >= 0 {
			return Errorf("%s: %q is also the name of the group of %s; give each its own", g.Place, g.Name, cmp.Or(groups[at].Place, "the top-level settings"))
		}
	}
	return nil
}

func (c *Config) settleGroup(f *file, t groupTable) (g Group, err error) {
	var own Config
	if err := own.apply(named(t.top, "devices")); err != nil {
		return g, err
	}
	g = Group{Name: t.name, Place: t.place, Devices: own.Devices}
	if g.Coin, err = c.Coin.refined(t.top); err != nil {
		return g, err
	}
	// A login that stands beside a URL, in the file or among the flags, is that pool's alone.
	stored, typed := f.top, spellOut(c.flags...)
	if f.ownURL {
		stored = named(stored, connectionOptions...)
	}
	if len(c.Pools) > 0 {
		typed = named(typed, connectionOptions...)
	}
	for i, s := range typed {
		if lookupOption(s.Name).setPool != nil && slices.ContainsFunc(typed[:i], s.contradicts) {
			return g, s.refuse(errors.New("it has two values, and the pools of a [[group]] would take either; set it for each pool in the file"))
		}
		if isLogin := s.Name == "user" || s.Name == "pass"; isLogin && len(f.groups) > 1 && !lacks(s.Name)(slices.Concat(t.top, slices.Concat(t.pools...))) {
			return g, s.refuse(fmt.Errorf("it would hold for every group, and %v has its own; change that in the file", &g))
		}
	}
	for _, settings := range t.pools {
		pool := Pool{}
		if pool.Coin, err = g.Coin.refined(settings); err != nil {
			return g, err
		}
		if err := pool.apply(slices.Concat(stored, t.top, settings, typed)); err != nil {
			return g, err
		}
		g.Pools = append(g.Pools, pool)
	}
	return g, nil
}

// connectionOptions say how the rig reaches any pool, and so pass to the pools of every group.
var connectionOptions = []string{"proxy", "redirect", "timeout", "block-dir"}
