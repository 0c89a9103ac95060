// Equihash N,K by Wagner's algorithm. Start here; docs/kernels-equihash.md has the reasons.
//
// Layer 0 is the strings of one nonce, a record each. Round r finds the pairs of layer r-1 that
// agree in their next digit, and writes their XORs as layer r, which is about as large. Records lie
// in buckets by the top bits of that digit, so a work-group pairs one bucket in its local memory.
//
//   hash.cl     makes layer 0
//   split.cl    takes a layer from the few coarse buckets it was written to, to its many buckets
//   round.cl    pairs a bucket, and writes the next layer and a table of the pairs
//   last.cl     finds the pairs of the last layer that agree in all that is left: the candidates
//   expand.cl   follows candidates back to their indices (trace.cl), and keeps the true solutions
//
// They rest on record.cl, memory.cl, string.cl, bucket.cl for reading, and write.cl for writing.
//
// For 144,5, with the last 12 bits of each string dropped and 14 bits chosen by the bucket:
//
//   layer                        0     1     2     3     4
//   string bits in a record    118    94    70    46    22
//   reference bits              25    26    26    38    26
//   words in a record            5     4     3     3     2
//
// A reference is a string's index in layer 0, and later names the record's pair and that pair's bucket.
// Where a few bits fewer save a word, they may be left out, for trace.cl to search for.
//
// Each step is a program of its own, built from this file with one STEP_ set to 1. The host works
// out every size (host/internal/algo/equihash_layer.go) and passes it as a compile-time parameter.

#include "equihash/memory.cl"
#include "equihash/record.cl"
#include "equihash/string.cl"
#include "equihash/write.cl"
#include "equihash/bucket.cl"

#if HASHES
#include "equihash/hash.cl"
#endif

#if STEP_SPLIT
#include "equihash/split.cl"
#elif STEP_ROUND
#include "equihash/round.cl"
#elif STEP_LAST
#include "equihash/last.cl"
#endif

// NVIDIA's compiler heeds a limit on registers only in a kernel that leaves its size open.
#if REGISTERS
#define STEP_KERNEL kernel void
#else
#define STEP_KERNEL KERNEL(LOCAL_SIZE)
#endif

// Runs one step. Hashing is all arithmetic and the other steps are nearly all memory traffic, so
// with HASHES an even sprinkling of the work-groups hashes for the next nonce instead.
STEP_KERNEL run_step(ARENAS, places_t places, hashing_t hashing, blake2b_midstate_t midstate)
{
    local uint4 scratch[DIV_UP(SCRATCH_WORDS, 4)];
    local bins_t bins;
    step_t step = {MEMORY, places, (local uint *)scratch, &bins};
    uint group = get_group_id(0);

#if HASHES
    uint tile = STEP_HASH ? group : mul_hi(group, hashing.density);
    if (STEP_HASH || mul_hi(group + 1, hashing.density) > tile) {
        hash_tile(&step, &midstate, hashing.first + tile * HASHES * LOCAL_SIZE, hashing.end);
        return;
    }
    group -= tile;
#endif

    // Rounds take the buckets from last to first, since those written last may still be in the cache.
#if STEP_SPLIT
    split_tile(&step, group);
#elif STEP_ROUND
    pair_bucket(&step, BUCKETS - 1 - group);
#elif STEP_LAST
    find_candidates(&step, BUCKETS - 1 - group);
#endif
}
