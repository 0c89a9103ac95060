package api

import (
	"maps"
	"runtime"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"adit/host/internal/rig"
)

// A scrape takes metrics that have some labels in common.
type scrape struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

// with adds labels, as names and values in turn. A driver's text need not be UTF-8, and a label must.
func (s scrape) with(pairs ...string) scrape {
	s.labels = maps.Clone(s.labels)
	for i := 0; i < len(pairs); i += 2 {
		s.labels[pairs[i]] = strings.ToValidUTF8(pairs[i+1], "?")
	}
	return s
}

// add gives one value. Names that end in _total are counters, and the others gauges.
func (s scrape) add(name string, value float64, help string) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("adit_"+name, help, nil, s.labels), kind, value)
}

// addReading leaves out a reading that is missing.
func (s scrape) addReading(name string, value *float64, factor float64, help string) {
	if value != nil {
		s.add(name, *value*factor, help)
	}
}

func (m Miner) collect(out chan<- prometheus.Metric) {
	s, all := m.Snapshot(), scrape{out, prometheus.Labels{}}
	all.add("healthy", oneIf(s.Trouble() == ""), "1 while each group has a card that mines or builds a dataset for a pool that accepts shares, or is paused by its owner.")
	all.add("uptime_seconds", s.Uptime.Seconds(), "Time since the miner started.")
	all.add("goroutines", float64(runtime.NumGoroutine()), "Goroutines of the miner. Steady growth would be a leak.")
	for _, g := range s.Groups {
		own := all
		if s.Divided() {
			own = all.with("group", g.Name)
		}
		m.collectGroup(own, &g)
	}
}

func (m Miner) collectGroup(s scrape, g *rig.Group) {
	rates := s.with("algorithm", g.Algorithm, "unit", g.Unit)
	rates.with("version", m.Version).add("info", 1, "The miner's version and algorithm.")
	rates.add("rate", g.Rate, "Solutions or hashes a second, of all the group's devices.")
	rates.add("pool_rate", g.PoolRate, "The rate that the accepted shares imply.")
	s.add("pool_connected", oneIf(g.Pool.Connected), "1 while a pool or node is connected.")
	s.add("pool_backup", oneIf(g.Pool.Backup), "1 while a backup pool is in use.")
	s.with("url", g.Pool.URL).add("pool_info", 1, "The pool or node in use.")
	s.add("pool_difficulty", g.Difficulty, "The difficulty of a share.")
	s.add("outage_seconds_total", g.Outage.Seconds(), "Time in which a card was ready, and no pool gave work or accepted shares.")
	s.add("probes_total", float64(g.Shares.Probes), "Shares that were sent to find out how a pool judges, and refused.")
	s.add("jobs_total", float64(g.Jobs), "Jobs received.")
	s.add("job_delay_seconds", g.JobDelay.Seconds(), "How long the last job took to reach the slowest device.")
	for _, d := range g.Devices {
		index := strconv.Itoa(d.Index)
		rates.with("device", index).add("device_rate", d.Rate, "Solutions or hashes a second.")
		collectDevice(s.with("device", index), &d)
	}
}

func collectDevice(s scrape, d *rig.Device) {
	s.with("name", d.Name, "vendor", d.Vendor, "pci", d.PCI, "driver", d.Driver).add("device_info", 1, "What the device is.")
	s.add("device_mining", oneIf(d.State == rig.Mining), "1 while the device mines.")
	s.with("state", string(d.State)).add("device_state", 1, "What the device is doing.")
	s.addReading("device_retry_seconds", retrySeconds(d), 1, "Time until a device that is set aside is tried again.")
	for outcome, count := range map[string]uint64{
		"accepted": d.Shares.Accepted, "rejected": d.Shares.Rejected, "stale": d.Shares.Stale, "unanswered": d.Shares.Unanswered,
	} {
		s.with("outcome", outcome).add("shares_total", float64(count), "Shares, by what became of them.")
	}
	s.add("device_invalid_results_total", float64(d.Invalid), "Results that failed the processor's check, and were not sent.")
	s.add("device_restarts_total", float64(d.Restarts), "Times that the device's worker was replaced.")
	s.addReading("device_temperature_celsius", d.Sensors.Celsius, 1, "The chip's temperature.")
	s.addReading("device_memory_temperature_celsius", d.Sensors.MemoryCelsius, 1, "The memory's temperature.")
	s.addReading("device_hot_spot_temperature_celsius", d.Sensors.HotSpotCelsius, 1, "The temperature of the chip's hottest point.")
	s.addReading("device_power_watts", d.Sensors.Watts, 1, "The power that the card reports.")
	s.addReading("device_fan_ratio", d.Sensors.FanPercent, 0.01, "The fan's duty, from 0 to 1.")
	s.addReading("device_fan_rpm", d.Sensors.FanRPM, 1, "The fan's turns a minute.")
	s.addReading("device_core_clock_hertz", d.Sensors.CoreMHz, 1e6, "The core's clock.")
	s.addReading("device_memory_clock_hertz", d.Sensors.MemoryMHz, 1e6, "The memory's clock.")
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
