package kawpow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"adit/cl"
	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
	"adit/host/internal/search/searchtest"
	"adit/internal/sample"
)

// wantedOf has the plain Go code search a batch.
func (c *chain) wantedOf(batch search.Batch) (finds []search.Find) {
	for position := batch.First; position < batch.First+batch.Count; position++ {
		header := headerAt(batch.Job, position)
		if mix := c.mix(batch.Job.Height, header); batch.Job.Target.MetBy(c.hash(header, mix)) {
			finds = append(finds, search.Find{Position: position, Solution: mix})
		}
	}
	return finds
}

func TestKnownAnswersAreRight(t *testing.T) {
	for _, c := range []*chain{ravencoin, firo} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var right []uint64
			for _, find := range c.wantedOf(c.knownAnswers(manyKnown)[0].Batch) {
				right = append(right, find.Position)
			}
			if !slices.Equal(c.known, right) || len(c.knownAnswers(fewKnown)[0].Want) < 2 {
				t.Errorf("known: []uint64{%s},", strings.ReplaceAll(strings.Trim(fmt.Sprint(right), "[]"), " ", ", "))
			}
		})
	}
}

func TestLayoutsMatchTheKernels(t *testing.T) {
	device := searchtest.OpenDevice(t)
	plan, err := ravencoin.algorithm().Plan(device.Info, search.Knobs{"variant": variantLight}, 0)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]int{
		"__builtin_offsetof(winners_t, slots)": 4 * winnerHeadWords, "sizeof(winner_t)": 4 * (1 + mixWords),
		"FROM_L1": int(progpow.FromL1), "FROM_OPERATION": int(progpow.FromOperation), "FROM_ROW": int(progpow.FromRow),
	}
	for name, value := range map[string]any{"job_t": jobArgument{}, "period_t": periodArgument{}, "step_t": stepArgument{}} {
		maps.Copy(want, searchtest.Layout(name, value))
	}
	searchtest.CheckValues(t, plan.Programs[0], want)
}

func TestHeightsAndSeeds(t *testing.T) {
	for _, c := range []struct {
		chain         *chain
		height, epoch uint64
		want          string
	}{
		{ravencoin, 4_500_000, 600, ""},
		{ravencoin, 1_000_000, 769, "likely has FiroPoW, so use -a firopow"},
		{ravencoin, 1_300_000, 650, "likely has FiroPoW"},
		{ravencoin, 1_300_000, 108, "likely has EvrProgPow"},
		{ravencoin, 3_000_000, 100, "likely has ProgPowZ"},
		{ravencoin, 4_500_000, 601, "epoch 601, and kawpow has epoch 600 at height 4500000; the pool's coin likely has a relative"},
		{ravencoin, 4_500_000, 5000, "belongs to no epoch"},
		{firo, 1_300_000, 650, ""},
		{firo, 1_300_000, 1000, ""},
		{firo, 4_500_000, 600, "likely has KawPow, so use -a kawpow"},
		{ravencoin, 30_000_000, 4000, "would take 32.2 GiB, and the limit is 32"},
		{firo, 1 << 32, 650, "there is no height 4294967296"},
		{ravencoin, ravencoin.knownHeight(), 0, "there is no height"},
	} {
		err := c.chain.CheckHeight(c.height)
		if err == nil {
			err = c.chain.CheckSeed(c.height, progpow.Seed(c.epoch))
		}
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s at height %d, with the seed of epoch %d: %v", c.chain.name, c.height, c.epoch, err)
		}
	}
}

func TestDatasetsAreSplitAsTheDriverNeeds(t *testing.T) {
	for _, c := range []struct {
		card    *cl.DeviceInfo
		knobs   string
		height  uint64
		buffers int
	}{
		{sample.H100(), "", benchHeight, 1},
		{sample.H100(), "buffers=4", benchHeight, 4},
		{sample.ArcA770(), "", 2_800_000, 1},
		{sample.ArcA770(), "", 2_900_000, 2},
		{sample.GeForce(86, 8000), "", benchHeight, 4},
	} {
		plan, err := ravencoin.algorithm().Plan(c.card, searchtest.Knobs(c.knobs), 0)
		if err != nil {
			t.Fatal(err)
		}
		l := ravencoin.formOf(plan).layoutAt(c.height)
		if bytes := 4 * uint64(l.wordsEach()); l.buffers != c.buffers || bytes > c.card.MaxBufferBytes || bytes*uint64(l.buffers) > plan.MemoryBytes {
			t.Errorf("%s at height %d has %d buffers of %d bytes", c.card.Name, c.height, l.buffers, bytes)
		}
	}
}

func TestACardIsToldWhatItNeeds(t *testing.T) {
	a, memory := ravencoin.algorithm(), search.MostMemory(sample.ArcA380())
	plan, err := a.Plan(sample.ArcA380(), nil, 0)
	if err != nil || plan.Height != 539*7500 {
		t.Fatalf("%+v, %v", plan, err)
	}
	const tooHigh, day = 540 * 7500, 24 * 60
	if err := a.Admit(variantStored, tooHigh, memory); !strings.Contains(fmt.Sprint(err), "kawpow at height 4050000 needs 5429 MiB") {
		t.Error(err)
	}
	for height, want := range map[uint64]int{tooHigh - 1: 1, tooHigh - 30*day: 30, tooHigh - 32*day: 0} {
		if got := a.DaysLeft(variantStored, height, memory); got != want || a.Admit(variantStored, height, memory) != nil {
			t.Errorf("at height %d there are %d days left, want %d", height, got, want)
		}
	}
}

func TestEveryCardHasItsFallbacks(t *testing.T) {
	for _, card := range []*cl.DeviceInfo{sample.H100(), sample.GeForce(86, 8000), sample.ArcA770(), sample.ArcB580(), sample.Radeon("gfx1100", 32, 48)} {
		plan, err := ravencoin.algorithm().Plan(card, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for number := range fallbacks {
			if _, err := ravencoin.formOf(plan).fallback(number); err != nil {
				t.Errorf("%s, fallback %d: %v", card.Name, number, err)
			}
		}
	}
}
