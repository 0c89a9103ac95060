package tune

import (
	"context"
	"testing"
	"testing/synctest"

	"adit/host/internal/device"
	"adit/internal/testenv"
)

// These cards have no sensors and no workers, so a tuning of one would end the test.
func TestTwinWaitsForTheFirstCardsTuningAndTakesIt(t *testing.T) {
	saved := savedIn(t)
	twins := mustPlan(t, nil, saved, "sha256d", testenv.A770, testenv.A770, testenv.A770)
	synctest.Test(t, func(t *testing.T) {
		first, replans := &First{Tuner: Tuner{Saved: saved}}, make(chan bool, 2)
		tune := func(ctx context.Context, f *device.Factory) { replans <- first.Tune(ctx, f, 0, func(float64) {}) }
		turn := first.turnOf(twins[0].Model())
		turn <- struct{}{}
		paused, pause := context.WithCancel(t.Context())
		go tune(t.Context(), twins[1])
		go tune(paused, twins[2])
		synctest.Wait()
		if pause(); <-replans {
			t.Error("a card went on before the tuning had ended")
		}
		mustSave(t, saved, twins[0], Result{raced: true})
		if <-turn; !<-replans {
			t.Error("the twin keeps the plan that it had before the tuning")
		}
	})
}
