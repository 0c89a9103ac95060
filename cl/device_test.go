package cl

import (
	"slices"
	"testing"
)

// AMD's driver gives the cards at 0000:02:00.0 and 0001:02:00.0 the same address.
func TestNoTwoDevicesOfADriverShareAnAddress(t *testing.T) {
	var devices []*Device
	for _, pci := range []string{"0000:02:00.0", "0000:03:00.0", "0000:02:00.0", ""} {
		devices = append(devices, &Device{DeviceInfo: DeviceInfo{PCI: pci}})
	}
	dropSharedAddresses(devices)
	var got []string
	for _, d := range devices {
		got = append(got, d.PCI)
	}
	if want := []string{"", "0000:03:00.0", "", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
