// Package kawpow mines KawPow and FiroPoW. docs/developers/kernels-kawpow.md has the design.
//
// A chain's heights fall into epochs (chain.go), each with a light cache from which the CPU checks shares (cache.go).
// A plan (plan.go) opens one of two searchers. A card's (stored.go) builds each epoch's dataset (dataset.go) and compiles
// each period's program (program.go); a processor's (light.go) needs neither. Both launch a batch alike (batch.go).
//
// Of the project the package may import search, hash/progpow, work, cl and wholefile.
package kawpow

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"adit/cl"
	"adit/host/internal/hash/progpow"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

var (
	ravencoin = &chain{
		Params: progpow.KawPow, name: "kawpow", summary: "KawPow: Ravencoin, Neoxa, Neurai", blockTime: time.Minute,
		known: []uint64{
			30, 32, 70, 84, 109, 116, 215, 359, 389, 392, 525, 578, 580, 603, 695, 709, 724, 743, 806, 837, 852, 906, 931, 982, 987, 990,
			1271, 1272, 1273, 1334, 1357, 1374,
		},
	}
	firo = &chain{
		Params: progpow.FiroPoW, name: "firopow", summary: "FiroPoW: Firo", blockTime: 150 * time.Second,
		known: []uint64{
			16, 70, 234, 250, 264, 270, 334, 342, 344, 358, 359, 381, 387, 458, 465, 510, 574, 647, 698, 771, 849, 888, 891, 897, 1184,
			1198, 1223, 1230, 1238, 1336, 1356,
		},
	}
)

// Algorithms gives the family.
func Algorithms() []*search.Algorithm {
	return []*search.Algorithm{ravencoin.algorithm(), firo.algorithm()}
}

func (c *chain) algorithm() *search.Algorithm {
	return &search.Algorithm{
		Name: c.name, Summary: c.summary, Unit: search.Unit{Name: "H/s"},
		// Most pools' difficulty 1 is 0xff00 * 2^208.
		Protocol: work.Protocol{Dialect: work.KawPow, Multiplier: 0xff00 / float64(0xffff), Epochs: c, PeriodBlocks: c.PeriodBlocks},

		Hash:     c.hash,
		Check:    c.check,
		FindsDue: func(job *work.Job) float64 { return 1 / job.Target.Work() },
		MayMiss:  func(int) int { return 0 },
		TestJob: func(_ work.Personal, target work.Target) *work.Job {
			return &work.Job{Header: make([]byte, work.KawPowHeaderSize), FreeBytes: 8, Target: target}
		},
		KnownAnswers: c.knownAnswers(fewKnown),
		Lines: search.Lines{
			Task: c.readTask, Verify: c.verifyLine,
			Key: "nonces", Item: func(s work.Share) string { return fmt.Sprintf(`"%016x"`, work.KawPowNonce(s.Header)) },
		},
		Dataset: &search.Dataset{Needs: c.needs, BenchHeight: benchHeight, BlockTime: c.blockTime, CheckTime: 10 * time.Millisecond},

		Variants: []string{variantLight, variantStored},
		Fits:     func(card *cl.DeviceInfo, variant string) bool { return variant == variantStored || !card.GPU },
		Kernels:  []string{"search"}, Knobs: knobs, TakesIntensity: true, Planner: c.plan,
	}
}

// mix works out what a device should give for a header.
func (c *chain) mix(height uint64, header []byte) []byte {
	mix := c.Mix(c.cacheAt(height).await(), c.PeriodAt(height), [32]byte(header), work.KawPowNonce(header))
	return mix[:]
}

// hash reverses the final hash, which KawPow reads as a big-endian number.
func (c *chain) hash(header, mix []byte) work.Hash {
	var words [32]byte
	copy(words[:], mix)
	final := c.Final([32]byte(header), work.KawPowNonce(header), words)
	slices.Reverse(final[:])
	return final
}

// check is quick unless it is thorough, since only the mix needs the dataset.
func (c *chain) check(find work.Share, thorough bool) error {
	switch {
	case !find.Job.Target.NearlyMetBy(find.Hash):
		return fmt.Errorf("its hash %064x is far from the target", work.Target(find.Hash).Int())
	case thorough && !slices.Equal(find.Solution, c.mix(find.Job.Height, find.Header)):
		return errors.New("its mix hash is wrong")
	}
	return nil
}

// The known answers are of a small epoch, so a self-test takes no time and leaves the real dataset alone. One hash in
// knownWork wins. A processor tries few nonces, and a card enough for its largest work-group to come back for more.
const (
	knownWork           = 40
	fewKnown, manyKnown = 131, 1411
)

func (c *chain) knownHeight() uint64 { return firstSmallEpoch * smallEpochPeriods * c.PeriodBlocks }

// knownAnswers cross from one high word of the nonce to the next.
func (c *chain) knownAnswers(count uint64) []search.KnownAnswer {
	header := work.KawPowHeader([]byte("Adit tries this before it mines."), 0xad17<<48|1<<32-61)
	job := &work.Job{Header: header, Height: c.knownHeight(), Target: work.TargetFromWork(knownWork)}
	known := search.KnownAnswer{Batch: search.Batch{Job: job, Count: count}}
	for _, position := range c.known {
		if position < count {
			known.Want = append(known.Want, search.Find{Position: position})
		}
	}
	return []search.KnownAnswer{known}
}

// readJob reads the height, the header hash and a nonce.
func (c *chain) readJob(line search.Line, nonceKey string) *work.Job {
	job := &work.Job{Height: line.Whole("height"), FreeBytes: 8}
	if err := c.CheckHeight(job.Height); err != nil {
		line.Refuse("%w", err)
	}
	job.Header = work.KawPowHeader(line.Bytes("header_hash", len(work.Hash{})), binary.BigEndian.Uint64(line.Bytes(nonceKey, 8)))
	return job
}

func (c *chain) readTask(line search.Line) search.Batch {
	job, count := c.readJob(line, "first_nonce"), line.Whole("count")
	job.Target = work.Target(line.Bytes("target", len(work.Target{})))
	slices.Reverse(job.Target[:])
	if count > 0 && count-1 > math.MaxUint64-work.KawPowNonce(job.Header) {
		line.Refuse(`"first_nonce" and "count" reach past the last nonce, ffffffffffffffff`)
	} else if count > job.Space() {
		line.Refuse(`"count" may be %d at most`, job.Space())
	}
	return search.Batch{Job: job, Count: count}
}

func (c *chain) verifyLine(line search.Line) (any, bool) {
	job := c.readJob(line, "nonce")
	if line.Refused() {
		return nil, false
	}
	mix := c.mix(job.Height, job.Header)
	return map[string]string{"hash": fmt.Sprintf("%064x", work.Target(c.hash(job.Header, mix)).Int()), "mix_hash": hex.EncodeToString(mix)}, true
}
