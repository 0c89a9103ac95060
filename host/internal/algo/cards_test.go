package algo

import "adit/cl"

// Cards as their drivers describe them, for planning where they are not at hand.
func arcA770() *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: "Intel(R) Arc(TM) A770 Graphics", VendorID: 0x8086, Version: "OpenCL 3.0 NEO", GPU: true,
		Extensions:   []string{"cl_intel_subgroups", "cl_intel_required_subgroup_size", "cl_khr_subgroup_shuffle", "cl_intel_subgroup_matrix_multiply_accumulate"},
		ComputeUnits: 512, MaxLocalSize: 1024, LocalBytes: 64 << 10, MemoryBytes: 15473 << 20, MaxBufferBytes: 4<<30 - 8<<10,
		SubGroupSizes: []int{8, 16, 32}, CacheBytes: 16 << 20, DeviceID: 0x56a0,
	}
}

func arcB580() *cl.DeviceInfo {
	d := arcA770()
	d.Name, d.DeviceID, d.IPVersion, d.SubGroupSizes = "Intel(R) Arc(TM) B580 Graphics", 0xe20b, 0x05004000, []int{16, 32}
	d.ComputeUnits, d.LocalBytes, d.CacheBytes, d.MemoryBytes, d.MaxBufferBytes = 160, 128<<10, 18<<20, 11605<<20, 11605<<20
	return d
}

func radeon(chip string, wavefront, computeUnits int) *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: chip, VendorID: 0x1002, Version: "OpenCL 2.0", Driver: "3649.0 (HSA1.1,LC)", GPU: true,
		Extensions:   []string{"cl_amd_device_attribute_query", "cl_khr_subgroups"},
		ComputeUnits: computeUnits, MaxLocalSize: 1024, LocalBytes: 64 << 10, MemoryBytes: 16368 << 20, MaxBufferBytes: 13912 << 20,
		SubGroupSizes: []int{wavefront},
	}
}

func radeonWithHSAIL() *cl.DeviceInfo {
	d := radeon("Ellesmere", 64, 36)
	d.Driver, d.Extensions = "3380.4 (PAL,HSAIL)", append(d.Extensions, "cl_amd_media_ops")
	return d
}

func h100() *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: "NVIDIA H100 80GB HBM3", VendorID: 0x10de, Version: "OpenCL 3.0 CUDA", GPU: true,
		Extensions:   []string{"cl_nv_device_attribute_query"},
		ComputeUnits: 132, MaxLocalSize: 1024, LocalBytes: 48 << 10, MemoryBytes: 81079 << 20, MaxBufferBytes: 20269 << 20,
		ComputeCapability: 90,
	}
}
