package cl

import (
	"slices"
	"testing"
)

// On Linux, AMD's driver gives the cards at 0000:02:00.0 and 0001:02:00.0 the same address.
func TestNoTwoCardsOfADriverShareAnAddress(t *testing.T) {
	listed := []string{"0000:02:00.0", "0000:03:00.0", "0000:02:00.0", ""}
	for system, want := range map[string][]string{"linux": {"", "0000:03:00.0", "", ""}, "windows": listed} {
		var devices []*Device
		for _, pci := range listed {
			devices = append(devices, &Device{DeviceInfo: DeviceInfo{VendorID: VendorAMD, PCI: pci}})
		}
		dropSharedAddresses(devices, system)
		var got []string
		for _, d := range devices {
			got = append(got, d.PCI)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", system, got, want)
		}
	}
}
