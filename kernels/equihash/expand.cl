// From candidates to solutions. Each leaf of a candidate's tree is traced back to its index, going
// from a pair to a slot to that record's reference, layer by layer. A candidate is a solution if
// its indices all differ and the bits that layer 0 dropped XOR to zero too.
//
// The results are a count, and for each solution its nonce's tag and its indices, in tree order.
// The count is never cleared: it stood at first_result when the batch began.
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
    // A reference starts at the top of references[at * stride + stride_offset], and may go on in the word before.
    place_t references;
    uint stride, stride_offset;
    uint slots, slot_bits;
    // With positions, `at` is the record's place in the coarse buckets; otherwise its slot.
    place_t positions;
    uint coarse_slots, split_bits;
    // The table of the round that wrote the layer. Without one, a reference holds both slots itself.
    place_t pairs;
    uint pairs_per_bucket, pair_bits;
} trail_t;

typedef struct {
    trail_t layer[K];
    place_t candidates, candidate_count;
    // What the next nonce but one needs cleared, and what the next one does.
    place_t counters, next_candidate_count;
} trails_t;

// The slot, among all buckets, of the record that a leaf lies under in layer r.
INLINE uint slot_above(trail_t trail, uint bucket, uint pair, uint leaf, uint r)
{
    return bucket * trail.slots + top_bits(leaf >> r & 1 ? pair : pair << 16, trail.slot_bits);
}

// Searches the windows (split.cl) of a candidate's two records, each by the leaves under it. The two
// have the same bits and may share a window, so the left takes the first match and the right the last.
INLINE void search_window(memory_t memory, trail_t trail, uint2 candidate, uint leaf, local uint *found)
{
    uint bucket = candidate.x, word = array_at(memory, trail.positions)[slot_above(trail, bucket, candidate.y, leaf, K - 1)];
    uint wanted = low_bits(bucket, trail.split_bits) << LAST_STRING_BITS | low_bits(word, LAST_STRING_BITS);
    uint first = (word >> LAST_STRING_BITS) * WINDOW, side = leaf / (LEAVES / 2);
    global const uint *records = array_at(memory, trail.references) + (bucket >> trail.split_bits) * trail.coarse_slots * trail.stride;
    for (uint at = first + leaf % (LEAVES / 2); at < min(first + WINDOW, trail.coarse_slots); at += LEAVES / 2)
        if (low_bits(records[at * trail.stride], LAST_STRING_BITS + trail.split_bits) == wanted)
            atomic_max(found + side, side ? at : trail.coarse_slots - 1 - at);
}

INLINE uint trace_leaf(memory_t memory, const trails_t *trails, uint2 candidate, uint leaf, local const uint *found)
{
    uint bucket = candidate.x, pair = candidate.y, reference = 0;
    UNROLL
    for (int r = K - 1; r >= 0; r--) {
        trail_t trail = trails->layer[r];
        uint at = slot_above(trail, bucket, pair, leaf, r), first_coarse = (bucket >> trail.split_bits) * trail.coarse_slots;
        if (WINDOW > 0 && r == K - 1)
            at = first_coarse + (leaf < LEAVES / 2 ? trail.coarse_slots - 1 - found[0] : found[1]);
        else if (trail.positions != NO_PLACE)
            at = first_coarse + (array_at(memory, trail.positions)[at] >> trail.split_bits);
        global const uint *word = array_at(memory, trail.references) + at * trail.stride + trail.stride_offset;
        reference = *word;
        if (r > 0) {
            uint more = trail.pair_bits + BUCKET_BITS > 32 ? word[-1] : 0;
            bucket = top_bits(funnel_right(reference, more, 32 - trail.pair_bits), BUCKET_BITS);
            if (trail.pairs != NO_PLACE)
                pair = array_at(memory, trail.pairs)[bucket * trail.pairs_per_bucket + top_bits(reference, trail.pair_bits)];
            else
                pair = with_top_of(reference << trail.pair_bits / 2 >> 16, 16, reference);
        }
    }
    return top_bits(reference, INDEX_BITS);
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

KERNEL(LOCAL_SIZE) expand(ARENAS, trails_t trails, blake2b_midstate_t midstate,
                          global uint *results, uint first_result, uint capacity, uint tag)
{
    local uint indices[TREES * LEAVES], sets[TREES * SET_SIZE], found[2 * TREES], repeats[TREES], sum[TREES], result[TREES];
    memory_t memory = MEMORY;
    global const uint2 *candidates = (global const uint2 *)array_at(memory, trails.candidates);
    uint count = min(*array_at(memory, trails.candidate_count), (uint)CANDIDATES);
    clear_counters(memory, &trails);

    for (uint first = get_group_id(0) * TREES; first < count; first += get_num_groups(0) * TREES) {
        uint trees = min(count - first, (uint)TREES);
        FOR_ENTRIES(i, TREES * SET_SIZE)
            sets[i] = NO_INDEX;
        FOR_ENTRIES(tree, TREES)
            found[2 * tree] = found[2 * tree + 1] = repeats[tree] = sum[tree] = 0;
        sync_group();

        // Spare trees repeat the last candidate, and are dropped with those that repeat an index.
#if WINDOW
        FOR_ENTRIES(i, TREES * LEAVES) {
            uint tree = i / LEAVES;
            search_window(memory, trails.layer[K - 1], candidates[first + min(tree, trees - 1)], i % LEAVES, found + 2 * tree);
        }
        sync_group();
#endif
        FOR_ENTRIES(i, TREES * LEAVES) {
            uint tree = i / LEAVES;
            indices[i] = trace_leaf(memory, &trails, candidates[first + min(tree, trees - 1)], i % LEAVES, found + 2 * tree);
            if (add_to_set(sets + tree * SET_SIZE, indices[i]) || tree >= trees)
                atomic_inc(repeats + tree);
        }
        sync_group();

        FOR_ENTRIES(i, TREES * LEAVES)
            if (DROPPED_BITS > 0 && !repeats[i / LEAVES])
                atomic_xor(sum + i / LEAVES, last_word_of_string(&midstate, indices[i]));
        sync_group();

        FOR_ENTRIES(tree, TREES)
            result[tree] = repeats[tree] || sum[tree] ? capacity : atomic_inc(results) - first_result;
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
