package host

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/worker"
)

// Devices as their drivers describe them.

func gpu(info cl.DeviceInfo, pci string, mib uint64) cl.DeviceInfo {
	info.GPU, info.PCI, info.MemoryBytes, info.Version = true, pci, mib<<20, "OpenCL 3.0"
	info.MaxBufferBytes, info.LocalBytes = min(info.MemoryBytes/2, 4<<30-8192), max(info.LocalBytes, 48<<10)
	return info
}

func intelGPU(name string, id uint32, pci string, mib uint64) cl.DeviceInfo {
	return gpu(cl.DeviceInfo{
		Name: name, Vendor: "Intel(R) Corporation", VendorID: 0x8086, DeviceID: id, Platform: "Intel(R) OpenCL Graphics", ComputeUnits: 512, MaxLocalSize: 1024, LocalBytes: 64 << 10,
		Extensions: []string{"cl_intel_subgroups", "cl_intel_required_subgroup_size"}, SubGroupSizes: []int{8, 16, 32}, SharedMemory: strings.Contains(name, "UHD"),
	}, pci, mib)
}

func radeon(chip, board, pci string) cl.DeviceInfo {
	return gpu(cl.DeviceInfo{
		Name: chip, Board: board, Vendor: "Advanced Micro Devices, Inc.", VendorID: 0x1002, Platform: "AMD Accelerated Parallel Processing",
		ComputeUnits: 60, MaxLocalSize: 256, LocalBytes: 64 << 10, Extensions: []string{"cl_amd_device_attribute_query"}, SubGroupSizes: []int{64},
	}, pci, 16368)
}

func nvidia(name, pci string, mib uint64) cl.DeviceInfo {
	return gpu(cl.DeviceInfo{
		Name: name, Vendor: "NVIDIA Corporation", VendorID: 0x10de, Platform: "NVIDIA CUDA", ComputeUnits: 132, MaxLocalSize: 1024,
		Extensions: []string{"cl_nv_device_attribute_query"}, ComputeCapability: 90,
	}, pci, mib)
}

// under gives a card as one of Mesa's drivers lists it.
func under(platform string, info cl.DeviceInfo, pci string) cl.DeviceInfo {
	info.Platform, info.PCI, info.Extensions = platform, pci, nil
	return info
}

var (
	a770, a380 = intelGPU("Intel(R) Arc(TM) A770 Graphics", 0x56a0, "0000:03:00.0", 15473), intelGPU("Intel(R) Arc(TM) A380 Graphics", 0x56a5, "0000:0a:00.0", 5783)
	uhd        = intelGPU("Intel(R) UHD Graphics 770", 0x4680, "0000:00:02.0", 12000)
	radeonVII  = radeon("gfx906:sramecc+:xnack-", "AMD Radeon VII", "0000:06:00.0")
	rtx        = nvidia("NVIDIA GeForce RTX 3060", "0000:01:00.0", 12036)
	h100       = nvidia("NVIDIA H100 80GB HBM3", "0001:03:00.0", 81079)
	// PoCL gives Intel's number for any x86 processor.
	pocl     = cl.DeviceInfo{Name: "pthread-znver3", Vendor: "AuthenticAMD", VendorID: 0x8086, Platform: "Portable Computing Language", SharedMemory: true}
	intelCPU = cl.DeviceInfo{Name: "Core(TM) i5-12400", Vendor: "Intel(R) Corporation", VendorID: 0x8086, Platform: "Intel(R) OpenCL", SharedMemory: true}
)

func devicesOf(infos ...cl.DeviceInfo) []*device { return arrange(&worker.Listing{Devices: infos}) }

func TestChoiceOnRealRigs(t *testing.T) {
	mixed := []cl.DeviceInfo{pocl, uhd, a380, a770, under("rusticl", a770, a770.PCI), radeonVII, under("Clover", radeonVII, ""), rtx, rtx}
	for _, c := range []struct {
		rig []cl.DeviceInfo
		// want lists the chosen, each as its index and a part of its name.
		patterns, want string
	}{
		{mixed, "", "0=RTX 1=A770 2=VII 3=A380"},
		{mixed, "intel", "1=A770 3=A380"},
		{mixed, "amd,nvidia", "2=VII 0=RTX"},
		{mixed, "4,1,1", "4=UHD 1=A770"},
		{mixed, "all,uhd,cpu", "0=RTX 1=A770 2=VII 3=A380 4=UHD 5=pthread"},
		{mixed, "0000:0a:00.0,06:00.0,1:0,00000000:03:00.0", "3=A380 2=VII 0=RTX 1=A770"},
		{mixed, "arc a770,gfx906:sramecc+,3060", "1=A770 2=VII 0=RTX"},
		{mixed, "6", "none"},
		{mixed, "0,07:00.0", "none"},
		{[]cl.DeviceInfo{h100, a770}, "0001:03:00.0", "1=H100"},
		{[]cl.DeviceInfo{pocl, uhd}, "", "0=UHD"},
		{[]cl.DeviceInfo{radeon("gfx1036", "AMD Radeon Graphics", "0000:01:00.0"), radeonVII}, "", "0=VII"},
		{[]cl.DeviceInfo{under("rusticl", radeon("AMD Radeon Graphics (radeonsi, renoir, LLVM 19.1.7, DRM 3.61, 6.12.10)", "", ""), "0000:01:00.0"), a770}, "", "0=A770"},
		{[]cl.DeviceInfo{radeonVII, radeonVII}, "", "0=VII"},
		{[]cl.DeviceInfo{rtx, uhd}, "intel", "1=UHD"},
		{[]cl.DeviceInfo{under("Clover", radeonVII, ""), under("Clover", radeonVII, ""), a770}, "", "0=A770 1=VII 2=VII"},
		{[]cl.DeviceInfo{pocl, intelCPU, pocl}, "", "0=i5 1=pthread 2=pthread"},
		{[]cl.DeviceInfo{pocl}, "intel", "none"},
		{[]cl.DeviceInfo{pocl}, "gpu", "none"},
	} {
		// The drivers' order must not matter.
		reversed := slices.Clone(c.rig)
		slices.Reverse(reversed)
		for _, rig := range [][]cl.DeviceInfo{c.rig, reversed} {
			chosen, unmatched := choose(devicesOf(rig...), strings.FieldsFunc(c.patterns, func(r rune) bool { return r == ',' }))
			right := slices.EqualFunc(chosen, strings.Fields(c.want), func(d *device, want string) bool {
				index, name, _ := strings.Cut(want, "=")
				return fmt.Sprint(d.index) == index && strings.Contains(d.name, name) && d.info.Platform != "rusticl"
			})
			if !right && (unmatched == nil || c.want != "none") {
				t.Errorf("-d %q chose %v and missed %q, not %s", c.patterns, chosen, unmatched, c.want)
			}
		}
	}
}
