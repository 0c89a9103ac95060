package sensor

import (
	"cmp"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"adit/internal/dynlib"
)

// An adl holds the functions of AMD's Display Library, through which its cards are read on Windows. The structures are
// as adl_structures.h declares them there. Each function returns a status, which is 0 for success.
type adl struct {
	create       func(allocate uintptr, onlyPresent int32, context *uintptr) int32
	adapterCount func(context uintptr, count *int32) int32
	adapterInfo  func(context uintptr, adapters *adlAdapter, bytes int32) int32
	// Cards from the Radeon VII on have a log of all their sensors. Polaris and Vega have a call for each.
	sensorLog   func(context uintptr, adapter int32, log *adlSensorLog) int32
	temperature func(context uintptr, adapter, sensor int32, millidegrees *int32) int32
	power       func(context uintptr, adapter, kind int32, wattsTimes256 *int32) int32

	// A context serves one call at a time.
	mutex   sync.Mutex
	context uintptr
	// adapters has the index of each PCI address.
	adapters map[string]int32
}

type adlAdapter struct {
	_, index              int32
	_                     [256]byte
	bus, device, function int32
	_                     [1296]byte
}

type adlSensorLog struct {
	size    int32
	sensors [256]struct{ supported, value int32 }
}

// The places in an adlSensorLog.
const (
	adlCoreClock           = 1
	adlMemoryClock         = 2
	adlEdgeTemperature     = 8
	adlMemoryTemperature   = 9
	adlFanRPM              = 14
	adlFanPercent          = 15
	adlChipPower           = 23
	adlHotSpotTemperature  = 27
	adlGraphicsTemperature = 28
	adlBoardPower          = 73
)

const (
	adlEdgeSensor = 1
	adlTotalPower = 0
)

// loadADL takes the library's name on Linux, where only tests load it.
func loadADL(name string) *adl {
	library, err := dynlib.Open(name, "atiadlxx.dll")
	if err != nil {
		return nil
	}
	a := &adl{adapters: map[string]int32{}}
	library.Bind(map[string]any{
		"ADL2_Main_Control_Create":          &a.create,
		"ADL2_Adapter_NumberOfAdapters_Get": &a.adapterCount,
		"ADL2_Adapter_AdapterInfo_Get":      &a.adapterInfo,
		"ADL2_New_QueryPMLogData_Get":       &a.sensorLog,
		"ADL2_OverdriveN_Temperature_Get":   &a.temperature,
		"ADL2_Overdrive6_CurrentPower_Get":  &a.power,
	})
	var count int32
	if a.create(allocator(), 1, &a.context) != success || a.adapterCount(a.context, &count) != success || count <= 0 {
		return nil
	}
	adapters := make([]adlAdapter, count)
	if a.adapterInfo(a.context, &adapters[0], count*int32(unsafe.Sizeof(adapters[0]))) != success {
		return nil
	}
	// A card is listed once for each of its outputs, and any of them will do. ADL knows no PCI domains.
	for _, adapter := range adapters {
		pci := fmt.Sprintf("0000:%02x:%02x.%x", adapter.bus, adapter.device, adapter.function)
		if _, listed := a.adapters[pci]; !listed {
			a.adapters[pci] = adapter.index
		}
	}
	return a
}

// allocator gives C's malloc as ADL calls it, with a size of 32 bits, or else 0.
func allocator() uintptr {
	c, err := dynlib.Open("libc.so.6", "msvcrt.dll")
	if err != nil {
		return 0
	}
	var malloc func(bytes uintptr) uintptr
	purego.RegisterLibFunc(&malloc, uintptr(c), "malloc")
	return purego.NewCallback(func(bytes uint32) uintptr { return malloc(uintptr(bytes)) })
}

func (a *adl) read(pci string) (r Reading) {
	if a == nil {
		return r
	}
	adapter, listed := a.adapters[pci]
	if !listed {
		return r
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if log := (adlSensorLog{size: int32(unsafe.Sizeof(adlSensorLog{}))}); a.sensorLog(a.context, adapter, &log) == success {
		r = Reading{
			Celsius:       cmp.Or(log.at(adlEdgeTemperature), log.at(adlGraphicsTemperature)),
			MemoryCelsius: log.at(adlMemoryTemperature), HotSpotCelsius: log.at(adlHotSpotTemperature),
			Watts:      cmp.Or(log.at(adlBoardPower), log.at(adlChipPower)),
			FanPercent: log.at(adlFanPercent), FanRPM: log.at(adlFanRPM),
			CoreMHz: log.at(adlCoreClock), MemoryMHz: log.at(adlMemoryClock),
		}
	}
	var value int32
	if r.Celsius == nil {
		r.Celsius = scaled(given(a.temperature(a.context, adapter, adlEdgeSensor, &value), &value), 1e3)
	}
	if r.Watts == nil {
		r.Watts = scaled(given(a.power(a.context, adapter, adlTotalPower, &value), &value), 256)
	}
	return r
}

func (log *adlSensorLog) at(place int) *float64 {
	if log.sensors[place].supported == 0 {
		return nil
	}
	return new(float64(log.sensors[place].value))
}
