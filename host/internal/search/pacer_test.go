package search

import (
	"testing"
	"testing/synctest"
	"time"
)

// A timedBatch runs on a make-believe device.
type timedBatch struct {
	queued, ends time.Time
	positions    uint64
}

func (b timedBatch) await(t *testing.T, p *Pacer, sleep func(time.Duration)) {
	if err := p.pace(b.queued, b.positions, sleep, func() (bool, error) { return !time.Now().Before(b.ends), nil }); err != nil {
		t.Fatal(err)
	}
}

// pacedDevice runs batches on a make-believe device and clock, with the next batch always queued.
// It gives the host's naps for each batch, and the part of the time for which the device had no work.
func pacedDevice(t *testing.T, p *Pacer, batches int, each time.Duration) (naps, idle float64) {
	start := time.Now()
	queued, ends := [2]time.Time{start, start}, [2]time.Time{start.Add(each), start.Add(2 * each)}
	for range batches {
		nap := func(d time.Duration) { naps++; time.Sleep(d) }
		timedBatch{queued[0], ends[0], 1}.await(t, p, nap)
		// Fused Equihash holds half of that batch back.
		dry := max(time.Since(ends[1].Add(-each/2)), 0)
		idle += dry.Seconds()
		queued, ends = [2]time.Time{queued[1], time.Now()}, [2]time.Time{ends[1].Add(dry), ends[1].Add(dry + each)}
	}
	return naps / float64(batches), idle / time.Since(start).Seconds()
}

func TestPacerWakesAboutOnceABatchAndKeepsTheDeviceBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pacer
		for _, milliseconds := range []int{15, 4, 19, 55, 110} {
			each := time.Duration(milliseconds) * time.Millisecond
			pacedDevice(t, &p, 30, each)
			if naps, idle := pacedDevice(t, &p, 1000, each); naps > float64(DivUp(int(each), int(longestNap)))+0.5 || idle > 0 {
				t.Errorf("batches of %v take %.2f naps each, and the device idles %.2f%% of the time", each, naps, 100*idle)
			}
		}
	})
}

// testAndMine runs a self-test, whose time is nearly all the launch's, and then a second of batches that the pacer fits.
// A position takes a nanosecond, and the host's nap of a given number lasts a batchTime too long.
func testAndMine(t *testing.T, p *Pacer, launch time.Duration, lateNap int) (idle, longest time.Duration) {
	timedBatch{time.Now(), time.Now().Add(launch), 4099}.await(t, p, time.Sleep)
	naps := 0
	sleep := func(d time.Duration) {
		if naps++; naps == lateNap {
			d += batchTime
		}
		time.Sleep(d)
	}
	var flights []timedBatch
	for start, free := time.Now(), time.Now(); time.Since(start) < time.Second || len(flights) > 0; flights = flights[1:] {
		for len(flights) < 2 && time.Since(start) < time.Second {
			positions, dry := p.Fit(1<<17, 1<<32), max(time.Since(free), 0)
			idle, longest, free = idle+dry, max(longest, time.Duration(positions)), free.Add(dry+time.Duration(positions))
			flights = append(flights, timedBatch{time.Now(), free, positions})
		}
		flights[0].await(t, p, sleep)
	}
	return idle, longest
}

func TestASelfTestDoesNotMisleadThePacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pacer
		for _, when := range []string{"at the start", "while mining"} {
			if idle, longest := testAndMine(t, &p, 3*time.Millisecond, 0); idle > batchTime || longest > batchTime*3/2 {
				t.Errorf("after a self-test %s, the device idles for %v, and a batch lasts %v", when, idle, longest)
			}
		}
	})
}

func TestALateWakingDoesNotMisleadThePacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for nap := range 40 {
			if _, longest := testAndMine(t, new(Pacer), 100*time.Microsecond, nap); longest > batchTime*3/2 {
				t.Errorf("if nap %d ends late, a batch lasts %v", nap, longest)
			}
		}
	})
}
