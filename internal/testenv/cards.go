package testenv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"adit/cl"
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
		at := slices.IndexFunc(gaps, func(g Card) bool { return strings.Contains(l.Card, g.Label) })
		if at < 0 {
			t.Fatalf("cards.json lists the %s, whose gaps are not filled yet", l.Card)
		}
		card := Card{Label: strings.TrimSuffix(l.Card+", "+l.System, ", "), DeviceInfo: l.fill(gaps[at].DeviceInfo)}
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

// fill lays a listing over what its driver would have said.
func (l *listing) fill(d cl.DeviceInfo) cl.DeviceInfo {
	d.GPU, d.SharedMemory, d.Board = true, l.SharedMemory, l.Board
	d.Name, d.Platform = cmp.Or(l.Name, d.Name), cmp.Or(l.Platform, d.Platform)
	d.Version, d.Driver = cmp.Or(l.Version, d.Version), cmp.Or(l.Driver, d.Driver)
	d.ComputeUnits = cmp.Or(l.ComputeUnits, d.ComputeUnits)
	d.MaxLocalSize = cmp.Or(l.MaxLocalSizeAMD, l.MaxLocalSize, 1024)
	d.LocalBytes, d.CacheBytes = cmp.Or(l.LocalBytes, d.LocalBytes), cmp.Or(l.CacheBytes, d.CacheBytes)
	d.MemoryBytes = cmp.Or(l.MemoryBytes, l.MemoryMiB<<20, d.MemoryBytes)
	d.MaxBufferBytes = cmp.Or(l.MaxBufferBytes, l.MaxBufferMiB<<20, d.MemoryBytes/4)
	// Battlemage lets one buffer take all the memory, and its listings show only that figure.
	d.MemoryBytes = cmp.Or(d.MemoryBytes, d.MaxBufferBytes)
	if d.Platform == "rusticl" || d.Platform == "Clover" {
		d.Vendor, d.Extensions, d.SubGroupSizes = "AMD", nil, nil
	}
	d.Extensions, d.SubGroupSizes = slices.Clone(d.Extensions), slices.Clone(d.SubGroupSizes)
	if l.Extensions != nil {
		d.Extensions = l.Extensions
	}
	if l.SubGroupSizes != nil {
		d.SubGroupSizes = l.SubGroupSizes
	}
	return d
}

// gaps are found by a part of the card's name. A memory of 0 is left to the listing.
var gaps = []Card{
	{"A380", arc(0x56a5, 12<<22|56<<14|5, 128, 4, 0)},
	{"A750", arc(0x56a1, 12<<22|55<<14|8, 448, 16, 7720)},
	{"A770", arc(0x56a0, 12<<22|55<<14|8, 512, 16, 0)},
	{"B580", arc(0xe20b, 20<<22|1<<14, 160, 18, 0)},
	{"RX 570", radeon("Ellesmere", "3444.0", 64, 0)},
	{"RX 580", radeon("Ellesmere", "3444.0", 64, 0)},
	{"RX 5600", radeon("gfx1010:xnack-", rocm, 32, 0)},
	{"RX 6750", radeon("gfx1031", rocm, 32, 12288)},
	{"RX 6800", radeon("gfx1030", rocm, 32, 0)},
	{"RX 7800", radeon("gfx1101", rocm, 32, 0)},
	{"RX 7900", radeon("gfx1100", rocm, 32, 0)},
	{"890M", radeon("gfx1150", rocm, 32, 0)},
	{"GTX 1060", geforce(61, 9, 0)},
	{"RTX 2080 Ti", geforce(75, 68, 0)},
	{"RTX 3060", geforce(86, 28, 12287)},
	{"RTX PRO 500", geforce(120, 14, 0)},
}

const rocm = "3649.0 (HSA1.1,LC)"

func arc(id, ipVersion uint32, computeUnits int, cacheMiB, memoryMiB uint64) cl.DeviceInfo {
	d := cl.DeviceInfo{
		Vendor: "Intel(R) Corporation", VendorID: cl.VendorIntel, Platform: "Intel(R) OpenCL Graphics", Version: "OpenCL 3.0 NEO", Driver: "25.18.33578.6",
		Extensions: []string{
			"cl_intel_subgroups", "cl_intel_required_subgroup_size", "cl_intel_subgroup_matrix_multiply_accumulate",
			"cl_khr_subgroup_shuffle", "cl_khr_pci_bus_info", "cl_khr_throttle_hints",
		},
		DeviceID: id, IPVersion: ipVersion, ComputeUnits: computeUnits, SubGroupSizes: []int{8, 16, 32},
		LocalBytes: 64 << 10, CacheBytes: cacheMiB << 20, MemoryBytes: memoryMiB << 20,
	}
	if ipVersion>>22 >= 20 {
		d.SubGroupSizes, d.Extensions = []int{16, 32}, append(d.Extensions, "cl_khr_subgroups")
	}
	return d
}

func radeon(name, driver string, wavefront int, memoryMiB uint64) cl.DeviceInfo {
	return cl.DeviceInfo{
		Name: name, Vendor: "Advanced Micro Devices, Inc.", VendorID: cl.VendorAMD, Platform: "AMD Accelerated Parallel Processing",
		Version: "OpenCL 2.0", Driver: driver, Extensions: []string{"cl_khr_subgroups", "cl_amd_device_attribute_query", "cl_amd_media_ops"},
		SubGroupSizes: []int{wavefront}, LocalBytes: 64 << 10, MemoryBytes: memoryMiB << 20,
	}
}

func geforce(capability, computeUnits int, memoryMiB uint64) cl.DeviceInfo {
	return cl.DeviceInfo{
		Vendor: "NVIDIA Corporation", VendorID: cl.VendorNVIDIA, Platform: "NVIDIA CUDA", Version: "OpenCL 3.0 CUDA", Driver: "580.65.06",
		Extensions:        []string{"cl_nv_device_attribute_query", "cl_nv_compiler_options", "cl_khr_pci_bus_info"},
		ComputeCapability: capability, ComputeUnits: computeUnits, LocalBytes: 48 << 10, MemoryBytes: memoryMiB << 20,
	}
}
