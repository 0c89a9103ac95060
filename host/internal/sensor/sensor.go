// Package sensor reads a card's temperatures, power, fan, clocks and free memory. On Linux, Intel's and AMD's come from
// the kernel's files (hwmon.go). All others come from a vendor's library (nvml.go, sysman.go, adl.go), which a child
// process holds (library.go). The package changes nothing on a card, and of the project imports only reexec and dynlib.
package sensor

import (
	"context"
	"os"
	"time"
)

// A Reading is what a card says at one time. What it does not say is nil, never zero.
type Reading struct {
	// Celsius is the core's, on which the temperature limit is.
	Celsius, MemoryCelsius, HotSpotCelsius        *float64
	Watts, FanPercent, FanRPM, CoreMHz, MemoryMHz *float64
	// CriticalCelsius is where the card begins to protect itself, as the sensor of Celsius measures it.
	CriticalCelsius *float64
}

// Memory is what a card says of the room in its memory. The zero value says nothing.
type Memory struct {
	// FreeBytes is 0 if the card does not tell, and at least 1 if it does.
	FreeBytes uint64
	// Headless says that the card is known to drive no display.
	Headless bool
}

// A Card names the card to read.
type Card struct {
	// PCI is the address, as in "0000:03:00.0". Without one a card has no sensors.
	PCI      string
	VendorID uint32
}

const (
	vendorNVIDIA, vendorIntel, vendorAMD = 0x10de, 0x8086, 0x1002

	// success is the status of a call that worked, in every vendor's library.
	success = 0

	interval = time.Second
	// patience is how long a driver may take to answer before its last reading counts as gone.
	patience = 10 * time.Second
)

// Watch reports the card's readings every second, until ctx ends. It never waits for a driver that
// hangs. For a card with no address it reports one empty reading, and returns.
func (c Card) Watch(ctx context.Context, report func(Reading)) {
	switch {
	case c.PCI == "":
		report(Reading{})
	case c.process() != nil:
		watch(ctx, c.process().reader(c), report)
	default:
		watch(ctx, newHwmon(os.DirFS("/sys"), c.PCI).read, report)
	}
}

// Memory asks the card once. It gives up on a driver that hangs.
func (c Card) Memory() Memory {
	answer := make(chan Memory, 1)
	go func() {
		switch {
		case c.PCI == "":
			answer <- Memory{}
		case c.process() != nil:
			answer <- ask[Memory](c.process(), "Memory", c)
		default:
			answer <- newHwmon(os.DirFS("/sys"), c.PCI).memory()
		}
	}()
	select {
	case memory := <-answer:
		return memory
	case <-time.After(patience):
		return Memory{}
	}
}

func watch(ctx context.Context, read func() Reading, report func(Reading)) {
	readings := make(chan Reading)
	go func() {
		tick := time.Tick(interval)
		for {
			select {
			case readings <- read():
			case <-ctx.Done():
				return
			}
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
	}()
	var sound filter
	for {
		select {
		case reading := <-readings:
			report(sound.pass(reading))
		case <-time.After(patience):
			report(Reading{})
		case <-ctx.Done():
			return
		}
	}
}

// given takes a call's status, and the place of its result.
func given[T int32 | uint32 | uint64 | float64](status int32, result *T) *float64 {
	if status != success {
		return nil
	}
	return new(float64(*result))
}

// scaled converts a value to a Reading's unit, of which one is `per` of the driver's.
func scaled(value *float64, per float64) *float64 {
	if value == nil {
		return nil
	}
	return new(*value / per)
}

// PerWatt is a rate over a power, which is work a joule. It is nil without a reading.
func PerWatt(rate float64, watts *float64) *float64 {
	if watts == nil || *watts <= 0 {
		return nil
	}
	return new(rate / *watts)
}
