package power

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const address = "0000:fe:00.0"

func newKeeper(folder, boot string, d *driver) *keeper {
	return &keeper{folder: folder, boot: boot, controls: d.controls, held: map[string]*record{}}
}

// hold gives the keeper's remarks, with "!" before a warning.
func (k *keeper) hold(limits Limits) string {
	var lines []string
	for _, r := range k.set([]wish{{Card{PCI: address}, limits, "card"}}).Remarks {
		lines = append(lines, map[bool]string{true: "!"}[r.Warning]+strings.TrimPrefix(r.Text, "card: "))
	}
	return strings.Join(lines, "\n")
}

// die is what the system does for a process that is killed.
func (k *keeper) die() {
	for _, r := range k.held {
		r.release()
	}
}

func wantAsFound(t *testing.T, k *keeper, d *driver, card string) {
	t.Helper()
	if !maps.Equal(d.files, cards[card]) || d.committed != cards[card][overdriveFile] || len(k.held) > 0 || len(recorded(k.folder)) > 0 {
		t.Errorf("%s is left with %q after %q, and the records are %q", card, d.files, d.written, recorded(k.folder))
	}
}

func wantSaid(t *testing.T, said string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Errorf("%q lacks %q", said, part)
		}
	}
}

func TestEachDriverIsLoweredAndPutBack(t *testing.T) {
	for _, c := range []struct {
		card          string
		limits        Limits
		written, said string
	}{
		{"A380 under i915", Limits{45, 2000}, "power1_max 45000000|gt_max_freq_mhz 2000|gt_boost_freq_mhz 2000",
			"the power limit is 45 W, down from 55 W\nthe highest core clock is 2000 MHz, down from 2450 MHz"},
		{"A380 under i915", Limits{75, 2450}, "", "the power limit stays at 55 W; Adit never raises it\nthe highest core clock stays at 2450 MHz"},
		{"A380 under xe", Limits{45, 2000}, "power2_max 45000000|max_freq 2000", "45 W"},
		{"B580", Limits{150, 1000}, "power1_cap 150000000|min_freq 1000|max_freq 1000", "down from 190 W"},
		{"B580 on Linux 6.16", Limits{150, 2400}, "max_freq 2400", "!cannot set the power limit: the driver offers none"},
		{"xe, limit off", Limits{Watts: 150}, "power1_max 150000000", "150 W, down from no limit"},
		{"RX 580", Limits{110, 1100}, "power1_cap 110000000|s 2 1100 1125|s 3 1100 1150|c", "1100 MHz, down from 1366 MHz"},
		{"RX 5500 XT", Limits{CoreMHz: 600}, "s 1 800|c", "!the highest core clock is 800 MHz, down from 1900 MHz; the card allows no less"},
		{"RX 6600, undervolted", Limits{60, 1200}, "power1_cap 94000000|s 0 1200|s 1 1200|c", "!the power limit is 94 W, down from 120 W; the card allows no less"},
		{"RX 7600S, overdrive off", Limits{80, 2000}, "", "!the power limit stays at 95 W; the card allows no less\n!cannot set the highest core clock: amdgpu offers that only with overdrive"},
		{"RX 9070 XT", Limits{250, 900}, "power1_cap 250000000", "!cannot set the highest core clock: this card takes only an offset"},
		{"HD 7870", Limits{Watts: 100}, "", "!no limit is set: Adit can do that for"},
		{"A380 under i915", Limits{-1, 1 << 40}, "", "-1 W is out of range"},
		{"xe, limit off", Limits{Watts: 4096}, "", "4096 W is out of range"},
	} {
		d := newDriver(c.card)
		k := newKeeper(t.TempDir(), "first", d)
		wantSaid(t, k.hold(c.limits), c.said)
		if written := strings.ReplaceAll(strings.Join(d.written, "|"), overdriveFile+" ", ""); written != c.written {
			t.Errorf("%s with %v: wrote %q, want %q", c.card, c.limits, written, c.written)
		}
		k.set(nil)
		wantAsFound(t, k, d, c.card)
	}
}

func TestNoRunOfWishesAndCrashesRaisesOrLosesASetting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, card := range slices.Sorted(maps.Keys(cards)) {
		d, folder := newDriver(card), t.TempDir()
		k := newKeeper(folder, "first", d)
		for range 20 {
			if random.IntN(4) == 0 {
				k.die()
				k = newKeeper(folder, "first", d)
			}
			limits := Limits{random.Int64N(2) * random.Int64N(350), random.Int64N(2) * random.Int64N(3200)}
			if said := k.hold(limits); strings.Contains(said, "invalid") {
				t.Fatalf("%s with %v: %s", card, limits, said)
			}
			for i, c := range d.controls(Card{}) {
				found, _ := newDriver(card).controls(Card{})[i].read()
				now, _ := c.read()
				for level := range found.Levels {
					if now.Levels[level] > found.Levels[level] {
						t.Fatalf("%s with %v: %v is above %v", card, limits, now, found)
					}
				}
			}
		}
		k.die()
		k = newKeeper(folder, "first", d)
		k.set(nil)
		wantAsFound(t, k, d, card)
	}
}

func TestARecordOfAnEarlierBootIsDropped(t *testing.T) {
	k := newKeeper(t.TempDir(), "first", newDriver("B580"))
	k.hold(Limits{Watts: 150})
	k.die()
	d := newDriver("A380 under xe")
	k = newKeeper(k.folder, "second", d)
	k.set(nil)
	wantAsFound(t, k, d, "A380 under xe")
}

func TestASecondMinerLeavesTheFirstOnesLimitsAlone(t *testing.T) {
	d := newDriver("B580")
	first := newKeeper(t.TempDir(), "first", d)
	first.hold(Limits{Watts: 150})
	second := newKeeper(first.folder, "first", d)
	if answer := second.set(nil); answer.Remarks != nil || answer.Holding {
		t.Error(answer)
	}
	wantSaid(t, second.hold(Limits{Watts: 100}), "!no limit is set: another Adit")
	if len(d.written) != 1 {
		t.Error(d.written)
	}
	first.set(nil)
	wantAsFound(t, first, d, "B580")
}

func TestRefusals(t *testing.T) {
	const card = "A380 under i915"
	d := newDriver(card)
	k := newKeeper(t.TempDir(), "first", d)

	d.refusal = fs.ErrPermission
	wantSaid(t, k.hold(Limits{45, 2000}), "!cannot set the power limit: Adit lacks the right to; "+howToGrant)
	wantAsFound(t, k, d, card)

	d.refusal, d.refused = errors.New("input/output error"), "boost"
	wantSaid(t, k.hold(Limits{CoreMHz: 2000}), "!cannot set the highest core clock: input/output error")
	wantAsFound(t, k, d, card)

	k.hold(Limits{Watts: 45})
	d.refused = "power"
	wantSaid(t, k.hold(Limits{}), "!cannot set the power limit: it was 55 W, and cannot be put back")
	d.refusal = nil
	wantSaid(t, k.hold(Limits{}), "the power limit is back at 55 W")
	wantAsFound(t, k, d, card)
}

func TestNothingIsSetThatCannotBeNotedOrIsNoCard(t *testing.T) {
	d := newDriver("B580")
	wantSaid(t, newKeeper("", "first", d).hold(Limits{Watts: 100}), "no home folder")
	answer := newKeeper(t.TempDir(), "first", d).set([]wish{{Card{PCI: "../" + address}, Limits{Watts: 100}, "card"}})
	wantSaid(t, answer.Remarks[0].Text, "it is no card")
	if d.written != nil {
		t.Error(d.written)
	}
}

func TestCardHasOneAddress(t *testing.T) {
	for pci, taken := range map[string]bool{"0000:fe:00.0": true, "10000:01:1f.7": true, "00000000:fe:00.0": false, "00000:fe:00.0": false, "0000:fe:20.0": false} {
		d := newDriver("A380 under i915")
		if newKeeper(t.TempDir(), "first", d).set([]wish{{Card{PCI: pci}, Limits{Watts: 45}, "card"}}); (d.written != nil) != taken {
			t.Errorf("%s: %q", pci, d.written)
		}
	}
}

func TestAddressWithNoCardLeavesNoFile(t *testing.T) {
	k := newKeeper(t.TempDir(), "first", nil)
	k.controls = func(Card) [len(quantities)]control { return sysfsControls(tree{FS: fstest.MapFS{}}) }
	wantSaid(t, k.hold(Limits{Watts: 45}), "!no limit is set: Adit can do that for")
	if files, err := os.ReadDir(k.folder); len(files) > 0 || err != nil {
		t.Error(files, err)
	}
}
