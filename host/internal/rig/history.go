package rig

import (
	"context"
	"maps"
	"slices"
	"time"

	"adit/host/internal/search"
	"adit/host/internal/work"
)

const (
	// The last hour is kept as samples, and the last day as the means of each minute's.
	sampleTime       = 5 * time.Second
	samplesPerMinute = int(time.Minute / sampleTime)
	samplesPerHour   = int(time.Hour / sampleTime)
	minutesPerDay    = 24 * 60
)

// A History is the rates at which the devices have mined one algorithm.
type History struct {
	Algorithm, Unit string
	// Devices are the indices of those that mine it, or did.
	Devices []int
	// Samples are oldest first.
	Samples []Sample
}

// A Sample is the rate of each device at one time, in the order of History.Devices.
type Sample struct {
	Time  time.Time
	Rates []float64
}

type series struct {
	algorithm *search.Algorithm
	device    int
}

// rates are those of one time. They do not change once they are kept.
type rates struct {
	time time.Time
	of   map[series]float64
}

func (r *Rig) ratesNow() rates {
	now := rates{time.Now(), map[series]float64{}}
	for _, d := range r.devices {
		if d.group != nil {
			now.of[series{d.group.algorithm, d.tally.Index}] = d.rate()
		}
	}
	return now
}

func (r *Rig) keepHistory(ctx context.Context) {
	for taken := 1; work.Sleep(ctx, sampleTime); taken++ {
		r.locked(func() {
			if r.hour = appendRecent(r.hour, r.ratesNow(), samplesPerHour); taken%samplesPerMinute == 0 {
				r.day = appendRecent(r.day, mean(r.hour[len(r.hour)-samplesPerMinute:]), minutesPerDay)
			}
		})
	}
}

func mean(samples []rates) rates {
	sum := rates{samples[len(samples)-1].time, map[series]float64{}}
	for _, sample := range samples {
		for key, rate := range sample.of {
			sum.of[key] += rate / float64(len(samples))
		}
	}
	return sum
}

// History gives the last hour, and with wholeDay the minutes of the day before it, for each algorithm that is mined or was then.
// The first group's comes first.
func (r *Rig) History(wholeDay bool) (histories []History) {
	var kept []rates
	var now rates
	var algorithms []*search.Algorithm
	r.locked(func() {
		if kept, now = r.hour, r.ratesNow(); wholeDay && len(kept) > 0 {
			recent, _ := slices.BinarySearchFunc(r.day, kept[0].time, func(mean rates, t time.Time) int { return mean.time.Compare(t) })
			kept = slices.Concat(r.day[:recent], kept)
		}
		for _, g := range r.groups {
			algorithms = append(algorithms, g.algorithm)
		}
		algorithms = append(algorithms, r.config.Algorithms...)
	})
	devices := map[*search.Algorithm]map[int]bool{}
	for _, sample := range append(slices.Clip(kept), now) {
		for key := range sample.of {
			if devices[key.algorithm] == nil {
				devices[key.algorithm] = map[int]bool{}
			}
			devices[key.algorithm][key.device] = true
		}
	}
	for _, a := range algorithms {
		if devices[a] != nil {
			histories = append(histories, historyOf(a, slices.Sorted(maps.Keys(devices[a])), kept))
			delete(devices, a)
		}
	}
	return histories
}

func historyOf(a *search.Algorithm, devices []int, kept []rates) History {
	h := History{Algorithm: a.Name, Unit: a.Unit.Name, Devices: devices}
	for _, sample := range kept {
		row := make([]float64, len(devices))
		for i, index := range devices {
			row[i] = sample.of[series{a, index}]
		}
		h.Samples = append(h.Samples, Sample{sample.time, row})
	}
	return h
}

func appendRecent[T any](list []T, item T, most int) []T {
	return append(list[max(len(list)+1-most, 0):], item)
}
