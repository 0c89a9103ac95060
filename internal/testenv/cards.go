package testenv

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"adit/cl"
	"adit/internal/sample"
)

// A Card is a real card under a real driver, for planning where it is not at hand.
type Card struct {
	// Label is the card and, if the listing says, its system: "Arc B580, Windows".
	Label string
	cl.DeviceInfo
}

// A listing is one entry of the public cards.json. What its source did not show is zero.
type listing struct {
	Card, System, Platform, Name string
	Board                        string   `json:"board_name"`
	Version                      string   `json:"device_version"`
	Driver                       string   `json:"driver_version"`
	ComputeUnits                 int      `json:"compute_units"`
	MaxLocalSize                 int      `json:"max_work_group_size"`
	MaxLocalSizeAMD              int      `json:"max_work_group_size_amd"`
	LocalBytes                   uint64   `json:"local_mem_bytes"`
	MemoryBytes                  uint64   `json:"global_mem_bytes"`
	MemoryMiB                    uint64   `json:"global_mem_mib"`
	MaxBufferBytes               uint64   `json:"max_alloc_bytes"`
	MaxBufferMiB                 uint64   `json:"max_alloc_mib"`
	CacheBytes                   uint64   `json:"cache_bytes"`
	SubGroupSizes                []int    `json:"sub_group_sizes"`
	SharedMemory                 bool     `json:"unified_memory"`
	Extensions                   []string `json:"extensions_seen"`
}

// Cards gives every card of the public cards.json, each at an address of its own. What a listing lacks is
// what that driver's source gives for that chip; only the cache of an AMD or NVIDIA card is left at 0.
func Cards(t testing.TB) []Card {
	t.Helper()
	var file struct{ Cards []listing }
	ReadShared(t, "cards.json", &file)
	var cards []Card
	for i, l := range file.Cards {
		card := Card{Label: strings.TrimSuffix(l.Card+", "+l.System, ", ")}
		for model, like := range likeCards() {
			if strings.Contains(l.Card, model) {
				card.DeviceInfo = l.fill(*like)
			}
		}
		if !card.GPU {
			t.Fatalf("cards.json lists the %s, whose gaps are not filled yet", l.Card)
		}
		if card.Platform != "Clover" {
			card.PCI = fmt.Sprintf("0000:%02x:00.0", i+1)
		}
		cards = append(cards, card)
	}
	return cards
}

// CardNamed gives the first of Cards whose label holds a text.
func CardNamed(t testing.TB, text string) *cl.DeviceInfo {
	t.Helper()
	for _, card := range Cards(t) {
		if strings.Contains(card.Label, text) {
			return &card.DeviceInfo
		}
	}
	t.Fatalf("cards.json lists no %s", text)
	return nil
}

// fill lays a listing over a like card.
func (l *listing) fill(d cl.DeviceInfo) cl.DeviceInfo {
	d.SharedMemory, d.Board = l.SharedMemory, l.Board
	d.Name, d.Platform = cmp.Or(l.Name, d.Name), cmp.Or(l.Platform, d.Platform)
	d.Version, d.Driver = cmp.Or(l.Version, d.Version), cmp.Or(l.Driver, d.Driver)
	d.ComputeUnits = cmp.Or(l.ComputeUnits, d.ComputeUnits)
	d.MaxLocalSize = cmp.Or(l.MaxLocalSizeAMD, l.MaxLocalSize, d.MaxLocalSize)
	d.LocalBytes, d.CacheBytes = cmp.Or(l.LocalBytes, d.LocalBytes), cmp.Or(l.CacheBytes, d.CacheBytes)
	d.MemoryBytes = cmp.Or(l.MemoryBytes, l.MemoryMiB<<20, d.MemoryBytes)
	d.MaxBufferBytes = cmp.Or(l.MaxBufferBytes, l.MaxBufferMiB<<20, d.MemoryBytes/4)
	if d.Architecture().Family == cl.Battlemage {
		// One buffer may take all the memory, and the listings show only that figure.
		d.MemoryBytes = d.MaxBufferBytes
	}
	if d.Platform == "rusticl" || d.Platform == "Clover" {
		d.Vendor, d.Extensions, d.SubGroupSizes = "AMD", nil, nil
	}
	if l.Extensions != nil {
		d.Extensions = l.Extensions
	}
	if l.SubGroupSizes != nil {
		d.SubGroupSizes = l.SubGroupSizes
	}
	return d
}

// likeCards are found by a part of a listed card's name, and are right in all that its listings lack.
func likeCards() map[string]*cl.DeviceInfo {
	a750, rx6750, rtx3060 := sample.ArcA770(), sample.Radeon("gfx1031", 32, 0), sample.GeForce(86, 12287)
	a750.DeviceID, a750.MemoryBytes, rx6750.MemoryBytes, rtx3060.ComputeUnits = 0x56a1, 7720<<20, 12<<30, 28
	return map[string]*cl.DeviceInfo{
		"A380": sample.ArcA380(), "A750": a750, "A770": sample.ArcA770(), "B580": sample.ArcB580(),
		"RX 570": sample.RadeonWithHSAIL(), "RX 580": sample.RadeonWithHSAIL(), "RX 5600": sample.Radeon("gfx1010", 32, 0),
		"RX 6750": rx6750, "RX 6800": sample.Radeon("gfx1030", 32, 0), "RX 7800": sample.Radeon("gfx1101", 32, 0),
		"RX 7900": sample.Radeon("gfx1100", 32, 0), "890M": sample.Radeon("gfx1150", 32, 0),
		"GTX 1060": sample.GeForce(61, 0), "RTX 2080": sample.GeForce(75, 0), "RTX 3060": rtx3060, "RTX PRO 500": sample.GeForce(120, 0),
	}
}
