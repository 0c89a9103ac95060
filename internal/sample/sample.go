// Package sample describes cards as their drivers do, for planning where they are not at hand. It serves
// tests and developers' tools, is no part of the miner, and imports only cl.
package sample

import "adit/cl"

const mib = 1 << 20

// ArcA770 is the card with 16 GB.
func ArcA770() *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: "Intel(R) Arc(TM) A770 Graphics", Vendor: "Intel(R) Corporation", VendorID: cl.VendorIntel, GPU: true,
		Platform: "Intel(R) OpenCL Graphics", Version: "OpenCL 3.0 NEO", Driver: "25.18.33578.6",
		Extensions: []string{"cl_intel_subgroups", "cl_intel_required_subgroup_size", "cl_khr_subgroup_shuffle", "cl_intel_subgroup_matrix_multiply_accumulate"},
		DeviceID:   0x56a0, ComputeUnits: 512, MaxLocalSize: 1024, SubGroupSizes: []int{8, 16, 32},
		LocalBytes: 64 << 10, CacheBytes: 16 * mib, MemoryBytes: 15473 * mib, MaxBufferBytes: 4<<30 - 8<<10,
	}
}

// ArcA380 has the smallest of Alchemist's chips.
func ArcA380() *cl.DeviceInfo {
	d := ArcA770()
	d.Name, d.DeviceID, d.ComputeUnits = "Intel(R) Arc(TM) A380 Graphics", 0x56a5, 128
	d.CacheBytes, d.MemoryBytes, d.MaxBufferBytes = 4*mib, 5783*mib, 2891*mib
	return d
}

// ArcB580 is a Battlemage card.
func ArcB580() *cl.DeviceInfo {
	d := ArcA770()
	d.Name, d.DeviceID, d.IPVersion, d.SubGroupSizes = "Intel(R) Arc(TM) B580 Graphics", 0xe20b, 0x05004000, []int{16, 32}
	d.ComputeUnits, d.LocalBytes, d.CacheBytes, d.MemoryBytes, d.MaxBufferBytes = 160, 128<<10, 18*mib, 11605*mib, 11605*mib
	return d
}

// Radeon is a card of 16 GB under ROCm.
func Radeon(chip string, wavefront, computeUnits int) *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: chip, Vendor: "Advanced Micro Devices, Inc.", VendorID: cl.VendorAMD, GPU: true,
		Platform: "AMD Accelerated Parallel Processing", Version: "OpenCL 2.0", Driver: "3649.0 (HSA1.1,LC)",
		Extensions:   []string{"cl_amd_device_attribute_query", "cl_khr_subgroups", "cl_amd_media_ops"},
		ComputeUnits: computeUnits, MaxLocalSize: 1024, SubGroupSizes: []int{wavefront},
		LocalBytes: 64 << 10, MemoryBytes: 16368 * mib, MaxBufferBytes: 13912 * mib,
	}
}

// RadeonWithHSAIL is an RX 580's chip under the driver for Windows.
func RadeonWithHSAIL() *cl.DeviceInfo {
	d := Radeon("Ellesmere", 64, 36)
	d.Driver = "3444.0 (PAL,HSAIL)"
	return d
}

// GeForce has an RTX 3070's compute units. Its largest buffer is a quarter of its memory, as on all of NVIDIA's cards.
func GeForce(capability int, memoryMiB uint64) *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: "NVIDIA GeForce", Vendor: "NVIDIA Corporation", VendorID: cl.VendorNVIDIA, GPU: true,
		Platform: "NVIDIA CUDA", Version: "OpenCL 3.0 CUDA", Driver: "580.65.06", Extensions: []string{"cl_nv_device_attribute_query"},
		ComputeCapability: capability, ComputeUnits: 46, MaxLocalSize: 1024,
		LocalBytes: 48 << 10, MemoryBytes: memoryMiB * mib, MaxBufferBytes: memoryMiB * mib / 4,
	}
}

// H100 is the card on which the shipped tuning was measured.
func H100() *cl.DeviceInfo {
	d := GeForce(90, 81079)
	d.Name, d.ComputeUnits = "NVIDIA H100 80GB HBM3", 132
	return d
}
