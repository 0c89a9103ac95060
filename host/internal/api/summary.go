package api

import (
	"time"

	"adit/host/internal/rig"
	"adit/host/internal/sensor"
)

// The shapes under /api/v1, which outside programs rely on: fields may be added, and none changed.
// Rates are in `unit`. A reading that a card lacks is null.

type summary struct {
	Version       string    `json:"version"`
	Time          time.Time `json:"time"`
	UptimeSeconds float64   `json:"uptime_seconds"`
	Algorithm     string    `json:"algorithm"`
	Unit          string    `json:"unit"`
	Trouble       string    `json:"trouble"`
	Rate          float64   `json:"rate"`
	AverageRate   float64   `json:"average_rate"`
	PoolRate      float64   `json:"pool_rate"`
	Watts         *float64  `json:"watts"`
	RatePerWatt   *float64  `json:"rate_per_watt"`
	Shares        shares    `json:"shares"`
	Pool          pool      `json:"pool"`
	Devices       []device  `json:"devices"`
	Events        []event   `json:"events"`
}

type shares struct {
	Accepted   uint64 `json:"accepted"`
	Rejected   uint64 `json:"rejected"`
	Stale      uint64 `json:"stale"`
	Unanswered uint64 `json:"unanswered"`
	Pending    uint64 `json:"pending"`
	Probes     uint64 `json:"probes"`
}

type pool struct {
	URL                    string  `json:"url"`
	User                   string  `json:"user"`
	Connected              bool    `json:"connected"`
	Problem                string  `json:"problem"`
	Message                string  `json:"message"`
	Job                    string  `json:"job"`
	Difficulty             float64 `json:"difficulty"`
	Jobs                   uint64  `json:"jobs"`
	JobDelaySeconds        float64 `json:"job_delay_seconds"`
	LongestJobDelaySeconds float64 `json:"longest_job_delay_seconds"`
}

type device struct {
	Index        int      `json:"index"`
	Name         string   `json:"name"`
	Vendor       string   `json:"vendor"`
	PCI          string   `json:"pci"`
	Driver       string   `json:"driver"`
	Variant      string   `json:"variant"`
	State        string   `json:"state"`
	Detail       string   `json:"detail"`
	RetrySeconds *float64 `json:"retry_seconds"`
	Rate         float64  `json:"rate"`
	AverageRate  float64  `json:"average_rate"`
	RatePerWatt  *float64 `json:"rate_per_watt"`
	Shares       shares   `json:"shares"`
	Invalid      uint64   `json:"invalid"`
	Restarts     uint64   `json:"restarts"`
	sensors
}

type sensors struct {
	Celsius         *float64 `json:"celsius"`
	Watts           *float64 `json:"watts"`
	FanPercent      *float64 `json:"fan_percent"`
	FanRPM          *float64 `json:"fan_rpm"`
	CoreMHz         *float64 `json:"core_mhz"`
	MemoryMHz       *float64 `json:"memory_mhz"`
	CriticalCelsius *float64 `json:"-"`
}

type event struct {
	Time  time.Time `json:"time"`
	Level string    `json:"level"`
	Text  string    `json:"text"`
}

type history struct {
	Unit    string   `json:"unit"`
	Devices []int    `json:"devices"`
	Samples []sample `json:"samples"`
}

type sample struct {
	Time  time.Time `json:"time"`
	Rates []float64 `json:"rates"`
}

func (m Miner) summarize(s *rig.Snapshot) summary {
	return summary{
		Version: m.Version, Time: s.Time, UptimeSeconds: s.Uptime.Seconds(),
		Algorithm: s.Algorithm, Unit: s.Unit, Trouble: s.Trouble(),
		Rate: s.Rate, AverageRate: s.AverageRate, PoolRate: s.PoolRate,
		Watts: s.Watts(), RatePerWatt: sensor.PerWatt(s.Rate, s.Watts()), Shares: shares(s.Shares),
		Pool: pool{
			URL: s.Pool.URL, User: s.Pool.User, Connected: s.Pool.Connected, Problem: s.Pool.Problem, Message: s.Pool.Message,
			Job: s.JobID, Difficulty: s.Difficulty, Jobs: s.Jobs,
			JobDelaySeconds: s.JobDelay.Seconds(), LongestJobDelaySeconds: s.LongestJobDelay.Seconds(),
		},
		Devices: each(s.Devices, func(d rig.Device) device {
			return device{
				Index: d.Index, Name: d.Name, Vendor: d.Vendor, PCI: d.PCI, Driver: d.Driver, Variant: d.Variant,
				State: string(d.State), Detail: d.Detail, RetrySeconds: retrySeconds(&d),
				Rate: d.Rate, AverageRate: d.AverageRate, RatePerWatt: sensor.PerWatt(d.Rate, d.Sensors.Watts),
				Shares: shares(d.Shares), Invalid: d.Invalid, Restarts: d.Restarts, sensors: sensors(d.Sensors),
			}
		}),
		Events: each(s.Events, func(e rig.Event) event { return event{e.Time, e.Level, e.Text} }),
	}
}

func historyOf(s *rig.Snapshot) history {
	return history{
		Unit:    s.Unit,
		Devices: each(s.Devices, func(d rig.Device) int { return d.Index }),
		Samples: each(s.History, func(h rig.Sample) sample { return sample(h) }),
	}
}

// each converts a list. An empty one stays a list in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// retrySeconds is nil unless the device is set aside.
func retrySeconds(d *rig.Device) *float64 {
	if d.State != rig.SetAside {
		return nil
	}
	return new(d.RetryIn.Seconds())
}
