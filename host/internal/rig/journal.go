package rig

import (
	"context"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

const (
	maxEvents = 100
	// The history is an hour long.
	historyEvery = 5 * time.Second
	maxHistory   = 720
)

// Snapshot gives the rig as it is now.
func (r *Rig) Snapshot() *Snapshot {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := r.config.Algorithm
	s := &Snapshot{
		Time: time.Now(), Uptime: time.Since(r.began), Algorithm: a.Name, Unit: a.Unit(),
		Pool: r.status, Jobs: r.jobs, JobDelay: r.delays.last, LongestJobDelay: r.delays.longest,
		Shares: r.totalShares(), History: slices.Clone(r.history), OnlyCPU: r.config.OnlyCPU,
	}
	for _, event := range r.events {
		s.Events = append(s.Events, event.Event)
	}
	if r.offer != nil {
		s.JobID, s.Difficulty = work.Printable(r.offer.job.ID), r.difficulty(r.offer.job)
	}
	var done float64
	var mined time.Duration
	for _, d := range r.devices {
		tally := d.tally
		tally.Rate, tally.AverageRate = d.rate(), d.meter.average()
		if tally.State == SetAside {
			tally.RetryIn = max(time.Until(d.retryAt), 0)
		}
		s.Devices = append(s.Devices, tally)
		s.Rate, done = s.Rate+tally.Rate, done+d.meter.total.done
		mined = max(mined, d.meter.total.busy)
	}
	s.Waited = max(s.Uptime-mined, 0)
	if mined > 0 {
		s.AverageRate, s.PoolRate = done/mined.Seconds(), r.credited/mined.Seconds()
	}
	return s
}

func (d *device) rate() float64 {
	if d.tally.State != Mining {
		return 0
	}
	return d.meter.recent()
}

func (r *Rig) keepHistory(ctx context.Context) {
	ticker := time.NewTicker(historyEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			r.locked(func() {
				sample := Sample{Time: now}
				for _, d := range r.devices {
					sample.Rates = append(sample.Rates, d.rate())
				}
				r.history = appendRecent(r.history, sample, maxHistory)
			})
		}
	}
}

// noteDelay records how long after a job's arrival a device began on it.
func (r *Rig) noteDelay(d *device, delay time.Duration) {
	r.locked(func() { r.delays.last, r.delays.longest = delay, max(r.delays.longest, delay) })
	logrus.Debugf("%v began the new job after %v", d, delay.Round(10*time.Microsecond))
}

func appendRecent[T any](list []T, item T, most int) []T {
	return append(list[max(len(list)+1-most, 0):], item)
}

// A topicalEvent gives way to the next of its topic, if it has one.
type topicalEvent struct {
	Event
	topic string
}

type topicKey struct{}

// recurring marks a line of the log that may come again and again. Only its latest is kept as an event.
func recurring(topic string) *logrus.Entry {
	return logrus.WithContext(context.WithValue(context.Background(), topicKey{}, topic))
}

const routineTopic = "routine"

// routine marks a line of the log that is no event: jobs and accepted shares would crowd out all others.
func routine() *logrus.Entry { return recurring(routineTopic) }

// Events gives a hook that turns the lines of a log into the Events of the rig's snapshots.
func (r *Rig) Events() logrus.Hook { return eventHook{r} }

type eventHook struct{ rig *Rig }

func (eventHook) Levels() []logrus.Level {
	return []logrus.Level{logrus.ErrorLevel, logrus.WarnLevel, logrus.InfoLevel}
}

func (h eventHook) Fire(entry *logrus.Entry) error {
	event := topicalEvent{Event: Event{Time: entry.Time, Level: entry.Level.String(), Text: entry.Message}}
	if entry.Context != nil {
		event.topic, _ = entry.Context.Value(topicKey{}).(string)
	}
	if r := h.rig; event.topic != routineTopic {
		r.locked(func() {
			r.events = slices.DeleteFunc(r.events, func(old topicalEvent) bool { return old.topic != "" && old.topic == event.topic })
			r.events = appendRecent(r.events, event, maxEvents)
		})
	}
	return nil
}
