package power

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"adit/internal/dynlib"
)

// An nvml holds the functions of NVIDIA's management library that change a card, as nvml.h declares them.
type nvml struct {
	handle        func(pciBusID string, device *uintptr) int32
	powerLimit    func(device uintptr, milliwatts *uint32) int32
	powerRange    func(device uintptr, least, most *uint32) int32
	setPowerLimit func(device uintptr, milliwatts uint32) int32
	clockReasons  func(device uintptr, reasons *uint64) int32
	lockClocks    func(device uintptr, least, most uint32) int32
}

const (
	nvmlNotSupported = 3
	nvmlNoPermission = 4

	nvmlUserClocks     = 2
	nvmlUnlimitedClock = 0xffffff02
)

var systemNVML = sync.OnceValue(func() *nvml { return loadNVML("libnvidia-ml.so.1") })

// loadNVML takes the library's name on Linux. It gives nil if that does not start.
func loadNVML(name string) *nvml {
	n := new(nvml)
	started := dynlib.OpenNVML(name, map[string]any{
		"nvmlDeviceGetHandleByPciBusId_v2":             &n.handle,
		"nvmlDeviceGetPowerManagementLimit":            &n.powerLimit,
		"nvmlDeviceGetPowerManagementLimitConstraints": &n.powerRange,
		"nvmlDeviceSetPowerManagementLimit":            &n.setPowerLimit,
		"nvmlDeviceGetCurrentClocksThrottleReasons":    &n.clockReasons,
		"nvmlDeviceSetGpuLockedClocks":                 &n.lockClocks,
	})
	if !started {
		return nil
	}
	return n
}

func nvmlError(status int32) error {
	switch status {
	case 0:
		return nil
	case nvmlNoPermission:
		return fs.ErrPermission
	case nvmlNotSupported, dynlib.Absent:
		return fmt.Errorf("on this card and driver that is an %w", errors.ErrUnsupported)
	}
	return fmt.Errorf("NVIDIA's driver gives error %d", status)
}

func (n *nvml) controls(pci string) [len(quantities)]control {
	card := nvmlCard{nvml: n}
	// A card is always its slot's function 0, and must not be found under a second address.
	if n == nil || !strings.HasSuffix(pci, ".0") || n.handle(pci, &card.device) != 0 {
		none := lacking{errors.New("NVIDIA's management library is missing, or does not find the card")}
		return [...]control{none, none}
	}
	return [...]control{nvmlPower(card), nvmlClock(card)}
}

type nvmlCard struct {
	*nvml
	device uintptr
}

type nvmlPower nvmlCard

func (c nvmlPower) read() (setting, error) {
	var now, least, most uint32
	// A card that gives no range refuses what lies outside it.
	c.powerRange(c.device, &least, &most)
	err := nvmlError(c.powerLimit(c.device, &now))
	return setting{[]int64{int64(now) * 1000}, int64(least) * 1000}, err
}

func (c nvmlPower) set(levels []int64) error {
	return nvmlError(c.setPowerLimit(c.device, uint32(levels[0]/1000)))
}

// An nvmlClock is the range to which a core clock is locked. NVML cannot read that range, so the clock is changed only on a
// card that shows no sign of one, and is then unlocked again. The owner's offsets, which make an undervolt, are another setting.
type nvmlClock nvmlCard

func (c nvmlClock) read() (setting, error) {
	var reasons uint64
	if c.clockReasons(c.device, &reasons) == 0 && reasons&nvmlUserClocks != 0 {
		return setting{}, errors.New("another tool has set this card's clocks, and NVIDIA's driver does not tell to what")
	}
	return setting{Levels: []int64{unlimited}}, nil
}

func (c nvmlClock) set(levels []int64) error {
	if levels[0] == unlimited {
		return nvmlError(c.lockClocks(c.device, nvmlUnlimitedClock, nvmlUnlimitedClock))
	}
	return nvmlError(c.lockClocks(c.device, 0, uint32(levels[0])))
}
