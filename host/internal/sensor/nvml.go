package sensor

import (
	"sync"

	"github.com/ebitengine/purego"
)

// An nvml holds the functions of NVIDIA's management library, as nvml.h declares them.
// Each returns a status, and leaves its result alone unless that is success.
type nvml struct {
	init        func() int32
	handle      func(pciBusID string, device *uintptr) int32
	temperature func(device uintptr, sensor int32, celsius *uint32) int32
	power       func(device uintptr, milliwatts *uint32) int32
	fan         func(device uintptr, percent *uint32) int32
	clock       func(device uintptr, clock int32, megahertz *uint32) int32
}

const (
	nvmlSuccess        = 0
	nvmlTemperatureGPU = 0
	nvmlClockGraphics  = 0
	nvmlClockMemory    = 2
)

// systemNVML is nil where the library is missing or its driver is not running.
var systemNVML = sync.OnceValue(func() *nvml { return loadNVML(nvmlLibrary) })

func loadNVML(name string) *nvml {
	library, err := openLibrary(name)
	if err != nil {
		return nil
	}
	n := new(nvml)
	for symbol, function := range map[string]any{
		"nvmlInit_v2":                      &n.init,
		"nvmlDeviceGetHandleByPciBusId_v2": &n.handle,
		"nvmlDeviceGetTemperature":         &n.temperature,
		"nvmlDeviceGetPowerUsage":          &n.power,
		"nvmlDeviceGetFanSpeed":            &n.fan,
		"nvmlDeviceGetClockInfo":           &n.clock,
	} {
		address, err := findSymbol(library, symbol)
		if err != nil {
			return nil
		}
		purego.RegisterFunc(function, address)
	}
	if n.init() != nvmlSuccess {
		return nil
	}
	return n
}

func (n *nvml) read(pci string) Reading {
	var device uintptr
	if n == nil || n.handle(pci, &device) != nvmlSuccess {
		return Reading{}
	}
	value := new(uint32)
	result := func(status int32) *float64 {
		if status != nvmlSuccess {
			return nil
		}
		return new(float64(*value))
	}
	return Reading{
		Celsius:    result(n.temperature(device, nvmlTemperatureGPU, value)),
		Watts:      scaled(result(n.power(device, value)), 1e3),
		FanPercent: result(n.fan(device, value)),
		CoreMHz:    result(n.clock(device, nvmlClockGraphics, value)),
		MemoryMHz:  result(n.clock(device, nvmlClockMemory, value)),
	}
}
