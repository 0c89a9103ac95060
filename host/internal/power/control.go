package power

import (
	"fmt"
	"math"
	"slices"
)

// A quantity is something that can be limited.
type quantity struct {
	name, unit string
	// scale is how many of a control's units make one of the user's.
	scale int64
	// least and most bound a wish. Intel's drivers take 0 W to mean no limit, and cut a large value to its low bits.
	least, most int64
	of          func(Limits) int64
}

var quantities = [...]quantity{
	{"power limit", "W", 1e6, 1, 2000, func(l Limits) int64 { return l.Watts }},
	{"highest core clock", "MHz", 1, 1, 10000, func(l Limits) int64 { return l.CoreMHz }},
}

// unlimited is the level of a limit that is switched off.
const unlimited = math.MaxInt32 * 1e6

func (q quantity) show(level int64) string {
	if level == unlimited {
		return "no limit"
	}
	return fmt.Sprintf("%.0f %s", float64(level)/float64(q.scale), q.unit)
}

// A control is one setting of one card, in microwatts or MHz.
type control interface {
	read() (setting, error)
	// set takes as many levels as read gives.
	set(levels []int64) error
}

// A setting has one level for a power limit. For a clock it has each that a driver may choose, from its lowest up.
type setting struct {
	Levels []int64 `json:"levels"`
	// Least is the lowest value that the card takes, or 0 if it does not say.
	Least int64 `json:"least"`
}

func (s setting) top() int64 { return slices.Max(append([]int64{0}, s.Levels...)) }

// cappedAt raises no level.
func (s setting) cappedAt(most int64) (levels []int64) {
	for _, level := range s.Levels {
		levels = append(levels, min(level, max(most, s.Least)))
	}
	return levels
}

// move writes the levels that differ, in an order that never puts one above the next, which drivers refuse.
func move(from, to []int64, write func(level int) error) error {
	if len(from) != len(to) {
		return fmt.Errorf("the card has %d levels now, and had %d", len(from), len(to))
	}
	var down, up []int
	for level := range to {
		if to[level] < from[level] {
			down = append(down, level)
		} else if to[level] > from[level] {
			up = slices.Insert(up, 0, level)
		}
	}
	for _, level := range append(down, up...) {
		if err := write(level); err != nil {
			return err
		}
	}
	return nil
}

// A lacking control is one that a card does not have, for this reason.
type lacking struct{ error }

func (l lacking) read() (setting, error) { return setting{}, l.error }
func (l lacking) set([]int64) error      { return l.error }

func systemControls(card Card) [len(quantities)]control {
	if card.NVIDIA {
		return systemNVML().controls(card.PCI)
	}
	return sysfsControls(systemTree(card.PCI))
}
