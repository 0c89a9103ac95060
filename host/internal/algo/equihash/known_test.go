package equihash

import (
	"flag"
	"slices"
	"testing"

	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/wholefile"
)

// leastKnown solutions let a self-test tell a lost one from a faulty card.
const leastKnown = 4

var generate = flag.Bool("generate", false, "search every set for its known answers, and write known.json")

func TestKnownAnswersAreRight(t *testing.T) {
	for _, a := range Algorithms() {
		known := a.KnownAnswers[0]
		distinct := slices.CompactFunc(searchtest.Winners(t, a, known.Batch, known.Want), searchtest.SameFind)
		if len(distinct) < leastKnown || len(distinct) != len(known.Want) {
			t.Errorf("%s has %d known solutions, of which %d count", a.Name, len(known.Want), len(distinct))
		}
		if known.Batch.First < maxQueues-1 {
			t.Errorf("%s has too few positions before its known one to bring that to the last queue", a.Name)
		}
	}
}

// Each queue has memory of its own, so one may lose its solutions while the others are well.
func TestKnownAnswersShowEachQueueThatFindsNothing(t *testing.T) {
	device := searchtest.OpenDevice(t)
	a, knobs := parseSetting(t, "48,5 queues=3")
	plan, err := a.Plan(device.Info, knobs, 0)
	if err != nil {
		t.Fatal(err)
	}
	for broken := range 3 {
		s := searchtest.OpenPlan(t, device, plan).(*searcher)
		// This queue's first round looks at one bucket only.
		p := s.pipelines[broken]
		p.solver = new(*p.solver)
		p.steps = slices.Clone(p.steps)
		round := slices.IndexFunc(p.steps, func(st *step) bool { return st.name == "round1" })
		p.steps[round] = new(*p.steps[round])
		p.steps[round].groups = 1

		var failed []int
		for i, known := range plan.KnownAnswers {
			got := slices.DeleteFunc(searchtest.Search(t, s, known.Batch)[0], func(f search.Find) bool { return f.Position != known.Want[0].Position })
			if len(got) < len(known.Want)-a.MayMiss(len(known.Want)) {
				failed = append(failed, i)
			}
		}
		if !slices.Equal(failed, []int{broken}) {
			t.Errorf("with queue %d broken, the known answers %d fail", broken, failed)
		}
	}
}

// This is the generator. Without -generate it holds the small sets to it, since a processor takes minutes over the others.
func TestKnownAnswersAreTheFirstRichNonces(t *testing.T) {
	sets := map[string]knownSet{}
	for _, a := range Algorithms() {
		if a.Protocol.N > 100 && !*generate {
			continue
		}
		// With twice the room in each bucket, the solver drops no record.
		s, job := searchtest.Open(t, searchtest.OpenDevice(t), a, search.Knobs{"capacity": "200"}), knownJob()
		batch, finds := search.Batch{Job: job, First: maxQueues - 2, Count: 1}, []search.Find(nil)
		for len(finds) < leastKnown {
			batch.First++
			finds = searchtest.Winners(t, a, batch, searchtest.Search(t, s, batch)[0])
		}
		s.Close()
		if !*generate && !slices.EqualFunc(finds, a.KnownAnswers[0].Want, searchtest.SameFind) {
			t.Errorf("%s has %d solutions at position %d; run go generate", a.Name, len(finds), batch.First)
		}
		set := knownSet{Position: batch.First}
		for _, find := range finds {
			set.Solutions = append(set.Solutions, find.Solution)
		}
		sets[a.Name] = set
	}
	if *generate && !t.Failed() {
		if err := wholefile.WriteJSON("known.json", sets); err != nil {
			t.Fatal(err)
		}
	}
}
