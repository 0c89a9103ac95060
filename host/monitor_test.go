package host

import (
	"net"
	"strings"
	"testing"

	"adit/host/config"
)

func TestTakenPortIsFoundBeforeAnyDeviceIsOpened(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	// Opening the devices would fail in another way.
	h := &Host{config: &config.Config{Demo: true, Devices: []string{"99"}, API: "127.0.0.1:0", CcminerAPI: taken.Addr().String()}}
	if err := h.Mine(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "--ccminer-api: ") {
		t.Error(err)
	}
}
