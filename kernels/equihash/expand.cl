// From candidates to solutions. Each leaf of a candidate's tree is traced back to its index, going
// from a pair to a slot to that record's reference, layer by layer. A candidate is a solution if
// its indices all differ and the bits that layer 0 dropped XOR to zero too.
//
// The results are a count, and for each solution its nonce's tag and its indices, in tree order.
// The host swaps halves into the order that the encoding wants.

#include "equihash/memory.cl"
#include "equihash/string.cl"

#define LEAVES (1 << K)
#define TREES (LOCAL_SIZE > LEAVES ? LOCAL_SIZE / LEAVES : 1) // that a work-group takes at a time
#define SET_SIZE (2 * LEAVES)
#define NO_INDEX 0xffffffffu
#define NO_PLACE 0xffffffffu

#define FOR_ENTRIES(i, count) for (uint i = me(); i < (count); i += LOCAL_SIZE)

// What is left of a layer once it has been paired.
typedef struct {
    // A reference is the top reference_bits of the word at references[at * stride + stride_offset].
    place_t references;
    uint stride, stride_offset, reference_bits;
    uint slots, slot_bits;
    // With positions, `at` is the record's place in the coarse buckets; otherwise its slot.
    place_t positions;
    uint coarse_slots, split_bits;
    // The table of the round that wrote the layer.
    place_t pairs;
    uint pairs_per_bucket, pair_bits;
} trail_t;

typedef struct {
    trail_t layer[K];
    place_t candidates, candidate_count;
    // What the next nonce but one needs cleared, and what the next one does.
    place_t counters, next_candidate_count;
} trails_t;

INLINE uint trace_leaf(memory_t memory, const trails_t *trails, uint2 candidate, uint leaf)
{
    uint bucket = candidate.x, pair = candidate.y, reference = 0;
    UNROLL
    for (int r = K - 1; r >= 0; r--) {
        trail_t trail = trails->layer[r];
        uint at = bucket * trail.slots + top_bits(leaf >> r & 1 ? pair : pair << 16, trail.slot_bits);
        if (trail.positions != NO_PLACE)
            at = (bucket >> trail.split_bits) * trail.coarse_slots + (array_at(memory, trail.positions)[at] >> trail.split_bits);
        reference = top_bits(array_at(memory, trail.references)[at * trail.stride + trail.stride_offset], trail.reference_bits);
        if (r > 0) {
            bucket = reference >> trail.pair_bits;
            pair = array_at(memory, trail.pairs)[bucket * trail.pairs_per_bucket + low_bits(reference, trail.pair_bits)];
        }
    }
    return reference;
}

// Adds an index to a hash set, and says whether it was there already.
INLINE bool add_to_set(local uint *set, uint index)
{
    for (uint at = index;; at++) {
        uint found = atomic_cmpxchg(set + at % SET_SIZE, NO_INDEX, index);
        if (found == index || found == NO_INDEX)
            return found == index;
    }
}

INLINE uint last_word_of_string(const blake2b_midstate_t *midstate, uint index)
{
    digest_t digest = digest_of(midstate, index / STRINGS_PER_HASH);
    uint word = 0;
    UNROLL
    for (uint string = 0; string < STRINGS_PER_HASH; string++)
        word = index % STRINGS_PER_HASH == string ? string_word(&digest, string, 0) : word;
    return word;
}

// Counters are cleared here, since nothing else runs on them now.
INLINE void clear_counters(memory_t memory, const trails_t *trails)
{
    global uint *counters = array_at(memory, trails->counters);
    for (uint i = get_global_id(0); i < COUNTERS; i += get_global_size(0))
        counters[i * COUNTER_STRIDE] = 0;
    if (get_global_id(0) == 0)
        *array_at(memory, trails->next_candidate_count) = 0;
}

KERNEL(LOCAL_SIZE) expand(ARENAS, trails_t trails, blake2b_midstate_t midstate, global uint *results, uint capacity, uint tag)
{
    local uint indices[TREES * LEAVES], sets[TREES * SET_SIZE], repeats[TREES], sum[TREES], result[TREES];
    memory_t memory = MEMORY;
    global const uint2 *candidates = (global const uint2 *)array_at(memory, trails.candidates);
    uint count = min(*array_at(memory, trails.candidate_count), (uint)CANDIDATES);
    clear_counters(memory, &trails);

    for (uint first = get_group_id(0) * TREES; first < count; first += get_num_groups(0) * TREES) {
        uint trees = min(count - first, (uint)TREES);
        FOR_ENTRIES(i, TREES * SET_SIZE)
            sets[i] = NO_INDEX;
        FOR_ENTRIES(tree, TREES)
            repeats[tree] = sum[tree] = 0;
        sync_group();

        // Spare trees repeat the last candidate, and are dropped with those that repeat an index.
        FOR_ENTRIES(i, TREES * LEAVES) {
            uint tree = i / LEAVES;
            indices[i] = trace_leaf(memory, &trails, candidates[first + min(tree, trees - 1)], i % LEAVES);
            if (add_to_set(sets + tree * SET_SIZE, indices[i]) || tree >= trees)
                atomic_inc(repeats + tree);
        }
        sync_group();

        FOR_ENTRIES(i, TREES * LEAVES)
            if (DROPPED_BITS > 0 && !repeats[i / LEAVES])
                atomic_xor(sum + i / LEAVES, last_word_of_string(&midstate, indices[i]));
        sync_group();

        FOR_ENTRIES(tree, TREES)
            result[tree] = repeats[tree] || sum[tree] ? capacity : atomic_inc(results);
        sync_group();

        FOR_ENTRIES(i, TREES * LEAVES) {
            if (result[i / LEAVES] < capacity) {
                global uint *solution = results + 1 + result[i / LEAVES] * (1 + LEAVES);
                solution[1 + i % LEAVES] = indices[i];
                if (i % LEAVES == 0)
                    solution[0] = tag;
            }
        }
        sync_group();
    }
}
