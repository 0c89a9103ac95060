package testenv

import (
	"strings"

	"adit/cl"
	"adit/internal/sample"
)

// IntelGPU is a GPU of Intel's at some address.
func IntelGPU(name string, id uint32, pci string, mib uint64) cl.DeviceInfo {
	d := sample.ArcA770()
	d.Name, d.DeviceID, d.SharedMemory = name, id, strings.Contains(name, "UHD")
	d.MemoryBytes, d.MaxBufferBytes = mib<<20, min(mib<<19, d.MaxBufferBytes)
	return at(pci, d)
}

// Radeon is a card under ROCm at some address.
func Radeon(chip, board, pci string) cl.DeviceInfo {
	d := sample.Radeon(chip, 64, 60)
	d.Board = board
	return at(pci, d)
}

// GeForce is a card of NVIDIA's at some address.
func GeForce(name, pci string, mib uint64) cl.DeviceInfo {
	d := sample.GeForce(86, mib)
	d.Name = name
	return at(pci, d)
}

func at(pci string, d *cl.DeviceInfo) cl.DeviceInfo {
	d.PCI = pci
	return *d
}

// Some devices with their places in a machine, for tests that choose among them.
var (
	A770      = at("0000:03:00.0", sample.ArcA770())
	A380      = at("0000:0a:00.0", sample.ArcA380())
	H100      = at("0001:03:00.0", sample.H100())
	UHD770    = IntelGPU("Intel(R) UHD Graphics 770", 0x4680, "0000:00:02.0", 12000)
	RadeonVII = Radeon("gfx906:sramecc+:xnack-", "AMD Radeon VII", "0000:06:00.0")
	RTX3060   = GeForce("NVIDIA GeForce RTX 3060", "0000:01:00.0", 12036)
	// PoCL gives Intel's number for any x86 processor.
	PoCL     = cl.DeviceInfo{Name: "pthread-znver3", Vendor: "AuthenticAMD", VendorID: 0x8086, Platform: "Portable Computing Language", SharedMemory: true}
	IntelCPU = cl.DeviceInfo{Name: "Core(TM) i5-12400", Vendor: "Intel(R) Corporation", VendorID: 0x8086, Platform: "Intel(R) OpenCL", SharedMemory: true}
)
