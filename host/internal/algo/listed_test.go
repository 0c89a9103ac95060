package algo

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/testenv"
)

// Every card whose listing is public gets a plan within its limits, and so does each design that the tuner
// begins with. Only too little memory, or a driver that is too old, may stand in the way.
func TestEveryListedCardGetsAPlanOrAReason(t *testing.T) {
	t.Parallel()
	for _, card := range testenv.Cards(t) {
		for _, a := range All() {
			t.Run(card.Label+"/"+a.Name, func(t *testing.T) {
				plan, err := a.Plan(&card.DeviceInfo, nil, 0)
				if card.Platform == "Clover" {
					if err == nil || !strings.Contains(err.Error(), "Clover, offers only OpenCL 1.1") {
						t.Errorf("got %v", err)
					}
					return
				}
				if !checkLimits(t, &card.DeviceInfo, nil, plan, err) {
					return
				}
				for _, knobs := range append(designs(plan), search.LastResort()) {
					plan, err := a.Plan(&card.DeviceInfo, knobs, 0)
					checkLimits(t, &card.DeviceInfo, knobs, plan, err)
				}
			})
		}
	}
}

// checkLimits says whether there is a plan.
func checkLimits(t *testing.T, card *cl.DeviceInfo, knobs search.Knobs, plan *search.Plan, err error) bool {
	t.Helper()
	if short, is := errors.AsType[*search.MemoryError](err); is {
		// A card of 6 GB mines everything, if not every coin.
		if short.Need <= short.Have || knobs == nil && card.MemoryBytes > 5<<30 {
			t.Errorf("with %d MiB: %v", card.MemoryBytes>>20, err)
		}
		return false
	}
	if err != nil {
		t.Errorf("with %v: %v", knobs, err)
		return false
	}
	dry, _ := searchtest.DryRun(plan)
	if dry.LargestBuffer == 0 || uint64(dry.LargestBuffer) > card.MaxBufferBytes || plan.MemoryBytes > card.MemoryBytes {
		t.Errorf("with %v it takes %d bytes, and %d in one buffer", knobs, plan.MemoryBytes, dry.LargestBuffer)
	}
	for key, value := range plan.Knobs {
		if size, _ := strconv.Atoi(value); strings.HasSuffix(key, "local_size") && size > card.MaxLocalSize {
			t.Errorf("with %v, %s is %d", knobs, key, size)
		}
	}
	hsail := card.Has("cl_amd_media_ops") && card.Architecture().Family == cl.Polaris
	for _, program := range plan.Programs {
		if (hsail || card.Platform == "rusticl") && strings.Contains(program.Options, "AMDGCN=1") {
			t.Errorf("with %v, %s has instructions that the compiler lacks", knobs, program.Name)
		}
	}
	return true
}
