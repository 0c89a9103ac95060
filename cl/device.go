package cl

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

var (
	getPlatformIDs  = declare("clGetPlatformIDs")
	getPlatformInfo = declare("clGetPlatformInfo")
	getDeviceIDs    = declare("clGetDeviceIDs")
	getDeviceInfo   = declare("clGetDeviceInfo")
)

const (
	platformName = 0x0902

	deviceTypeCPU = 1 << 1
	deviceTypeGPU = 1 << 2
	deviceTypeAll = 0xffffffff

	deviceType               = 0x1000
	deviceVendorID           = 0x1001
	deviceMaxComputeUnits    = 0x1002
	deviceMaxWorkGroupSize   = 0x1004
	deviceMaxMemAllocSize    = 0x1010
	deviceGlobalMemCacheSize = 0x101e
	deviceGlobalMemSize      = 0x101f
	deviceLocalMemSize       = 0x1023
	deviceName               = 0x102b
	deviceVendor             = 0x102c
	driverVersion            = 0x102d
	deviceVersion            = 0x102f
	deviceExtensions         = 0x1030
	deviceHostUnifiedMemory  = 0x1035

	deviceComputeMajorNV      = 0x4000
	deviceComputeMinorNV      = 0x4001
	devicePCIBusNV            = 0x4008
	devicePCISlotNV           = 0x4009
	deviceMaxWorkGroupSizeAMD = 0x4031
	deviceTopologyAMD         = 0x4037
	deviceBoardNameAMD        = 0x4038
	deviceFreeMemoryAMD       = 0x4039
	deviceWavefrontWidthAMD   = 0x4043
	deviceSubGroupSizesIntel  = 0x4108
	devicePCIBusInfoKHR       = 0x410f
	deviceIPVersionIntel      = 0x4250
	deviceIDIntel             = 0x4251
)

// A Device is a card, or a processor, of one platform.
type Device struct {
	id uintptr
	DeviceInfo
}

// DeviceInfo is what a driver says of a device: plain data, which may be stored or sent on.
type DeviceInfo struct {
	// Name is the driver's. AMD's is the chip, such as "gfx1030"; Board then names the card.
	Name, Board string
	Vendor      string
	VendorID    uint32
	Platform    string
	Driver      string
	Version     string
	Extensions  []string
	// PCI is the address, as in "0000:03:00.0", or empty if the driver gives none that is this card's alone.
	PCI string

	GPU bool
	// SharedMemory is the driver's word that the device uses the host's memory. Integrated knows better.
	SharedMemory bool

	ComputeUnits int
	// MaxLocalSize is the largest work-group of a kernel that declares its size.
	MaxLocalSize   int
	LocalBytes     uint64
	MemoryBytes    uint64
	MaxBufferBytes uint64
	// FreeBytes is 0 unless someone has asked: see AskFreeMemory.
	FreeBytes uint64
	// CacheBytes is the last level on Intel's drivers since 2023. AMD's give one compute unit's first level,
	// NVIDIA's the sum of the first levels, and Rusticl 0.
	CacheBytes uint64

	// SubGroupSizes lists the widths that Intel's drivers can be asked for, or AMD's wavefront width.
	SubGroupSizes []int
	// ComputeCapability is NVIDIA's, as major*10 + minor.
	ComputeCapability int
	// DeviceID and IPVersion are Intel's: the PCI id, and the design's version in fields of 10, 8 and 14 bits.
	DeviceID, IPVersion uint32
}

// Has says whether the device lists an extension.
func (d *DeviceInfo) Has(extension string) bool { return slices.Contains(d.Extensions, extension) }

// A Listing is what the system's OpenCL drivers offer, in their own order.
type Listing struct {
	Devices []DeviceInfo
	// NoLoader says that the system has no OpenCL library.
	NoLoader bool
	// Problems are the errors met on the way. The devices of other drivers are listed all the same.
	Problems []string
}

// List loads OpenCL and asks every driver, and gives the devices themselves too. With a loader and no driver, there are none.
func List() (listing Listing, all []*Device) {
	if err := load(); err != nil {
		return Listing{NoLoader: errors.Is(err, errNoLoader), Problems: []string{err.Error()}}, nil
	}
	platforms, err := listIDs(getPlatformIDs, platformNotFound)
	if err != nil {
		return Listing{Problems: []string{err.Error()}}, nil
	}
	for _, platform := range platforms {
		devices, err := devicesOf(platform)
		if err != nil {
			listing.Problems = append(listing.Problems, err.Error())
		}
		for _, device := range devices {
			all, listing.Devices = append(all, device), append(listing.Devices, device.DeviceInfo)
		}
	}
	return listing, all
}

// devicesOf lists one driver's devices, which may be none.
func devicesOf(platform uintptr) ([]*Device, error) {
	name, err := queryText(getPlatformInfo, platform, platformName)
	if err != nil {
		return nil, err
	}
	ids, err := listIDs(getDeviceIDs, deviceNotFound, platform, deviceTypeAll)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	devices := make([]*Device, len(ids))
	for i, id := range ids {
		devices[i] = &Device{id: id, DeviceInfo: DeviceInfo{Platform: name}}
		if err := devices[i].describe(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		devices[i].describeExtensions()
	}
	dropSharedAddresses(devices, runtime.GOOS)
	return devices, nil
}

// dropSharedAddresses clears an address that a driver gives to several of its devices, lest they be
// taken for one card. The vendors' own queries leave out the PCI domain, and the parts of a divided
// card have one address between them. AMD's driver for Windows meets neither case, and does list one card twice.
func dropSharedAddresses(devices []*Device, system string) {
	holders := map[string]int{}
	for _, d := range devices {
		holders[d.PCI]++
	}
	for _, d := range devices {
		if holders[d.PCI] > 1 && (system != "windows" || d.VendorID != VendorAMD) {
			d.PCI = ""
		}
	}
}

// listIDs calls clGetPlatformIDs or clGetDeviceIDs, which report an empty list as the error `none`.
func listIDs(f *function, none Code, keys ...uintptr) ([]uintptr, error) {
	var count uint32
	err := f.queryInto(keys, 0, 0, uintptr(unsafe.Pointer(&count)))
	if errors.Is(err, none) {
		return nil, nil
	}
	if err != nil || count == 0 {
		return nil, err
	}
	ids := make([]uintptr, count)
	return ids, f.queryInto(keys, uintptr(count), uintptr(unsafe.Pointer(&ids[0])), 0)
}

func queryText(f *function, keys ...uintptr) (string, error) {
	raw, err := queryList[byte](f, keys...)
	text, _, _ := strings.Cut(string(raw), "\x00")
	return strings.TrimSpace(text), err
}

// describe asks what every OpenCL 1.2 device must answer.
func (d *Device) describe() error {
	var failure error
	keep := func(err error) {
		if failure == nil {
			failure = err
		}
	}
	text := func(key uintptr) string {
		value, err := queryText(getDeviceInfo, d.id, key)
		keep(err)
		return value
	}
	word := func(key uintptr) uint32 {
		value, err := queryValue[uint32](getDeviceInfo, d.id, key)
		keep(err)
		return value
	}
	long := func(key uintptr) uint64 {
		value, err := queryValue[uint64](getDeviceInfo, d.id, key)
		keep(err)
		return value
	}
	d.Name, d.Vendor, d.VendorID = text(deviceName), text(deviceVendor), word(deviceVendorID)
	d.Driver, d.Version = text(driverVersion), text(deviceVersion)
	d.Extensions = strings.Fields(text(deviceExtensions))
	// A simulator claims every type.
	d.GPU = long(deviceType)&(deviceTypeCPU|deviceTypeGPU) == deviceTypeGPU
	d.SharedMemory = word(deviceHostUnifiedMemory) != 0
	d.ComputeUnits, d.MaxLocalSize = int(word(deviceMaxComputeUnits)), int(long(deviceMaxWorkGroupSize))
	d.LocalBytes, d.CacheBytes = long(deviceLocalMemSize), long(deviceGlobalMemCacheSize)
	d.MemoryBytes, d.MaxBufferBytes = long(deviceGlobalMemSize), long(deviceMaxMemAllocSize)
	return failure
}

// describeExtensions asks what only some drivers answer. A query that fails leaves its field empty.
func (d *Device) describeExtensions() {
	word := func(key uintptr) int {
		value, _ := queryValue[uint32](getDeviceInfo, d.id, key)
		return int(value)
	}
	if d.Has("cl_intel_required_subgroup_size") {
		sizes, _ := queryList[uint64](getDeviceInfo, d.id, deviceSubGroupSizesIntel)
		for _, size := range sizes {
			d.SubGroupSizes = append(d.SubGroupSizes, int(size))
		}
	}
	if d.Has("cl_intel_device_attribute_query") {
		d.DeviceID, d.IPVersion = uint32(word(deviceIDIntel)), uint32(word(deviceIPVersionIntel))
	}
	if d.Has("cl_amd_device_attribute_query") {
		d.Board, _ = queryText(getDeviceInfo, d.id, deviceBoardNameAMD)
		// The standard query gives the size that AMD prefers, and not the limit.
		limit, _ := queryValue[uint64](getDeviceInfo, d.id, deviceMaxWorkGroupSizeAMD)
		d.MaxLocalSize = max(d.MaxLocalSize, int(limit))
		if width := word(deviceWavefrontWidthAMD); width > 0 {
			d.SubGroupSizes = []int{width}
		}
	}
	if d.Has("cl_nv_device_attribute_query") {
		d.ComputeCapability = 10*word(deviceComputeMajorNV) + word(deviceComputeMinorNV)
	}
	d.PCI = d.pciAddress()
}

// AskFreeMemory sets FreeBytes to what is free now, if the driver tells, as only AMD's does. On Windows
// that opens the card, which is slow and may hang, so it is no part of listing the devices.
func (d *Device) AskFreeMemory() {
	if d.Has("cl_amd_device_attribute_query") {
		// In KiB: all that is free, and the largest block of it.
		free, _ := queryValue[[2]uint64](getDeviceInfo, d.id, deviceFreeMemoryAMD)
		d.FreeBytes = free[0] << 10
	}
}

func (d *Device) pciAddress() string {
	const format = "%04x:%02x:%02x.%x"
	if d.Has("cl_khr_pci_bus_info") {
		if at, err := queryValue[[4]uint32](getDeviceInfo, d.id, devicePCIBusInfoKHR); err == nil {
			return fmt.Sprintf(format, at[0], at[1], at[2], at[3])
		}
	}
	if d.Has("cl_amd_device_attribute_query") {
		// cl_device_topology_amd: a type, where 1 is PCIe, and bus, device and function in its last bytes.
		if at, err := queryValue[[24]byte](getDeviceInfo, d.id, deviceTopologyAMD); err == nil && at[0] == 1 {
			return fmt.Sprintf(format, 0, at[21], at[22], at[23])
		}
	}
	if d.Has("cl_nv_device_attribute_query") {
		bus, busErr := queryValue[uint32](getDeviceInfo, d.id, devicePCIBusNV)
		slot, slotErr := queryValue[uint32](getDeviceInfo, d.id, devicePCISlotNV)
		if busErr == nil && slotErr == nil {
			return fmt.Sprintf(format, 0, bus, slot>>3, slot&7)
		}
	}
	return ""
}
