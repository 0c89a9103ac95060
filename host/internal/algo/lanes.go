package algo

import (
	"slices"
	"strconv"
	"strings"

	"adit/cl"
)

// The values of the knob "lanes".
const (
	lanesSubgroup = "subgroup"
	lanesAMDGCN   = "amdgcn"
	lanesPTX      = "ptx"
	lanesLocal    = "local"
)

// A vendor's instructions need its own compiler, which its own extensions give away: the same card
// under another driver, such as Rusticl, has neither.
func speaksPTX(d *cl.DeviceInfo) bool { return d.GPU && d.Has("cl_nv_device_attribute_query") }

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

// Lanes lists the ways in which a device's work-items can exchange values, best first.
func Lanes(d *cl.DeviceInfo) []string {
	var ways []string
	if speaksPTX(d) {
		ways = append(ways, lanesPTX)
	}
	if speaksAMDGCN(d) && len(d.SubGroupSizes) == 1 {
		ways = append(ways, lanesAMDGCN)
	}
	// cl_khr_subgroups is no guide: AMD lists it without shuffles, and Alchemist has them without it.
	if d.Has("cl_intel_subgroups") || d.Has("cl_khr_subgroup_shuffle") {
		ways = append(ways, lanesSubgroup)
	}
	return append(ways, lanesLocal)
}

// chooseLanes settles the way of exchange and its width.
func (p *Plan) chooseLanes() {
	ways := Lanes(p.device)
	p.lanes = p.text("lanes", ways[0])
	if !slices.Contains(ways, p.lanes) {
		p.refuse("lanes", "this device offers %s", strings.Join(ways, ", "))
		p.lanes = lanesLocal
	}
	switch p.lanes {
	case lanesPTX:
		p.laneWidth = 32
	case lanesAMDGCN:
		p.laneWidth = p.device.SubGroupSizes[0]
	case lanesSubgroup:
		p.laneWidth = p.number("sub_group_size", 0)
		offered := []string{"0"}
		if p.device.Has("cl_intel_required_subgroup_size") {
			for _, size := range p.device.SubGroupSizes {
				offered = append(offered, strconv.Itoa(size))
			}
		}
		if !slices.Contains(offered, strconv.Itoa(p.laneWidth)) {
			p.refuse("sub_group_size", "this device offers %s", strings.Join(offered, ", "))
		}
	}
}

// vendorDefines are the ones that kernels/lib/base.cl describes. With lanes = local a program is plain
// OpenCL C 1.2, so that fallback leans on no vendor's compiler. HSAIL has no other lanes, and is plain in the last resort.
func (p *Plan) vendorDefines() defines {
	plain := p.lanes == lanesLocal
	return defines{
		"ISA_PTX":        speaksPTX(p.device) && !plain,
		"ISA_AMDGCN":     speaksAMDGCN(p.device) && !plain,
		"ISA_INTEL":      speaksIntel(p.device) && !plain,
		"ISA_HSAIL":      speaksHSAIL(p.device) && p.optimizes,
		"ISA_XE2":        speaksIntel(p.device) && !plain && p.device.Architecture().Family == cl.Battlemage,
		"ISA_BFN":        isArc(p.device) && (p.laneWidth == 8 || p.laneWidth == 16),
		"PTX_ARCH":       p.device.ComputeCapability,
		"LANES_PTX":      p.lanes == lanesPTX,
		"LANES_AMDGCN":   p.lanes == lanesAMDGCN,
		"LANES_SUBGROUP": p.lanes == lanesSubgroup,
		"LANES_LOCAL":    plain,
		"LANE_WIDTH":     p.laneWidth,
	}
}

// languageOption names the oldest OpenCL C that has the chosen way's functions. Intel's sub-groups
// extend 1.2; those of Khronos need 2.0 or later.
func (p *Plan) languageOption() string {
	switch {
	case p.lanes != lanesSubgroup || p.device.Has("cl_intel_subgroups"):
		return "-cl-std=CL1.2"
	case strings.HasPrefix(p.device.Version, "OpenCL 2."):
		return "-cl-std=CL2.0"
	default:
		return "-cl-std=CL3.0"
	}
}
