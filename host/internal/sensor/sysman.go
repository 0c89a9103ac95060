package sensor

import (
	"cmp"
	"fmt"
	"sync"

	"adit/internal/dynlib"
)

// A sysman holds the functions of Level Zero's system management, through which Intel's cards are read on Windows.
// They and the structures are as zes_api.h declares them. Each returns a status, which is 0 for success.
type sysman struct {
	init    func(flags uint32) int32
	drivers func(count *uint32, drivers *uintptr) int32

	devices, thermometers, powerDomains, fans, clocks zesList

	pciProperties         func(device uintptr, properties *zesPCIProperties) int32
	thermometerProperties func(thermometer uintptr, properties *zesTempProperties) int32
	temperature           func(thermometer uintptr, celsius *float64) int32
	energy                func(domain uintptr, microjoulesAndTime *[2]uint64) int32
	fanSpeed              func(fan uintptr, units int32, speed *int32) int32
	clockProperties       func(clock uintptr, properties *zesFreqProperties) int32
	clockState            func(clock uintptr, state *zesFreqState) int32

	mutex sync.Mutex
	// cards are by PCI address.
	cards map[string]*sysmanCard
}

// A zesList gives the number of an object's parts or, with room for them, their handles.
type zesList func(of uintptr, count *uint32, handles *uintptr) int32

// zesHead begins each structure, and says which it is.
type zesHead struct {
	stype int32
	_     uintptr
}

type zesPCIProperties struct {
	zesHead
	domain, bus, device, function uint32
	_                             [3]uint64
}

type zesTempProperties struct {
	zesHead
	sensor int32
	_      [7]uint32
}

type zesFreqProperties struct {
	zesHead
	domain int32
	_      [7]uint32
}

type zesFreqState struct {
	zesHead
	_      [4]float64
	actual float64
	_      uint32
}

const (
	zesTypePCIProperties  = 0x2
	zesTypeFreqProperties = 0x9
	zesTypeTempProperties = 0x14
	zesTypeFreqState      = 0x1b

	zesTempGlobal, zesTempGPU, zesTempMemory = 0, 1, 2
	zesFreqGPU, zesFreqMemory                = 0, 1
	zesFanRPM                                = 0
)

// A sysmanCard holds the handles of one card's parts: its thermometers and clocks by what they measure.
type sysmanCard struct {
	thermometers, clocks map[int32]uintptr
	powerDomains         map[uintptr]*energyCounter
	fans                 []uintptr
}

// loadSysman takes the library's name on Linux, where only tests load it.
func loadSysman(name string) *sysman {
	library, err := dynlib.Open(name, "ze_loader.dll")
	if err != nil {
		return nil
	}
	s := &sysman{cards: map[string]*sysmanCard{}}
	library.Bind(map[string]any{
		"zesInit":                         &s.init,
		"zesDriverGet":                    &s.drivers,
		"zesDeviceGet":                    &s.devices,
		"zesDeviceEnumTemperatureSensors": &s.thermometers,
		"zesDeviceEnumPowerDomains":       &s.powerDomains,
		"zesDeviceEnumFans":               &s.fans,
		"zesDeviceEnumFrequencyDomains":   &s.clocks,
		"zesDevicePciGetProperties":       &s.pciProperties,
		"zesTemperatureGetProperties":     &s.thermometerProperties,
		"zesTemperatureGetState":          &s.temperature,
		"zesPowerGetEnergyCounter":        &s.energy,
		"zesFanGetState":                  &s.fanSpeed,
		"zesFrequencyGetProperties":       &s.clockProperties,
		"zesFrequencyGetState":            &s.clockState,
	})
	if s.init(0) != success {
		return nil
	}
	drivers := zesList(func(_ uintptr, count *uint32, handles *uintptr) int32 { return s.drivers(count, handles) })
	for _, driver := range drivers.of(0) {
		for _, device := range s.devices.of(driver) {
			if pci := (zesPCIProperties{zesHead: zesHead{stype: zesTypePCIProperties}}); s.pciProperties(device, &pci) == success {
				s.cards[fmt.Sprintf("%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device, pci.function)] = s.findParts(device)
			}
		}
	}
	return s
}

func (list zesList) of(object uintptr) []uintptr {
	var count uint32
	if list(object, &count, nil) != success || count == 0 {
		return nil
	}
	handles := make([]uintptr, count)
	if list(object, &count, &handles[0]) != success {
		return nil
	}
	return handles[:count]
}

func (s *sysman) findParts(device uintptr) *sysmanCard {
	card := &sysmanCard{map[int32]uintptr{}, map[int32]uintptr{}, map[uintptr]*energyCounter{}, s.fans.of(device)}
	for _, handle := range s.thermometers.of(device) {
		if p := (zesTempProperties{zesHead: zesHead{stype: zesTypeTempProperties}}); s.thermometerProperties(handle, &p) == success {
			card.thermometers[p.sensor] = handle
		}
	}
	for _, handle := range s.clocks.of(device) {
		if p := (zesFreqProperties{zesHead: zesHead{stype: zesTypeFreqProperties}}); s.clockProperties(handle, &p) == success {
			card.clocks[p.domain] = handle
		}
	}
	for _, handle := range s.powerDomains.of(device) {
		card.powerDomains[handle] = new(energyCounter)
	}
	return card
}

func (s *sysman) read(pci string) (r Reading) {
	if s == nil || s.cards[pci] == nil {
		return r
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	card := s.cards[pci]
	// The hottest sensor of all stands in for the chip's only on a card that has no such one.
	r.Celsius = s.celsius(cmp.Or(card.thermometers[zesTempGPU], card.thermometers[zesTempGlobal]))
	r.MemoryCelsius = s.celsius(card.thermometers[zesTempMemory])
	r.CoreMHz, r.MemoryMHz = s.megahertz(card.clocks[zesFreqGPU]), s.megahertz(card.clocks[zesFreqMemory])
	// The domains lie within each other, so the one that draws most is the widest.
	for handle, counter := range card.powerDomains {
		var energy [2]uint64
		r.Watts = higher(r.Watts, counter.watts(given(s.energy(handle, &energy), &energy[0])))
	}
	for _, fan := range card.fans {
		var rpm int32
		r.FanRPM = higher(r.FanRPM, given(s.fanSpeed(fan, zesFanRPM, &rpm), &rpm))
	}
	return r
}

func (s *sysman) celsius(thermometer uintptr) *float64 {
	if thermometer == 0 {
		return nil
	}
	var celsius float64
	return given(s.temperature(thermometer, &celsius), &celsius)
}

func (s *sysman) megahertz(clock uintptr) *float64 {
	if clock == 0 {
		return nil
	}
	state := zesFreqState{zesHead: zesHead{stype: zesTypeFreqState}}
	return given(s.clockState(clock, &state), &state.actual)
}

func higher(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}
