package equihash

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/testenv"
)

func programOf(t *testing.T, setting, name string) (*search.Plan, search.Program) {
	t.Helper()
	plan := mustPlan(t, &testenv.Device(t).DeviceInfo, setting, 0)
	return plan, plan.Programs[slices.IndexFunc(plan.Programs, func(p search.Program) bool { return p.Name == name })]
}

func TestAStepsStructsAreTheHosts(t *testing.T) {
	_, program := programOf(t, "96,5 write=position", "round2")
	want := map[string]int{"RUNS": methodRuns, "SINGLE": methodSingle, "SECTORS": methodSectors, "sizeof(memory_t) / sizeof(global uint *)": maxArenas}
	for name, goStruct := range map[string]any{"buckets_t": buckets{}, "places_t": places{}, "hashing_t": hashing{}, "blake2b_midstate_t": midstate{}} {
		maps.Copy(want, searchtest.Layout(name, goStruct))
	}

	// A format is passed as parameters. Each must reach the field of its name, and no field may lack one.
	parameters := search.Defines{}
	format{}.define(parameters, "TEST", 0)
	for value, name := range slices.Sorted(maps.Keys(parameters)) {
		program.Options += fmt.Sprintf(" -D%s=%d", name, value+1)
		want[strings.ToLower(strings.Replace(name, "_", ".", 1))] = value + 1
	}
	program.Source += "constant format_t test = FORMAT(TEST);"
	want["sizeof(format_t)"] = 4 * len(parameters)
	searchtest.CheckValues(t, program, want)
}

func TestTheTrailsAreTheHosts(t *testing.T) {
	for setting, goTrail := range map[string]any{"48,5": trail{}, "96,5 variant=bare": bareTrail{}} {
		plan, program := programOf(t, setting, "expand")
		s, want := solverOf(plan), searchtest.Layout("trail_t", goTrail)
		maps.Copy(want, searchtest.Layout("candidates_t", candidates{}))
		want["sizeof(node_t)"], want["sizeof(trails_t)"] = 4*s.candidateWords(), 0
		for _, part := range s.memory.trails(s.layers, 0) {
			want["__builtin_offsetof(trails_t, candidates)"] = want["sizeof(trails_t)"]
			want["sizeof(trails_t)"] += binary.Size(part)
		}
		searchtest.CheckValues(t, program, want)
	}
}
