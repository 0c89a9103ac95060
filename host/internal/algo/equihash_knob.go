package algo

import (
	"fmt"
	"slices"
)

func equihashKernels(k int) []string {
	names := []string{"hash"}
	for layer := range k {
		names = append(names, fmt.Sprint("split", layer), fmt.Sprint("round", layer+1))
	}
	return slices.Concat(names, []string{"expand"})
}

func equihashKnobs() []Knob {
	return []Knob{
		{Name: "write", Help: "how the hash kernel or a round gets its records to their buckets", PerKernel: true,
			Choices: []string{writeTwoPass, writePosition, writeScan, writeOnePass, writeSingle, writeSectors}},
		{Name: "references", Help: "whether a round keeps the layer it reads, or copies what is still needed to save memory", PerKernel: true,
			Choices: []string{"keep", "copy"}},
		{Name: "search_bits", Help: "bits of a reference that the hash kernel or a round may leave for the last check to search for, to move fewer bytes",
			Max: 4, PerKernel: true},
		{Name: "hash_share", Help: "a kernel's share of the next nonce's hashing, against the others' shares", Max: 1000, PerKernel: true},
		{Name: "hashes", Help: "hashes for each work-item that hashes", Min: 1, Max: 4, PerKernel: true},
		{Name: "tile", Help: "records for each work-group of a split", Min: 1, Max: 1 << 15, PerKernel: true},
		{Name: "lead", Help: "coarse buckets by which a split runs ahead of the next round, in that round's launch; with 0 it has its own",
			Max: 64, PerKernel: true},
		{Name: "crew", Help: "work-items that copy one run of records out together; with 0, all go through the runs in order",
			Choices: []string{"0", "8", "16", "32", "64"}, PerKernel: true},
		{Name: "split_bits", Help: "bits of the bucket that a split or a scan chooses; each one less halves the coarse buckets' size", Min: 1, Max: 8, PerKernel: true},
		{Name: "registers", Help: "with lanes = ptx, the most registers for a work-item; 0 leaves it to the driver", Max: 255, PerKernel: true},
		{Name: "bucket_bits", Help: "bits of each digit that choose the bucket; more of them need less local memory", Min: 1, Max: 20},
		{Name: "dropped_bits", Help: "bits of each string left for the last check", Max: 14},
		{Name: "capacity", Help: "room in the buckets, in percent of the usual", Min: 100, Max: 400},
		{Name: "queues", Help: "nonces solved side by side, each in memory of its own", Min: 1, Max: maxQueues},
		{Name: "local_memory", Help: "KiB to use if the driver reports less; outside the OpenCL specification", Max: 227},
	}
}
