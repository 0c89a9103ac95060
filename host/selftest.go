package host

import (
	"context"
	"fmt"

	"github.com/sirupsen/logrus"

	"adit/host/internal/console"
)

// SelfTest searches the known answers on each chosen device: of the algorithm that is named, or else of all.
func (h *Host) SelfTest(ctx context.Context) error {
	m, rounds, err := h.openRounds(ctx, "")
	if err != nil {
		return err
	}
	defer m.close()

	var rows [][]any
	failed := 0
	for _, round := range rounds {
		errs := h.testRound(ctx, round)
		if ctx.Err() != nil {
			break
		}
		for i, s := range round.starters {
			outcome := "ok"
			if errs[i] != nil {
				logrus.Errorf("%s on %v: %v", round.algorithm.Name, s.device, errs[i])
				outcome, failed = "FAILED", failed+1
			}
			knobs := s.settings[0].plan.Knobs
			rows = append(rows, []any{round.algorithm.Name, s.device.index, s.device.name, knobs["variant"], knobs["lanes"], outcome})
		}
	}
	if err := console.Table(h.out, []string{"Algorithm", ">#", "Device", "Variant", "Lanes", "Result"}, rows); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d self-tests failed; `adit doctor` may say why", failed, len(rows))
}

// testRound gives each starter's outcome.
func (h *Host) testRound(ctx context.Context, r round) []error {
	defer follow(h, r.starters, (*starter).startingLine)()
	errs := make([]error, len(r.starters))
	onEach(r.starters, func(i int) {
		s := r.starters[i]
		errs[i] = s.device.heat.whileCool(ctx, func(ctx context.Context) error {
			p, err := s.start(ctx, nil)
			if err == nil {
				p.Close()
			}
			return err
		})
	})
	return errs
}
