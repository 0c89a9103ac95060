package miner

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"adit/host/config"
	"adit/host/internal/console"
)

func minerOf(c *config.Config) *Miner {
	return &Miner{Config: c, Screen: &console.Console{Log: logrus.New()}}
}

func TestTakenPortIsFoundBeforeAnyDeviceIsOpened(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	// Opening the devices would fail in another way.
	m := minerOf(&config.Config{Demo: true, Devices: []string{"99"}, API: "127.0.0.1:0", CcminerAPI: taken.Addr().String()})
	if err := m.Run(t.Context(), io.Discard); err == nil || !strings.HasPrefix(err.Error(), "--ccminer-api: ") {
		t.Error(err)
	}
}
