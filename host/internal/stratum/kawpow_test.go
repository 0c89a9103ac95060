package stratum

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	family "adit/host/internal/algo/kawpow"
	"adit/host/internal/work"
)

// idleEpochs makes no light cache.
type idleEpochs struct{ work.Epochs }

func (idleEpochs) Expect(uint64) {}

var ravencoin = &work.Protocol{Algorithm: "kawpow", Dialect: work.KawPow, Multiplier: 1, Epochs: idleEpochs{family.Algorithms()[0].Protocol.Epochs}}

// kawpowJob writes a job whose work is numbered n, with the seed of another height and a target of one hash in 256.
func kawpowJob(id string, n int, height string, seedHeight uint64) string {
	return notify("mining.notify", fmt.Sprintf(`%q,"%064x","%x","00%s",true,%s,"1b00ffff"`, id, n, ravencoin.Epochs.SeedAt(seedHeight), strings.Repeat("f", 62), height))
}

func TestKawPowPools(t *testing.T) {
	for name, c := range map[string]struct {
		subscribed string
		before     []string
		height     string
		nonce      string
	}{
		"foundation-stratum":  {`[null,"10c5"]`, []string{setTarget}, "4500000", "0x10c5000000000022"},
		"kawpow-stratum-pool": {`[null,"10C5aa"]`, []string{setTarget}, "4500000", "0x10c5aa0000000022"},
		"Miningcore":          {`[[["mining.set_difficulty","1"],["mining.notify","1"]],"10c5"]`, []string{notify("mining.set_difficulty", "0.5")}, "4500000", "0x10c5000000000022"},
		"NiceHash":            {`[null,"01"]`, []string{notify("mining.set_extranonce", `"0203"`)}, "4500000", "0x0203000000000022"},
		"a height in quotes":  {`[null,""]`, nil, `"4500000"`, "0x0000000000000022"},
	} {
		t.Run(name, func(t *testing.T) {
			pool := newScene(t, Config{Protocol: ravencoin, Agent: "adit/1.0"}).accept()
			pool.login(c.subscribed)
			pool.say(append(c.before, kawpowJob("a", 9, c.height, 4_500_000))...)
			job := pool.job()
			if job.Height != 4_500_000 || job.Epoch != 600 || job.Target.Work() != 256 {
				t.Errorf("the job has the height %d of epoch %d, and a share takes %v hashes", job.Height, job.Epoch, job.Target.Work())
			}
			want := []string{"WALLET.rig", "a", c.nonce, fmt.Sprintf("0x%064x", 9), "0x" + strings.Repeat("00", 100)}
			if got := pool.expectAccepted(job, 0x22); !slices.Equal(got, want) || strings.Contains(pool.shown(), "warning") {
				t.Errorf("the share is %q, and the user sees:\n%s", got, pool.shown())
			}
		})
	}
}

func TestKawPowJobsThatCannotBeMined(t *testing.T) {
	for want, line := range map[string]string{
		"likely has FiroPoW, so use -a firopow":      kawpowJob("a", 1, "13000", 75_000),
		"the dataset of kawpow would take 105.2 GiB": kawpowJob("a", 1, "100000000", 0),
		"there is no height":                         kawpowJob("a", 1, "1e300", 0),
		"height is not a whole number: -1":           kawpowJob("a", 1, "-1", 0),
		"height is not a whole number: \"NaN\"":      kawpowJob("a", 1, `"NaN"`, 0),
		"target is not a hex number":                 notify("mining.notify", fmt.Sprintf(`"a","%064x","%064x"`, 1, 0)),
		"header hash has 1 bytes":                    notify("mining.notify", `"a","00"`),
		"sends Equihash jobs, not kawpow":            zcashJob("a", 1, "true"),
		"sends Bitcoin-style jobs, not kawpow":       bitcoinJob("a", 1, "true"),
	} {
		pool := newScene(t, Config{Protocol: ravencoin}).accept()
		pool.login(`[null,"10c5"]`)
		pool.say(line)
		pool.expectIdle()
		pool.expectShown(want)
	}

	pool := newScene(t, Config{}).accept()
	pool.login(`[null,"10c5"]`)
	pool.say(setTarget, kawpowJob("a", 1, "0", 0))
	pool.expectShown("sends KawPow jobs, not equihash144_5")
}

func TestAWrongPrefixIsNoFaultOfTheLogin(t *testing.T) {
	if got, _ := answerOf(&message{Error: value(`[24,"nonce out of worker range",null]`)}); got != invalid {
		t.Errorf("the answer is %d", got)
	}
}

func TestAPoolThatFlipsBetweenEpochs(t *testing.T) {
	pool := newScene(t, Config{Protocol: ravencoin}).accept()
	pool.login(`[null,"10c5"]`)
	for i := range 2 * epochChangesInARow {
		height := uint64(i%2) * 7500
		pool.say(kawpowJob(fmt.Sprint(i), i, fmt.Sprint(height), height))
	}
	for range epochChangesInARow + 1 {
		pool.job()
	}
	pool.expectIdle()
	pool.expectShown("the pool keeps changing epochs, now from 1 to 0")
	if job := pool.job(); job.Height != 7500 {
		t.Errorf("a job of the epoch at hand was to be mined, not one at height %d", job.Height)
	}

	synctest.Test(t, func(t *testing.T) {
		k, changes := &kawpow{}, 0
		for second := range uint64(3600) {
			if before := k.epoch; k.enter(second%2) == nil && k.epoch != before {
				changes++
			}
			time.Sleep(time.Second)
		}
		if changes != 32 {
			t.Errorf("%d changes were followed in an hour", changes)
		}
	})
}
