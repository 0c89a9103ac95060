package sensor

import "adit/internal/dynlib"

// An nvml holds the functions of NVIDIA's management library, as nvml.h declares them.
// Each returns a status, and leaves its result alone unless that is success.
type nvml struct {
	handle        func(pciBusID string, device *uintptr) int32
	temperature   func(device uintptr, sensor int32, celsius *uint32) int32
	power         func(device uintptr, milliwatts *uint32) int32
	fan           func(device uintptr, percent *uint32) int32
	clock         func(device uintptr, clock int32, megahertz *uint32) int32
	threshold     func(device uintptr, threshold int32, celsius *uint32) int32
	memoryInfo    func(device uintptr, totalFreeUsed *[3]uint64) int32
	displayActive func(device uintptr, active *uint32) int32
	fields        func(device uintptr, count int32, fields *nvmlField) int32
}

// An nvmlField is a question by its id, with a status and an answer of its own.
type nvmlField struct {
	id                uint32
	_                 [5]uint32
	valueType, status int32
	// value is a union of eight bytes.
	value uint32
	_     uint32
}

const (
	nvmlTemperatureGPU    = 0
	nvmlClockGraphics     = 0
	nvmlClockMemory       = 2
	nvmlSlowdown          = 1
	nvmlMemoryTemperature = 82
	nvmlUnsignedInt       = 1
)

// loadNVML takes the library's name on Linux.
func loadNVML(name string) *nvml {
	n := new(nvml)
	started := dynlib.OpenNVML(name, map[string]any{
		"nvmlDeviceGetHandleByPciBusId_v2":  &n.handle,
		"nvmlDeviceGetTemperature":          &n.temperature,
		"nvmlDeviceGetPowerUsage":           &n.power,
		"nvmlDeviceGetFanSpeed":             &n.fan,
		"nvmlDeviceGetClockInfo":            &n.clock,
		"nvmlDeviceGetTemperatureThreshold": &n.threshold,
		"nvmlDeviceGetMemoryInfo":           &n.memoryInfo,
		"nvmlDeviceGetDisplayActive":        &n.displayActive,
		"nvmlDeviceGetFieldValues":          &n.fields,
	})
	if !started {
		return nil
	}
	return n
}

func (n *nvml) read(pci string) Reading {
	var device uintptr
	if n == nil || n.handle(pci, &device) != success {
		return Reading{}
	}
	value := new(uint32)
	result := func(status int32) *float64 { return given(status, value) }
	return Reading{
		Celsius:         result(n.temperature(device, nvmlTemperatureGPU, value)),
		MemoryCelsius:   n.memoryCelsius(device),
		CriticalCelsius: result(n.threshold(device, nvmlSlowdown, value)),
		Watts:           scaled(result(n.power(device, value)), 1e3),
		FanPercent:      result(n.fan(device, value)),
		CoreMHz:         result(n.clock(device, nvmlClockGraphics, value)),
		MemoryMHz:       result(n.clock(device, nvmlClockMemory, value)),
	}
}

// memoryCelsius is given only by cards with HBM. NVML has no call for a GeForce's memory, or for any hot spot.
func (n *nvml) memoryCelsius(device uintptr) *float64 {
	field := nvmlField{id: nvmlMemoryTemperature}
	if n.fields(device, 1, &field) != success || field.valueType != nvmlUnsignedInt {
		return nil
	}
	return given(field.status, &field.value)
}

func (n *nvml) memory(pci string) (m Memory) {
	var device uintptr
	if n == nil || n.handle(pci, &device) != success {
		return m
	}
	if bytes := new([3]uint64); n.memoryInfo(device, bytes) == success {
		m.FreeBytes = max(bytes[1], 1)
	}
	active := new(uint32)
	m.Headless = n.displayActive(device, active) == success && *active == 0
	return m
}
