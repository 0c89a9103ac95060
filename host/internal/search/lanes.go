package search

import (
	"slices"
	"strconv"
	"strings"

	"adit/cl"
)

// The values of the knob "lanes".
const (
	LanesSubgroup = "subgroup"
	lanesAMDGCN   = "amdgcn"
	LanesPTX      = "ptx"
	LanesLocal    = "local"
)

// SpeaksPTX tells NVIDIA's GPUs. A vendor's instructions need its own compiler, which its own extensions give
// away: the same card under another driver, such as Rusticl, has neither.
func SpeaksPTX(d *cl.DeviceInfo) bool { return d.GPU && d.Has("cl_nv_device_attribute_query") }

// AMD's driver has two compilers, and its version names the one in use: "3649.0 (HSA1.1,LC)". Polaris and
// Vega get the older on Windows and with the legacy Linux driver. It has neither amdgcn built-ins nor assembly.
func speaksAMDGCN(d *cl.DeviceInfo) bool {
	return d.GPU && d.Has("cl_amd_device_attribute_query") && strings.Contains(d.Driver, "LC")
}

func speaksHSAIL(d *cl.DeviceInfo) bool {
	return d.GPU && d.Has("cl_amd_device_attribute_query") && d.Has("cl_amd_media_ops") && !speaksAMDGCN(d)
}

func speaksIntel(d *cl.DeviceInfo) bool {
	return d.GPU && d.Has("cl_intel_subgroups") && d.VendorID == cl.VendorIntel
}

// IsArc tells the Intel GPUs that have three-input logic and a large register mode. The matrix
// engines came with the same generation, and are what the driver lists.
func IsArc(d *cl.DeviceInfo) bool {
	return speaksIntel(d) && d.Has("cl_intel_subgroup_matrix_multiply_accumulate")
}

// Lanes lists the ways in which a device's work-items can exchange values, best first.
func Lanes(d *cl.DeviceInfo) []string {
	var ways []string
	if SpeaksPTX(d) {
		ways = append(ways, LanesPTX)
	}
	if speaksAMDGCN(d) && len(d.SubGroupSizes) == 1 {
		ways = append(ways, lanesAMDGCN)
	}
	// cl_khr_subgroups is no guide: AMD lists it without shuffles, and Alchemist has them without it.
	if d.Has("cl_intel_subgroups") || d.Has("cl_khr_subgroup_shuffle") {
		ways = append(ways, LanesSubgroup)
	}
	return append(ways, LanesLocal)
}

// chooseLanes settles the way of exchange and its width.
func (p *Plan) chooseLanes() {
	ways := Lanes(p.Card)
	p.Lanes = p.Text("lanes", ways[0])
	if !slices.Contains(ways, p.Lanes) {
		p.Refuse("lanes", "this device offers %s", strings.Join(ways, ", "))
		p.Lanes = LanesLocal
	}
	switch p.Lanes {
	case LanesPTX:
		p.LaneWidth = 32
	case lanesAMDGCN:
		p.LaneWidth = p.Card.SubGroupSizes[0]
	case LanesSubgroup:
		p.LaneWidth = p.Number("sub_group_size", 0)
		offered := []string{"0"}
		if p.Card.Has("cl_intel_required_subgroup_size") {
			for _, size := range p.Card.SubGroupSizes {
				offered = append(offered, strconv.Itoa(size))
			}
		}
		if !slices.Contains(offered, strconv.Itoa(p.LaneWidth)) {
			p.Refuse("sub_group_size", "this device offers %s", strings.Join(offered, ", "))
		}
	}
}

// vendorDefines are the ones that kernels/lib/base.cl describes. With lanes = local a program is plain
// OpenCL C 1.2, so that fallback leans on no vendor's compiler. HSAIL has no other lanes, and is plain in the last resort.
func (p *Plan) vendorDefines() Defines {
	plain := p.Lanes == LanesLocal
	return Defines{
		"ISA_PTX":        SpeaksPTX(p.Card) && !plain,
		"ISA_AMDGCN":     speaksAMDGCN(p.Card) && !plain,
		"ISA_INTEL":      speaksIntel(p.Card) && !plain,
		"ISA_HSAIL":      speaksHSAIL(p.Card) && p.Optimizes,
		"ISA_XE2":        speaksIntel(p.Card) && !plain && p.Card.Architecture().Family == cl.Battlemage,
		"ISA_BFN":        IsArc(p.Card) && (p.LaneWidth == 8 || p.LaneWidth == 16),
		"PTX_ARCH":       p.Card.ComputeCapability,
		"LANES_PTX":      p.Lanes == LanesPTX,
		"LANES_AMDGCN":   p.Lanes == lanesAMDGCN,
		"LANES_SUBGROUP": p.Lanes == LanesSubgroup,
		"LANES_LOCAL":    plain,
		"LANE_WIDTH":     p.LaneWidth,
	}
}

// languageOption names the oldest OpenCL C that has the chosen way's functions. Intel's sub-groups
// extend 1.2; those of Khronos need 2.0 or later.
func (p *Plan) languageOption() string {
	switch {
	case p.Lanes != LanesSubgroup || p.Card.Has("cl_intel_subgroups"):
		return "-cl-std=CL1.2"
	case strings.HasPrefix(p.Card.Version, "OpenCL 2."):
		return "-cl-std=CL2.0"
	default:
		return "-cl-std=CL3.0"
	}
}
