package search

import (
	"maps"
	"testing"
)

func TestAGeneralKnobOverridesWeakerOnesForKernels(t *testing.T) {
	got := (Knobs{"local_size": "64", "hash.local_size": "128", "round1.local_size": "512", "hash.write": "single"}).With((Knobs{"local_size": "256", "round1.local_size": "32"}))
	if want := (Knobs{"local_size": "256", "round1.local_size": "32", "hash.write": "single"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
