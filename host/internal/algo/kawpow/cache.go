package kawpow

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/gofrs/flock"

	"adit/host/internal/hash/progpow"
	"adit/internal/wholefile"
)

// A light cache takes seconds to make and 100 MB to hold, and the miner and each of its workers need it. So the
// first to want one writes it to a file, its words and then their CRC-32, and all map that file. The files only save
// time and memory: without a folder that can be written, each process makes its own.
const (
	// A process holds mostHeld caches at most, and lets go of one that it has not wanted for heldFor.
	mostHeld = 8
	heldFor  = 15 * time.Minute
	// mostFiles are kept, and lockPatience is how long another process is given to write one.
	mostFiles    = 4
	lockPatience = 2 * time.Minute
)

// A lightCache is there once `ready` is closed.
type lightCache struct {
	chain  *chain
	epoch  uint64
	wanted time.Time

	ready chan struct{}
	cache *progpow.Cache
}

// held are this process's, the last that was wanted at the end.
var held struct {
	sync.Mutex
	caches []*lightCache
}

// cacheAt starts making the light cache of a height, unless it is held.
func (c *chain) cacheAt(height uint64) *lightCache {
	held.Lock()
	defer held.Unlock()
	l := &lightCache{chain: c, epoch: c.EpochAt(height)}
	if at := slices.IndexFunc(held.caches, func(h *lightCache) bool { return h.chain == c && h.epoch == l.epoch }); at >= 0 {
		l = held.caches[at]
	} else {
		l.ready = make(chan struct{})
		go func() {
			defer close(l.ready)
			l.cache = obtain(c.epochOf(height))
		}()
	}
	l.wanted = time.Now()
	held.caches = append(slices.DeleteFunc(held.caches, func(h *lightCache) bool { return h == l || time.Since(h.wanted) > heldFor }), l)
	held.caches = slices.Delete(held.caches, 0, max(len(held.caches)-mostHeld, 0))
	return l
}

func (l *lightCache) await() *progpow.Cache {
	<-l.ready
	return l.cache
}

func obtain(epoch progpow.Epoch) *progpow.Cache {
	dir, err := os.UserCacheDir()
	if err != nil || cacheBytes(epoch) < 1<<20 {
		return progpow.NewCache(epoch)
	}
	return obtainIn(filepath.Join(dir, "adit", "epochs"), epoch)
}

func cacheBytes(epoch progpow.Epoch) int { return int(epoch.CacheItems) * progpow.ItemWords * 4 }

func obtainIn(dir string, epoch progpow.Epoch) *progpow.Cache {
	path := filepath.Join(dir, fmt.Sprintf("%d-%d.bin", epoch.Number, epoch.CacheItems))
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(path + ".lock")
	// Each failure here only costs time.
	_ = os.MkdirAll(dir, 0o750)
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	defer func() { _ = lock.Close() }()
	if cache := mapCache(path, epoch); cache != nil {
		return cache
	}

	made := progpow.NewCache(epoch)
	prune(dir)
	data, _ := binary.Append(make([]byte, 0, cacheBytes(epoch)+crc32.Size), binary.NativeEndian, made.Words)
	_ = wholefile.Write(path, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
	if cache := mapCache(path, epoch); cache != nil {
		return cache
	}
	return made
}

// mapCache gives nil unless the file is whole.
func mapCache(path string, epoch progpow.Epoch) *progpow.Cache {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil
	}
	size, unmap := cacheBytes(epoch), func(data mmap.MMap) { _ = data.Unmap() }
	if len(data) != size+crc32.Size || crc32.ChecksumIEEE(data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
		unmap(data)
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	cache := progpow.CacheOf(epoch, unsafe.Slice((*uint32)(unsafe.Pointer(&data[0])), size/4))
	runtime.AddCleanup(cache, unmap, data)
	return cache
}

// prune makes room for one more file, by deleting those that were last mapped longest ago.
func prune(dir string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.bin"))
	mapped := func(path string) time.Time {
		info, err := os.Stat(path)
		if err != nil {
			return time.Time{}
		}
		return info.ModTime()
	}
	slices.SortFunc(paths, func(a, b string) int { return mapped(b).Compare(mapped(a)) })
	for _, path := range paths[min(mostFiles-1, len(paths)):] {
		_, _ = os.Remove(path), os.Remove(path+".lock")
	}
}
