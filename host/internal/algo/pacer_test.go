package algo

import (
	"testing"
	"testing/synctest"
	"time"
)

// pacedDevice runs batches on a make-believe device and clock, with the next batch always queued.
// It gives the host's naps for each batch, and the part of the time for which the device had no work.
func pacedDevice(t *testing.T, p *pacer, batches int, each time.Duration) (naps, idle float64) {
	start := time.Now()
	queued, ends := [2]time.Time{start, start}, [2]time.Time{start.Add(each), start.Add(2 * each)}
	for range batches {
		nap := func(d time.Duration) { naps++; time.Sleep(d) }
		if err := p.pace(queued[0], 1, nap, func() (bool, error) { return !time.Now().Before(ends[0]), nil }); err != nil {
			t.Fatal(err)
		}
		// Fused Equihash holds half of that batch back.
		dry := max(time.Since(ends[1].Add(-each/2)), 0)
		idle += dry.Seconds()
		queued, ends = [2]time.Time{queued[1], time.Now()}, [2]time.Time{ends[1].Add(dry), ends[1].Add(dry + each)}
	}
	return naps / float64(batches), idle / time.Since(start).Seconds()
}

func TestPacerWakesAboutOnceABatchAndKeepsTheDeviceBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pacer
		for _, milliseconds := range []int{15, 4, 19, 55, 110} {
			each := time.Duration(milliseconds) * time.Millisecond
			pacedDevice(t, &p, 30, each)
			if naps, idle := pacedDevice(t, &p, 1000, each); naps > float64(divUp(int(each), int(longestNap)))+0.5 || idle > 0 {
				t.Errorf("batches of %v take %.2f naps each, and the device idles %.2f%% of the time", each, naps, 100*idle)
			}
		}
	})
}

// A self-test's batch is so small that its time is nearly all the launch's, and says little of the speed.
func TestASelfTestDoesNotMisleadThePacer(t *testing.T) {
	const launch, least = 3 * time.Millisecond, 1 << 20
	synctest.Test(t, func(t *testing.T) {
		type batch struct {
			queued, ends time.Time
			positions    uint64
		}
		var p pacer
		await := func(b batch) {
			if err := p.pace(b.queued, b.positions, time.Sleep, func() (bool, error) { return !time.Now().Before(b.ends), nil }); err != nil {
				t.Fatal(err)
			}
		}
		for _, when := range []string{"at the start", "while mining"} {
			await(batch{time.Now(), time.Now().Add(launch), knownScanCount})
			// The device takes a nanosecond for each position.
			var flights []batch
			var idle, longest time.Duration
			for start, free := time.Now(), time.Now(); time.Since(start) < time.Second || len(flights) > 0; flights = flights[1:] {
				for len(flights) < scanDepth && time.Since(start) < time.Second {
					positions, dry := p.fit(least, 1<<32), max(time.Since(free), 0)
					idle, longest, free = idle+dry, max(longest, time.Duration(positions)), free.Add(dry+time.Duration(positions))
					flights = append(flights, batch{time.Now(), free, positions})
				}
				await(flights[0])
			}
			if idle > batchTime/2 || longest > batchTime*3/2 {
				t.Errorf("after a self-test %s, the device idles for %v, and a batch lasts %v", when, idle, longest)
			}
		}
	})
}
