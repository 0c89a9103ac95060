package progpow

import (
	"hash"
	"runtime"

	"golang.org/x/crypto/sha3"
)

const (
	cachePasses = 3
	// parents is how many of the cache's items go into one of the dataset's.
	parents = 512
)

type item = [ItemWords]uint32

// A Cache is an epoch's light cache. Any number of goroutines may read it.
type Cache struct {
	Epoch
	// Words holds the items, end to end.
	Words []uint32
	L1    [L1Words]uint32
}

// NewCache takes some seconds, since each item follows from the one before.
func NewCache(epoch Epoch) *Cache {
	c := &Cache{Words: make([]uint32, epoch.CacheItems*ItemWords)}
	count, seed, keccak := uint32(epoch.CacheItems), Seed(epoch.Number), newItemHash()
	*c.item(0) = keccak.ofBytes(seed[:])
	for i := uint32(1); i < count; i++ {
		*c.item(i) = keccak.of(c.item(i - 1))
	}
	for range cachePasses {
		for i := range count {
			sum, other := *c.item((i + count - 1) % count), c.item(c.item(i)[0]%count)
			for w := range sum {
				sum[w] ^= other[w]
			}
			*c.item(i) = keccak.of(&sum)
		}
	}
	return CacheOf(epoch, c.Words)
}

// CacheOf takes the Words of a cache that was made before.
func CacheOf(epoch Epoch, words []uint32) *Cache {
	c := &Cache{Epoch: epoch, Words: words}
	for number := range uint64(L1Words / RowWords) {
		row := c.Row(number)
		copy(c.L1[number*RowWords:], row[:])
	}
	return c
}

func (c *Cache) item(number uint32) *item { return (*item)(c.Words[int(number)*ItemWords:]) }

// Row works out a row of the dataset. Its four items grow side by side, so that their waits for memory overlap.
func (c *Cache) Row(number uint64) (row [RowWords]uint32) {
	var items [RowWords / ItemWords]item
	count, first, keccak := uint32(c.CacheItems), uint32(number)*uint32(len(items)), newItemHash()
	for i := range uint32(len(items)) {
		items[i] = *c.item((first + i) % count)
		items[i][0] ^= first + i
		items[i] = keccak.of(&items[i])
	}
	for j := range uint32(parents) {
		var chosen [len(items)]item
		for i := range uint32(len(items)) {
			chosen[i] = *c.item(fnv1((first+i)^j, items[i][j%ItemWords]) % count)
		}
		for i := range items {
			for w := range ItemWords {
				items[i][w] = fnv1(items[i][w], chosen[i][w])
			}
		}
	}
	// The words may lie in a mapping that ends with the cache.
	runtime.KeepAlive(c)
	for i := range items {
		*(*item)(row[i*ItemWords:]) = keccak.of(&items[i])
	}
	return row
}

// An itemHash is Keccak-512, with a buffer that spares each hash an allocation.
type itemHash struct {
	hash.Hash
	buffer [4 * ItemWords]byte
}

func newItemHash() *itemHash { return &itemHash{Hash: sha3.NewLegacyKeccak512()} }

func (h *itemHash) of(x *item) item {
	writeWords(h.buffer[:], x[:])
	return h.ofBytes(h.buffer[:])
}

func (h *itemHash) ofBytes(bytes []byte) (x item) {
	h.Reset()
	h.Write(bytes)
	readWords(x[:], h.Sum(h.buffer[:0]))
	return x
}
