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
	standing
	Devices       []device `json:"devices"`
	Events        []event  `json:"events"`
	Name          string   `json:"name"`
	OutageSeconds float64  `json:"outage_seconds"`
	Groups        []group  `json:"groups"`
}

type group struct {
	Name            string `json:"name"`
	Coin            string `json:"coin"`
	Personalization string `json:"personalization"`
	standing
	OutageSeconds float64 `json:"outage_seconds"`
	// Devices are their indices.
	Devices []int `json:"devices"`
}

// A standing is what is said alike of the rig and of a group.
type standing struct {
	Algorithm   string   `json:"algorithm"`
	Unit        string   `json:"unit"`
	Trouble     string   `json:"trouble"`
	Rate        float64  `json:"rate"`
	AverageRate float64  `json:"average_rate"`
	PoolRate    float64  `json:"pool_rate"`
	Watts       *float64 `json:"watts"`
	RatePerWatt *float64 `json:"rate_per_watt"`
	Shares      shares   `json:"shares"`
	Pool        pool     `json:"pool"`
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
	Backup                 bool    `json:"backup"`
}

type device struct {
	Index        int      `json:"index"`
	Name         string   `json:"name"`
	Vendor       string   `json:"vendor"`
	PCI          string   `json:"pci"`
	Driver       string   `json:"driver"`
	Variant      string   `json:"variant"`
	Group        string   `json:"group"`
	Algorithm    string   `json:"algorithm"`
	Unit         string   `json:"unit"`
	State        string   `json:"state"`
	Detail       string   `json:"detail"`
	RetrySeconds *float64 `json:"retry_seconds"`
	Rate         float64  `json:"rate"`
	AverageRate  float64  `json:"average_rate"`
	RatePerWatt  *float64 `json:"rate_per_watt"`
	Shares       shares   `json:"shares"`
	Invalid      uint64   `json:"invalid"`
	Restarts     uint64   `json:"restarts"`
	DownSeconds  float64  `json:"down_seconds"`
	sensors
}

type sensors struct {
	Celsius         *float64 `json:"celsius"`
	MemoryCelsius   *float64 `json:"memory_celsius"`
	HotSpotCelsius  *float64 `json:"hot_spot_celsius"`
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
	Group string    `json:"group"`
}

type history struct {
	Unit      string   `json:"unit"`
	Devices   []int    `json:"devices"`
	Samples   []sample `json:"samples"`
	Algorithm string   `json:"algorithm"`
	// Others are those of the further algorithms.
	Others []history `json:"others,omitzero"`
}

type sample struct {
	Time  time.Time `json:"time"`
	Rates []float64 `json:"rates"`
}

// Summary gives what /api/v1/summary has as JSON. Its own rates are those of the first group's algorithm, and its pool is that group's.
func (m Miner) Summary() any {
	s := m.Snapshot()
	whole := standingOf(s.ByAlgorithm()[0])
	whole.Trouble, whole.Watts, whole.Shares = s.Trouble(), rig.Watts(s.Devices()), shares(s.Shares)
	return summary{
		Version: m.Version, Name: m.Name(), Time: s.Time, UptimeSeconds: s.Uptime.Seconds(), OutageSeconds: s.Outage.Seconds(), standing: whole,
		Groups: each(s.Groups, groupOf), Devices: each(s.Devices(), deviceOf),
		Events: each(s.Events, func(e rig.Event) event { return event{e.Time, e.Level, e.Text, e.Group} }),
	}
}

func groupOf(g rig.Group) group {
	return group{
		Name: g.Name, Coin: g.Pool.Coin, Personalization: g.Personal, standing: standingOf(g), OutageSeconds: g.Outage.Seconds(),
		Devices: each(g.Devices, func(d rig.Device) int { return d.Index }),
	}
}

func standingOf(g rig.Group) standing {
	watts := rig.Watts(g.Devices)
	return standing{
		Algorithm: g.Algorithm, Unit: g.Unit, Trouble: g.Trouble(),
		Rate: g.Rate, AverageRate: g.AverageRate, PoolRate: g.PoolRate, Watts: watts, RatePerWatt: sensor.PerWatt(g.Rate, watts),
		Shares: shares(g.Shares),
		Pool: pool{
			URL: g.Pool.URL, User: g.Pool.User, Connected: g.Pool.Connected, Problem: g.Pool.Problem, Message: g.Pool.Message,
			Job: g.JobID, Difficulty: g.Difficulty, Jobs: g.Jobs, Backup: g.Pool.Backup,
			JobDelaySeconds: g.JobDelay.Seconds(), LongestJobDelaySeconds: g.LongestJobDelay.Seconds(),
		},
	}
}

func deviceOf(d rig.Device) device {
	return device{
		Index: d.Index, Name: d.Name, Vendor: d.Vendor, PCI: d.PCI, Driver: d.Driver, Variant: d.Variant,
		Group: d.Group, Algorithm: d.Algorithm, Unit: d.Unit, State: string(d.State), Detail: d.Detail, RetrySeconds: retrySeconds(&d),
		Rate: d.Rate, AverageRate: d.AverageRate, RatePerWatt: sensor.PerWatt(d.Rate, d.Sensors.Watts),
		Shares: shares(d.Shares), Invalid: d.Invalid, Restarts: d.Restarts, DownSeconds: d.Down.Seconds(), sensors: sensors(d.Sensors),
	}
}

func historyOf(histories []rig.History) history {
	all := each(histories, func(h rig.History) history {
		return history{Algorithm: h.Algorithm, Unit: h.Unit, Devices: h.Devices, Samples: each(h.Samples, func(s rig.Sample) sample { return sample(s) })}
	})
	all[0].Others = all[1:]
	return all[0]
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
