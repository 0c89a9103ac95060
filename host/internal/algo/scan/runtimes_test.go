package scan

import (
	"fmt"
	"slices"
	"testing"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/host/internal/work"
)

// asArc opens a setting with the defaults of an Arc card.
func asArc(t *testing.T, device *search.Device, setting string) (*search.Algorithm, search.Searcher) {
	t.Helper()
	a, knobs := parseSetting(t, setting)
	return a, searchtest.AsArc(t, device, a, knobs)
}

func TestSubGroupsAtEachWidth(t *testing.T) {
	if !searchtest.OnIntelRuntime(t, searchtest.RolledUp) {
		return
	}
	device := searchtest.OpenDevice(t)
	for _, width := range []int{8, 16, 32} {
		lanes := fmt.Sprint(" lanes=subgroup sub_group_size=", width)
		t.Run("quad"+lanes, func(t *testing.T) {
			a, s := asArc(t, device, "myr-gr variant=quad"+lanes)
			checkScans(t, a, s)
		})
	}
}

func TestSubGroupsOnEveryHash(t *testing.T) {
	if !searchtest.OnIntelRuntime(t) {
		return
	}
	device := searchtest.OpenDevice(t)
	forEachHash(t, func(t *testing.T, a *search.Algorithm) {
		setting := a.Name + " lanes=subgroup sub_group_size=16"
		// Of Grøstl's designs, only quad exchanges values.
		if slices.Contains(a.Variants, groestlQuad) {
			setting += " variant=quad"
		}
		_, s := asArc(t, device, setting)
		checkScans(t, a, s)
	})
}

func TestOclgrindReportsNothing(t *testing.T) {
	if !searchtest.OnOclgrind(t) {
		return
	}
	device := searchtest.OpenDevice(t)
	// These share local memory or lists. The simulator takes half a second for each hash.
	for _, setting := range []string{
		"myr-gr variant=table nonces_per_item=1", "myr-gr variant=quad nonces_per_item=1", "jha variant=table nonces_per_item=1", "heavy",
	} {
		t.Run(setting, func(t *testing.T) {
			a, s := asArc(t, device, setting+" local_size=32")
			job := *a.KnownAnswers[0].Batch.Job
			job.Target = work.TargetFromWork(2)
			checkAgainstGo(t, a, s, search.Batch{Job: &job, First: 3, Count: 40})
		})
	}
}
