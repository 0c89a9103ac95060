package doctor

import (
	"embed"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// thisMachine has no files to show: the doctor's are all Linux's.
func thisMachine() machine {
	return machine{windows: true, cards: displayAdapters(), root: embed.FS{}, getenv: os.Getenv}
}

// displayAdapters lists the cards as Device Manager does.
func displayAdapters() []card {
	displayClass := windows.GUID{Data1: 0x4d36e968, Data2: 0xe325, Data3: 0x11ce, Data4: [8]byte{0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18}}
	set, err := windows.SetupDiGetClassDevsEx(&displayClass, "PCI", 0, windows.DIGCF_PRESENT, 0, "")
	if err != nil {
		return nil
	}
	defer func() { _ = set.Close() }()
	var cards []card
	for i := 0; ; i++ {
		device, err := set.EnumDeviceInfo(i)
		if err != nil {
			return cards
		}
		var c card
		var vendorID uint32
		instance, _ := set.DeviceInstanceID(device)
		if _, err := fmt.Sscanf(instance, `PCI\VEN_%4X&DEV_%4X`, &vendorID, &c.model); err != nil || vendorOf(vendorID) == nil {
			continue
		}
		bus := property[uint32](set, device, windows.SPDRP_BUSNUMBER)
		slot := property[uint32](set, device, windows.SPDRP_ADDRESS)
		c.vendor, c.driver = vendorOf(vendorID), property[string](set, device, windows.SPDRP_SERVICE)
		c.address = fmt.Sprintf("0000:%02x:%02x.%x", bus, slot>>16, slot&0xffff)
		c.integrated = c.vendor == intel && c.address == intelIntegrated
		cards = append(cards, c)
	}
}

// property is zero where the device has none.
func property[T any](set windows.DevInfo, device *windows.DevInfoData, key windows.SPDRP) T {
	raw, _ := set.DeviceRegistryProperty(device, key)
	value, _ := raw.(T)
	return value
}
