package algo

import "adit/cl"

// Cards as their drivers describe them, for planning where they are not at hand.
func arcA770() *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: "Intel(R) Arc(TM) A770 Graphics", VendorID: 0x8086, Version: "OpenCL 3.0 NEO", GPU: true,
		Extensions:   []string{"cl_intel_subgroups", "cl_intel_required_subgroup_size", "cl_khr_subgroup_shuffle", "cl_intel_subgroup_matrix_multiply_accumulate"},
		ComputeUnits: 512, MaxLocalSize: 1024, LocalBytes: 64 << 10, MemoryBytes: 15473 << 20, MaxBufferBytes: 4<<30 - 8<<10,
		SubGroupSizes: []int{8, 16, 32},
	}
}

func radeon(chip string, wavefront, computeUnits int) *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: chip, VendorID: 0x1002, Version: "OpenCL 2.0", GPU: true,
		Extensions:   []string{"cl_amd_device_attribute_query", "cl_khr_subgroups"},
		ComputeUnits: computeUnits, MaxLocalSize: 256, LocalBytes: 64 << 10, MemoryBytes: 16368 << 20, MaxBufferBytes: 13912 << 20,
		SubGroupSizes: []int{wavefront},
	}
}

func h100() *cl.DeviceInfo {
	return &cl.DeviceInfo{
		Name: "NVIDIA H100 80GB HBM3", VendorID: 0x10de, Version: "OpenCL 3.0 CUDA", GPU: true,
		Extensions:   []string{"cl_nv_device_attribute_query"},
		ComputeUnits: 132, MaxLocalSize: 1024, LocalBytes: 48 << 10, MemoryBytes: 81079 << 20, MaxBufferBytes: 20269 << 20,
		ComputeCapability: 90,
	}
}
