package kawpow

import (
	"fmt"
	"math"
	"time"

	"adit/host/internal/hash/progpow"
	"adit/host/internal/work"
)

const (
	// benchHeight is that of a benchmark that names none.
	benchHeight = 4_500_000
	// maxDataset is more than a consumer's card has free, and more than Ravencoin needs for forty years.
	maxDataset = 32 << 30
	// aheadTime is how long before an epoch its light cache is made.
	aheadTime = time.Hour

	// Past all real heights lie small epochs, for the self-test. They have the sizes of `small`, and the same
	// periods on every chain, so that relatives share that test's programs.
	firstSmallEpoch   = 1 << 32
	smallEpochPeriods = 2500
)

var small = progpow.Params{CacheBytes: 32 << 10, CacheGrowth: 1 << 10, DatasetBytes: 256 << 10, DatasetGrowth: 16 << 10}

// A chain is one relative's rules. It is the work.Epochs of its algorithm.
type chain struct {
	progpow.Params
	name, summary string
	blockTime     time.Duration
	// known are the positions that win in the known answers. TestKnownAnswersAreRight prints them.
	known []uint64
}

func (c *chain) EpochAt(height uint64) uint64 {
	if number := c.PeriodAt(height) / smallEpochPeriods; number >= firstSmallEpoch {
		return number
	}
	return c.Params.EpochAt(height)
}

// sizesAt gives the parameters that size a height's epoch, and its number among theirs.
func (c *chain) sizesAt(height uint64) (*progpow.Params, uint64) {
	number := c.EpochAt(height)
	if number >= firstSmallEpoch {
		return &small, number - firstSmallEpoch
	}
	return &c.Params, number
}

// epochOf searches for two primes, so it is not for every batch.
func (c *chain) epochOf(height uint64) progpow.Epoch {
	params, number := c.sizesAt(height)
	return params.Epoch(number)
}

// needs gives the device memory that a variant takes at a height. The light cache is there while a dataset is built.
func (c *chain) needs(variant string, height uint64) uint64 {
	const others = 1 << 20
	params, number := c.sizesAt(height)
	cache, dataset := params.Bounds(number)
	if variant == variantLight {
		dataset = 0
	}
	return cache + dataset + others
}

func (c *chain) CheckHeight(height uint64) error {
	if height > math.MaxUint32 {
		return fmt.Errorf("there is no height %d: a block's header has room for %d at most", height, uint32(math.MaxUint32))
	}
	if _, dataset := c.Bounds(c.EpochAt(height)); dataset > maxDataset {
		return fmt.Errorf("at height %d the dataset of %s would take %.1f GiB, and the limit is %d", height, c.name, float64(dataset)/(1<<30), maxDataset>>30)
	}
	return nil
}

func (c *chain) Expect(height uint64) {
	c.cacheAt(height)
	c.cacheAt(height + uint64(aheadTime/c.blockTime))
}

func (c *chain) SeedAt(height uint64) work.Hash { return progpow.Seed(c.EpochAt(height)) }

// seededBy also takes the seed of the epoch that there would be if the dataset had not stopped growing, since
// a pool may work the seed out for itself and judge shares with the coin's own code.
func seededBy(p progpow.Params, height, epoch uint64) bool {
	return epoch == p.EpochAt(height) || epoch == height/p.EpochBlocks
}

func (c *chain) CheckSeed(height uint64, seed work.Hash) error {
	const mostEpochs = 1 << 12
	for epoch, known := range progpow.Seeds {
		switch {
		case known == seed && seededBy(c.Params, height, epoch):
			return nil
		case known == seed:
			return fmt.Errorf("its seed is that of epoch %d, and %s has epoch %d at height %d; %s", epoch, c.name, c.EpochAt(height), height, relative(height, epoch))
		case epoch > mostEpochs:
			return fmt.Errorf("its seed belongs to no epoch of %s or its relatives", c.name)
		}
	}
	return nil
}

// relative says which algorithm has an epoch at a height.
func relative(height, epoch uint64) string {
	for _, known := range []struct {
		params progpow.Params
		advice string
	}{
		{progpow.KawPow, "KawPow, so use -a kawpow"},
		{progpow.FiroPoW, "FiroPoW, so use -a firopow"},
		{progpow.Params{EpochBlocks: 12_000}, "EvrProgPow, which Adit does not mine"},
		{progpow.Params{EpochBlocks: 30_000}, "ProgPowZ or Ethash, which Adit does not mine"},
	} {
		if seededBy(known.params, height, epoch) {
			return "the pool's coin likely has " + known.advice
		}
	}
	return "the pool's coin likely has a relative that Adit does not know"
}
