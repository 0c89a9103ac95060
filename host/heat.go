package host

import (
	"fmt"

	"github.com/sirupsen/logrus"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
)

func (d *device) sensors() sensor.Card {
	return sensor.Card{PCI: d.info.PCI, VendorID: d.info.VendorID}
}

// A sensedRig is the part of a *rig.Rig that readings act on.
type sensedRig interface {
	SetSensors(index int, sensors rig.Sensors)
	Pause(index int, reason string)
	Resume(index int)
}

// heatGuard gives a function that passes a device's readings to the rig, and rests the device while
// it is too hot. A limit of 0 is none.
func heatGuard(r sensedRig, index int, limit float64) func(sensor.Reading) {
	thermostat := sensor.Thermostat{Limit: limit}
	warned := false
	return func(reading sensor.Reading) {
		r.SetSensors(index, rig.Sensors(reading))
		if limit == 0 {
			return
		}
		hot, changed := thermostat.Update(reading)
		switch {
		case changed && hot:
			reason := fmt.Sprintf("too hot; resumes at %.0f C", thermostat.ResumeAt())
			logrus.Warnf("device %d is paused at %.0f C: %s", index, *reading.Celsius, reason)
			r.Pause(index, reason)
		case changed:
			logrus.Infof("device %d has rested, and mines again", index)
			r.Resume(index)
		case reading.Celsius == nil && !hot && !warned:
			logrus.Warnf("device %d gives no temperature, so --temp-limit cannot protect it", index)
			warned = true
		}
	}
}
