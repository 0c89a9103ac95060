package host

import (
	"context"
	"fmt"

	"adit/host/internal/bench"
	"adit/host/internal/console"
)

// SelfTest searches the known answers on each chosen device: of the algorithm that is named, or else of all.
func (h *Host) SelfTest(ctx context.Context) error {
	m := h.machine(h.savedTuning())
	each, err := m.OpenAndPlan(ctx, "")
	if err != nil {
		return err
	}
	defer m.Close()

	var rows [][]any
	failed := 0
	for _, factories := range each {
		errs := bench.SelfTest(ctx, h.screen, factories)
		if ctx.Err() != nil {
			break
		}
		for i, f := range factories {
			outcome := "ok"
			if errs[i] != nil {
				h.log.Errorf("%s on %v: %v", f.Algorithm.Name, f.Device, errs[i])
				outcome, failed = "FAILED", failed+1
			}
			rows = append(rows, []any{f.Algorithm.Name, f.Index, f.Name, f.Settings[0].Plan.Knobs["variant"], outcome})
		}
	}
	if err := console.Table(h.out, []string{"Algorithm", ">#", "Device", "Variant", "Result"}, rows); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d self-tests failed; `adit doctor` may say why", failed, len(rows))
}
