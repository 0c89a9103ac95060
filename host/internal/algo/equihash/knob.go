package equihash

import (
	"fmt"

	"adit/host/internal/search"
)

func (z puzzle) kernels() []string {
	names := []string{"hash"}
	for layer := range z.k {
		names = append(names, splitName(layer), writerName(layer+1))
	}
	return append(names, "expand")
}

var knobs = []search.Knob{
	{Name: "write", Help: "how the hash kernel or a round gets its records to their buckets", PerKernel: true,
		Choices: []string{writeTwoPass, writePosition, writeScan, writeOnePass, writeSingle, writeSectors}},
	{Name: "references", Help: "whether a round keeps the layer it reads, or copies what is still needed to save memory", PerKernel: true,
		Choices: []string{"keep", "copy"}},
	{Name: "search_bits", Help: "bits of a reference that the hash kernel or a round may leave for the last check to search for, to move fewer bytes",
		Max: 4, PerKernel: true},
	{Name: "hash_share", Help: "a kernel's share of the next nonce's hashing, against the others' shares", Max: 1000, PerKernel: true},
	{Name: "hashes", Help: "hashes for each thread that hashes", Min: 1, Max: 4, PerKernel: true},
	{Name: "tile", Help: "records for each group of a split", Min: 1, Max: 1 << 15, PerKernel: true},
	{Name: "lead", Help: "how many coarse buckets a split stays ahead of the next round, sharing its launch; with 0 it has a launch of its own",
		Max: 64, PerKernel: true},
	{Name: "crew", Help: "threads that copy one bucket's records to memory together; with 0, the whole group copies them all in order",
		Choices: []string{"0", "8", "16", "32", "64"}, PerKernel: true},
	{Name: "split_bits", Help: "bits of the bucket that a split or a scan chooses; each one less halves the coarse buckets' size", Min: 1, Max: 8, PerKernel: true},
	{Name: "registers", Help: "with lanes = ptx, the most registers for a thread; 0 leaves it to the driver", Max: 255, PerKernel: true},
	{Name: "bucket_bits", Help: "bits of each digit that choose the bucket; more of them need less local memory", Min: 1, Max: 20},
	{Name: "dropped_bits", Help: "bits of each string left for the last check", Max: 14},
	{Name: "capacity", Help: "room in the buckets, in percent of the usual", Min: 100, Max: 400},
	{Name: "queues", Help: "nonces solved side by side, each in memory of its own", Min: 1, Max: maxQueues},
	search.LocalMemory,
}

// writerName is the kernel that writes a layer.
func writerName(layer int) string {
	if layer == 0 {
		return "hash"
	}
	return fmt.Sprint("round", layer)
}

func splitName(layer int) string { return fmt.Sprint("split", layer) }
