package kawpow

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"adit/host/internal/hash/progpow"
)

func TestLightCachesAreSharedThroughFiles(t *testing.T) {
	dir, epoch := filepath.Join(t.TempDir(), "epochs"), small.Epoch(0)
	want := progpow.NewCache(epoch)
	check := func(dir, when string) {
		if got := obtainIn(dir, epoch); !slices.Equal(got.Words, want.Words) || got.L1 != want.L1 {
			t.Errorf("the cache is wrong %s", when)
		}
	}
	var racing sync.WaitGroup
	for range 4 {
		racing.Go(func() { check(dir, "in a race") })
	}
	racing.Wait()

	path := filepath.Join(dir, "0-509.bin")
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(whole)
	flipped[100] ^= 1
	for _, damaged := range [][]byte{flipped, whole[:len(whole)/2], {}} {
		if os.Remove(path) != nil || os.WriteFile(path, damaged, 0o600) != nil {
			t.Fatal("the file cannot be damaged")
		}
		if check(dir, "after damage"); mapCache(path, epoch) == nil {
			t.Error("the file was not mended")
		}
	}
	check(filepath.Join(path, "no folder"), "without a folder")

	for number := range uint64(2 * mostFiles) {
		obtainIn(dir, small.Epoch(number))
	}
	if files, _ := os.ReadDir(dir); len(files) != 2*mostFiles {
		t.Errorf("with their locks, the files are %v", files)
	}
}

func TestTheNextLightCacheIsMadeAhead(t *testing.T) {
	c := &chain{Params: ravencoin.Params, blockTime: ravencoin.blockTime}
	epochsHeld := func() (epochs []uint64) {
		held.Lock()
		defer held.Unlock()
		for _, l := range held.caches {
			if l.chain == c {
				epochs = append(epochs, l.epoch-firstSmallEpoch)
			}
		}
		return epochs
	}
	if c.Expect(c.knownHeight() + 7400); !slices.Equal(epochsHeld(), []uint64{0}) {
		t.Errorf("100 minutes before an epoch's end, these are held: %v", epochsHeld())
	}
	if c.Expect(c.knownHeight() + 7450); !slices.Equal(epochsHeld(), []uint64{0, 1}) {
		t.Errorf("50 minutes before an epoch's end, these are held: %v", epochsHeld())
	}
	for epoch := range uint64(2 * mostHeld) {
		c.Expect(c.knownHeight() + 7500*epoch)
	}
	if len(epochsHeld()) > mostHeld {
		t.Errorf("these are held: %v", epochsHeld())
	}
}
