package sensor

import (
	"reflect"
	"sync"

	"adit/internal/dynlib"

	"github.com/ebitengine/purego"
)

// An nvml holds the functions of NVIDIA's management library, as nvml.h declares them.
// Each returns a status, and leaves its result alone unless that is success.
type nvml struct {
	init          func() int32
	handle        func(pciBusID string, device *uintptr) int32
	temperature   func(device uintptr, sensor int32, celsius *uint32) int32
	power         func(device uintptr, milliwatts *uint32) int32
	fan           func(device uintptr, percent *uint32) int32
	clock         func(device uintptr, clock int32, megahertz *uint32) int32
	threshold     func(device uintptr, threshold int32, celsius *uint32) int32
	memoryInfo    func(device uintptr, totalFreeUsed *[3]uint64) int32
	displayActive func(device uintptr, active *uint32) int32
}

const (
	nvmlSuccess        = 0
	nvmlTemperatureGPU = 0
	nvmlClockGraphics  = 0
	nvmlClockMemory    = 2
	nvmlSlowdown       = 1
)

// systemNVML is nil where the library is missing or its driver is not running.
var systemNVML = sync.OnceValue(func() *nvml { return loadNVML("libnvidia-ml.so.1") })

// loadNVML takes the library's name on Linux.
func loadNVML(name string) *nvml {
	library, err := dynlib.Open(name, "nvml.dll")
	if err != nil {
		return nil
	}
	n := new(nvml)
	for symbol, function := range map[string]any{
		"nvmlInit_v2":                       &n.init,
		"nvmlDeviceGetHandleByPciBusId_v2":  &n.handle,
		"nvmlDeviceGetTemperature":          &n.temperature,
		"nvmlDeviceGetPowerUsage":           &n.power,
		"nvmlDeviceGetFanSpeed":             &n.fan,
		"nvmlDeviceGetClockInfo":            &n.clock,
		"nvmlDeviceGetTemperatureThreshold": &n.threshold,
		"nvmlDeviceGetMemoryInfo":           &n.memoryInfo,
		"nvmlDeviceGetDisplayActive":        &n.displayActive,
	} {
		if address, err := library.Symbol(symbol); err == nil {
			purego.RegisterFunc(function, address)
		} else {
			refuseCalls(function)
		}
	}
	if n.init() != nvmlSuccess {
		return nil
	}
	return n
}

// refuseCalls stands in for a function that the library lacks, so that the card's other readings go on.
func refuseCalls(function any) {
	const functionNotFound = int32(13)
	f := reflect.ValueOf(function).Elem()
	f.Set(reflect.MakeFunc(f.Type(), func([]reflect.Value) []reflect.Value { return []reflect.Value{reflect.ValueOf(functionNotFound)} }))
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
		Celsius:         result(n.temperature(device, nvmlTemperatureGPU, value)),
		CriticalCelsius: result(n.threshold(device, nvmlSlowdown, value)),
		Watts:           scaled(result(n.power(device, value)), 1e3),
		FanPercent:      result(n.fan(device, value)),
		CoreMHz:         result(n.clock(device, nvmlClockGraphics, value)),
		MemoryMHz:       result(n.clock(device, nvmlClockMemory, value)),
	}
}

func (n *nvml) memory(pci string) (m Memory) {
	var device uintptr
	if n == nil || n.handle(pci, &device) != nvmlSuccess {
		return m
	}
	if bytes := new([3]uint64); n.memoryInfo(device, bytes) == nvmlSuccess {
		m.FreeBytes = max(bytes[1], 1)
	}
	active := new(uint32)
	m.Headless = n.displayActive(device, active) == nvmlSuccess && *active == 0
	return m
}
