package device

import (
	"testing"
	"testing/synctest"
	"time"

	"adit/host/internal/worker"
)

func TestTwinsWaitForTheCompilerButNotForAHang(t *testing.T) {
	for want, steps := range map[time.Duration][]worker.Progress{
		30 * time.Second:              {{Built: 1}, {Built: 2}, {Testing: true}},
		10*time.Second + gatePatience: {{Built: 1}},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, began := newCompileGate(), time.Now()
			hear := g.pass(t.Context())
			go func() {
				for _, step := range steps {
					time.Sleep(10 * time.Second)
					hear(step)
				}
			}()
			if g.pass(t.Context()); time.Since(began) != want {
				t.Errorf("after %v the twin waited %v", steps, time.Since(began))
			}
		})
	}
}
