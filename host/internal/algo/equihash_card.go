package algo

import (
	"cmp"

	"adit/cl"
)

// A memorySystem is what decides a card's design. OpenCL tells no bandwidth, and only Intel's driver
// tells the size of the cache, so the figures are the vendors' own, for the usual card of each architecture.
type memorySystem struct {
	// cacheKiB is the cache that all compute units share, and that a round fetches its records through.
	cacheKiB int
	// groupKiB is the most local memory with which two work-groups share a compute unit. Alchemist's
	// has twice that, but gives a work-group that asks for over 32 KiB all of 64.
	groupKiB int
	// bandwidth is the bytes that the memory moves while the card issues a thousand work-items' instructions.
	bandwidth int
}

const (
	// Below scantBandwidth the bytes decide, and a scan is worth its instructions.
	scantBandwidth = 61
	// From ampleBandwidth on, moving records twice is cheaper than fetching them through the cache.
	ampleBandwidth = 100
)

var memoryByFamily = map[cl.Family]memorySystem{
	cl.Alchemist:  {16 << 10, 32, 65}, // A770
	cl.Battlemage: {18 << 10, 64, 67}, // B580
	cl.Polaris:    {2 << 10, 32, 83},  // RX 580
	cl.Vega:       {4 << 10, 32, 76},  // Vega 64
	cl.CDNA:       {8 << 10, 32, 107}, // MI100
	cl.RDNA1:      {4 << 10, 64, 92},  // RX 5700 XT
	cl.RDNA2:      {4 << 10, 64, 63},  // RX 6800
	cl.RDNA3:      {6 << 10, 64, 63},  // RX 7900 XTX
	cl.RDNA4:      {8 << 10, 64, 53},  // RX 9070 XT
	cl.Maxwell:    {2 << 10, 48, 91},  // GTX 980
	cl.Pascal:     {2 << 10, 48, 79},  // GTX 1070
	cl.Volta:      {6 << 10, 48, 57},  // V100
	cl.Turing:     {4 << 10, 32, 60},  // RTX 2070
	cl.Ampere:     {4 << 10, 48, 44},  // RTX 3070
	cl.Ada:        {36 << 10, 48, 35}, // RTX 4070
	cl.Hopper:     {50 << 10, 113, 100},
	cl.Blackwell:  {48 << 10, 48, 44}, // RTX 5070
}

// These chips differ from the rest of their families.
var memoryByChip = map[string]memorySystem{
	"acm-g11": {4 << 10, 32, 91},     // A380
	"acm-g12": {8 << 10, 32, 91},     // Pro A60
	"sm_80":   {40 << 10, 81, 105},   // A100
	"sm_100":  {126 << 10, 113, 215}, // B200
}

// anyMemory is for a GPU that is not known: it asks little of the cache and of local memory.
var anyMemory = memorySystem{4 << 10, 32, 70}

func memoryOf(d *cl.DeviceInfo) memorySystem {
	is := d.Architecture()
	m := cmp.Or(memoryByChip[is.Chip], memoryByFamily[is.Family], anyMemory)
	m.groupKiB = min(m.groupKiB, int(d.LocalBytes>>10))
	return m
}
