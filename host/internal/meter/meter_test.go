package meter

import (
	"math"
	"testing"
	"time"
)

func TestTheSteadyRateLeavesOutTheStartAndTheEnd(t *testing.T) {
	var m Meter
	if m.Add(1, time.Second); m.Steady() != 1 {
		t.Errorf("one batch: rate %v", m.Steady())
	}
	for i := range 40 {
		// Two queues finish in pairs.
		m.Add(4, time.Duration(1+30*(i%2))*time.Millisecond)
	}
	if m.Add(4, 0); math.Abs(m.Steady()/250-1) > 0.004 {
		t.Errorf("rate %v, want 250", m.Steady())
	}
}

func TestTheRecentRateForgetsWhatLiesBeforeItsWindow(t *testing.T) {
	m := Meter{Grain: time.Second, Window: 30 * time.Second}
	if m.Recent() != 0 || m.Average() != 0 {
		t.Errorf("before any batch: %v and %v", m.Recent(), m.Average())
	}
	for _, done := range []float64{1, 3} {
		for range 400 {
			m.Add(done, 100*time.Millisecond)
		}
	}
	if m.Recent() != 30 || m.Average() != 20 || len(m.marks) > 31 {
		t.Errorf("recently %v and on average %v, from %d marks", m.Recent(), m.Average(), len(m.marks))
	}
}
