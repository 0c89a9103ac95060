package cl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The PCI ids of the vendors, as DeviceInfo.VendorID gives them.
const (
	VendorIntel  = 0x8086
	VendorAMD    = 0x1002
	VendorNVIDIA = 0x10de
)

// VendorNames are the words for them in configs and on the command line.
var VendorNames = map[uint32]string{VendorIntel: "intel", VendorAMD: "amd", VendorNVIDIA: "nvidia"}

// A Family is a generation of one vendor's GPUs.
type Family string

// The families that are told apart, oldest first.
const (
	Alchemist  Family = "alchemist"
	Battlemage Family = "battlemage"

	Polaris Family = "polaris" // with Tonga and Fiji, which have the same instructions
	Vega    Family = "vega"
	CDNA    Family = "cdna"
	RDNA1   Family = "rdna1"
	RDNA2   Family = "rdna2"
	RDNA3   Family = "rdna3"
	RDNA4   Family = "rdna4"

	Maxwell   Family = "maxwell"
	Pascal    Family = "pascal"
	Volta     Family = "volta"
	Turing    Family = "turing"
	Ampere    Family = "ampere"
	Ada       Family = "ada"
	Hopper    Family = "hopper"
	Blackwell Family = "blackwell"
)

// An Architecture is what a GPU is, whatever it is sold as. What cannot be told is empty.
type Architecture struct {
	Family Family
	// Chip is the name that the vendor's compiler takes, such as "acm-g11", "gfx1030" or "sm_86".
	Chip string
}

// Architecture tells a GPU by the numbers and code names that its driver gives.
func (d *DeviceInfo) Architecture() Architecture {
	switch {
	case !d.GPU:
	case d.VendorID == VendorIntel:
		return d.intelArchitecture()
	case d.VendorID == VendorAMD:
		chip := amdChip(d.Name)
		return Architecture{amdFamily(chip), chip}
	case d.ComputeCapability > 0:
		return Architecture{nvidiaFamily(d.ComputeCapability), "sm_" + strconv.Itoa(d.ComputeCapability)}
	}
	return Architecture{}
}

// Integrated says whether the device is the GPU inside a processor. ROCm before 6.2 and Rusticl 25
// deny that Ryzen graphics share the host's memory, so those are known by their chip.
func (d *DeviceInfo) Integrated() bool {
	return d.GPU && (d.SharedMemory || ryzenChips.MatchString(d.Architecture().Chip))
}

// alchemistIDs are needed because the drivers of 2022 give all three chips one IP version.
var alchemistIDs = map[string][]uint32{
	"acm-g10": {0x5690, 0x5691, 0x5692, 0x56a0, 0x56a1, 0x56a2, 0x56be, 0x56bf, 0x56c0, 0x56c2},
	"acm-g11": {0x5693, 0x5694, 0x5695, 0x56a5, 0x56a6, 0x56b0, 0x56b1, 0x56ba, 0x56bb, 0x56bc, 0x56bd, 0x56c1},
	"acm-g12": {0x5696, 0x5697, 0x56a3, 0x56a4, 0x56b2, 0x56b3},
}

// arcChips are listed by the first two parts of their IP version, and by the tag that ends their name in Mesa.
var arcChips = []struct {
	major, minor uint32
	mesaTag      string
	Architecture
}{
	{12, 55, "", Architecture{Alchemist, "acm-g10"}},
	{12, 56, "", Architecture{Alchemist, "acm-g11"}},
	{12, 57, "", Architecture{Alchemist, "acm-g12"}},
	{20, 1, "(BMG G21)", Architecture{Battlemage, "bmg-g21"}},
	{20, 2, "(BMG G31)", Architecture{Battlemage, "bmg-g31"}},
}

func (d *DeviceInfo) intelArchitecture() Architecture {
	for _, c := range arcChips {
		if d.IPVersion>>14 == c.major<<8|c.minor || slices.Contains(alchemistIDs[c.Chip], d.DeviceID) ||
			c.mesaTag != "" && strings.HasSuffix(d.Name, c.mesaTag) {
			return c.Architecture
		}
	}
	switch {
	case strings.HasSuffix(d.Name, "(DG2)"):
		return Architecture{Family: Alchemist}
	case strings.HasSuffix(d.Name, "(BMG)"):
		return Architecture{Family: Battlemage}
	}
	return Architecture{}
}

// amdCodeNames gives each chip's other names: Mesa's, old and new, and those of AMD's drivers with the HSAIL compiler.
var amdCodeNames = map[string][]string{
	"gfx801":  {"carrizo", "bristol ridge"},
	"gfx802":  {"tonga", "iceland"},
	"gfx803":  {"polaris10", "polaris11", "polaris12", "vegam", "fiji", "ellesmere", "baffin", "gfx804"},
	"gfx810":  {"stoney"},
	"gfx900":  {"vega10", "gfx901"},
	"gfx902":  {"raven", "raven2", "gfx903"},
	"gfx904":  {"vega12", "gfx905"},
	"gfx906":  {"vega20", "gfx907"},
	"gfx908":  {"mi100", "arcturus"},
	"gfx90a":  {"mi200", "aldebaran"},
	"gfx90c":  {"renoir", "gfx90d"},
	"gfx1010": {"navi10"},
	"gfx1011": {"navi12"},
	"gfx1012": {"navi14"},
	"gfx1030": {"navi21", "sienna_cichlid"},
	"gfx1031": {"navi22", "navy_flounder"},
	"gfx1032": {"navi23", "dimgrey_cavefish"},
	"gfx1033": {"vangogh"},
	"gfx1034": {"navi24", "beige_goby"},
	"gfx1035": {"rembrandt", "yellow_carp"},
	"gfx1036": {"raphael_mendocino"},
	"gfx1100": {"navi31"},
	"gfx1101": {"navi32"},
	"gfx1102": {"navi33"},
	"gfx1103": {"phoenix", "phoenix2", "gfx1103_r1", "gfx1103_r2"},
	"gfx1150": {"strix1"},
	"gfx1151": {"strix_halo"},
	"gfx1152": {"krackan1"},
}

var (
	ryzenChips = regexp.MustCompile(`^gfx(801|810|90[29c]|103[3567]|1103|115.)$`)
	// mesaName matches "BOARD (radeonsi, CHIP, COMPILER, DRM VERSION, KERNEL)". Old versions leave out "radeonsi".
	mesaName = regexp.MustCompile(`^(.* \((?:radeonsi, )?(\w+)), .*\bDRM \d.*\)$`)
)

// StableName gives a device's name without what Mesa adds of its compiler and of the running kernel.
func StableName(name string) string { return mesaName.ReplaceAllString(name, "$1)") }

// amdChip reads a name such as "gfx906:sramecc+:xnack-", "Ellesmere" or Mesa's.
func amdChip(name string) string {
	if parts := mesaName.FindStringSubmatch(name); parts != nil {
		name = parts[2]
	}
	name, _, _ = strings.Cut(strings.ToLower(name), ":")
	for chip, others := range amdCodeNames {
		if slices.Contains(others, name) {
			return chip
		}
	}
	if strings.HasPrefix(name, "gfx") {
		return name
	}
	return ""
}

func amdFamily(chip string) Family {
	version, _ := strconv.ParseUint(strings.TrimPrefix(chip, "gfx"), 16, 32)
	switch {
	case version>>8 == 0x8:
		return Polaris
	case version == 0x908, version == 0x90a, version >= 0x940 && version < 0x1000:
		return CDNA
	case version>>8 == 0x9:
		return Vega
	case version>>4 == 0x101:
		return RDNA1
	case version>>4 == 0x103:
		return RDNA2
	case version>>8 == 0x11:
		return RDNA3
	case version>>4 == 0x120:
		return RDNA4
	}
	return ""
}

func nvidiaFamily(capability int) Family {
	switch capability {
	case 75:
		return Turing
	case 89:
		return Ada
	}
	return map[int]Family{5: Maxwell, 6: Pascal, 7: Volta, 8: Ampere, 9: Hopper, 10: Blackwell, 11: Blackwell, 12: Blackwell}[capability/10]
}
