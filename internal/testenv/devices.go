package testenv

import (
	"strings"

	"adit/cl"
)

func gpu(info cl.DeviceInfo, pci string, mib uint64) cl.DeviceInfo {
	info.GPU, info.PCI, info.MemoryBytes, info.Version = true, pci, mib<<20, "OpenCL 3.0"
	info.MaxBufferBytes, info.LocalBytes = min(info.MemoryBytes/2, 4<<30-8192), max(info.LocalBytes, 48<<10)
	return info
}

// IntelGPU describes a card as Intel's driver does.
func IntelGPU(name string, id uint32, pci string, mib uint64) cl.DeviceInfo {
	return gpu(cl.DeviceInfo{
		Name: name, Vendor: "Intel(R) Corporation", VendorID: 0x8086, DeviceID: id, Platform: "Intel(R) OpenCL Graphics", ComputeUnits: 512, MaxLocalSize: 1024, LocalBytes: 64 << 10,
		Extensions: []string{"cl_intel_subgroups", "cl_intel_required_subgroup_size"}, SubGroupSizes: []int{8, 16, 32}, SharedMemory: strings.Contains(name, "UHD"),
	}, pci, mib)
}

// Radeon describes a card as ROCm does.
func Radeon(chip, board, pci string) cl.DeviceInfo {
	return gpu(cl.DeviceInfo{
		Name: chip, Board: board, Vendor: "Advanced Micro Devices, Inc.", VendorID: 0x1002, Platform: "AMD Accelerated Parallel Processing",
		ComputeUnits: 60, MaxLocalSize: 256, LocalBytes: 64 << 10, Extensions: []string{"cl_amd_device_attribute_query"}, SubGroupSizes: []int{64},
	}, pci, 16368)
}

// GeForce describes a card as NVIDIA's driver does.
func GeForce(name, pci string, mib uint64) cl.DeviceInfo {
	return gpu(cl.DeviceInfo{
		Name: name, Vendor: "NVIDIA Corporation", VendorID: 0x10de, Platform: "NVIDIA CUDA", ComputeUnits: 132, MaxLocalSize: 1024,
		Extensions: []string{"cl_nv_device_attribute_query"}, ComputeCapability: 90,
	}, pci, mib)
}

// Some devices as their drivers describe them, for tests that must run without the public data.
var (
	A770      = IntelGPU("Intel(R) Arc(TM) A770 Graphics", 0x56a0, "0000:03:00.0", 15473)
	A380      = IntelGPU("Intel(R) Arc(TM) A380 Graphics", 0x56a5, "0000:0a:00.0", 5783)
	UHD770    = IntelGPU("Intel(R) UHD Graphics 770", 0x4680, "0000:00:02.0", 12000)
	RadeonVII = Radeon("gfx906:sramecc+:xnack-", "AMD Radeon VII", "0000:06:00.0")
	RTX3060   = GeForce("NVIDIA GeForce RTX 3060", "0000:01:00.0", 12036)
	H100      = GeForce("NVIDIA H100 80GB HBM3", "0001:03:00.0", 81079)
	// PoCL gives Intel's number for any x86 processor.
	PoCL     = cl.DeviceInfo{Name: "pthread-znver3", Vendor: "AuthenticAMD", VendorID: 0x8086, Platform: "Portable Computing Language", SharedMemory: true}
	IntelCPU = cl.DeviceInfo{Name: "Core(TM) i5-12400", Vendor: "Intel(R) Corporation", VendorID: 0x8086, Platform: "Intel(R) OpenCL", SharedMemory: true}
)
