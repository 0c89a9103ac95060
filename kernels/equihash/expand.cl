// From candidates to solutions. A work-item traces each leaf of a candidate's tree back to its index.
// The candidate is a solution if its indices all differ, and the bits that layer 0 dropped XOR to zero.
// The other bits are checked again too, since a search on the way may have taken the wrong record.
//
//   results: | count | for each solution: its nonce's tag, and its indices in tree order |
//
// The count is never cleared: it stood at first_result when the batch began. The host swaps halves
// into the order that the encoding wants.

#include "equihash/trace.cl"

#define TREES (LOCAL_SIZE > LEAVES ? LOCAL_SIZE / LEAVES : 1) // that a work-group takes at a time
#define SET_SIZE (2 * LEAVES)
#define KEPT_BITS (N - BUCKET_BITS - DROPPED_BITS) // of a string, in a record of layer 0
#define NO_INDEX 0xffffffffu

#define FOR_ENTRIES(i, count) for (uint i = me(); i < (count); i += LOCAL_SIZE)

typedef struct {
    trail_t layer[K];
    place_t candidates, candidate_count;
    // What the next nonce but one needs cleared, and what the next one does.
    place_t counters, next_candidate_count;
} trails_t;

// Adds an index to a hash set, and says whether it was there already.
INLINE bool add_to_set(local uint *set, uint index)
{
    for (uint at = index;; at++) {
        uint found = atomic_cmpxchg(set + at % SET_SIZE, NO_INDEX, index);
        if (found == index || found == NO_INDEX)
            return found == index;
    }
}

// A string's checksum is its dropped bits, and the words of its record folded into one. A wrong record
// differs from the right one in a stretch of random bits, so it passes once in 2^32 times at most.
INLINE uint2 checksum_of(const record_t *string)
{
    uint folded = 0;
    FOR_WORDS(w, words_for(KEPT_BITS))
        folded ^= low_bits(string->word[w], KEPT_BITS - 32 * w);
    return (uint2)(low_bits(string->side, DROPPED_BITS), folded);
}

INLINE uint2 checksum_in_sector(global const uint *sector)
{
    record_t string = load_record(sector, 8, 0, words_for(KEPT_BITS));
    string.side = sector[7];
    return checksum_of(&string);
}

INLINE uint2 checksum_by_hashing(const blake2b_midstate_t *midstate, uint index)
{
    digest_t digest = digest_of(midstate, index / STRINGS_PER_HASH);
    uint2 checksum = 0;
    UNROLL
    for (uint i = 0; i < STRINGS_PER_HASH; i++) {
        record_t string = {.side = string_word(&digest, i, 0)};
        FOR_WORDS(w, MAX_WORDS)
            string.word[w] = string_word(&digest, i, DROPPED_BITS + 32 * w);
        checksum = index % STRINGS_PER_HASH == i ? checksum_of(&string) : checksum;
    }
    return checksum;
}

INLINE void add_checksum(local uint *sum, uint2 checksum)
{
    atomic_xor(sum, checksum.x);
    atomic_xor(sum + 1, checksum.y);
}

// Counters are cleared here, since nothing else runs on them now.
INLINE void clear_counters(memory_t memory, global const trails_t *trails)
{
    global uint4 *counters = (global uint4 *)array_at(memory, trails->counters);
    for (uint i = get_global_id(0); i < COUNTER_WORDS / 4; i += get_global_size(0))
        counters[i] = 0;
    if (get_global_id(0) == 0)
        *array_at(memory, trails->next_candidate_count) = 0;
}

KERNEL(LOCAL_SIZE) expand(ARENAS, global const trails_t *restrict trails, blake2b_midstate_t midstate,
                          global uint *results, uint first_result, uint capacity, uint tag)
{
    local uint indices[TREES * LEAVES], sets[TREES * SET_SIZE], found[2 * TREES];
    local uint repeats[TREES], sums[2 * TREES], result[TREES];
    memory_t memory = MEMORY;
    global const node_t *candidates = (global const node_t *)array_at(memory, trails->candidates);
    uint count = min(*array_at(memory, trails->candidate_count), (uint)CANDIDATES);
    clear_counters(memory, trails);

    for (uint first = get_group_id(0) * TREES; first < count; first += get_num_groups(0) * TREES) {
        uint trees = min(count - first, (uint)TREES);
        FOR_ENTRIES(i, TREES * SET_SIZE)
            sets[i] = NO_INDEX;
        FOR_ENTRIES(tree, TREES)
            found[2 * tree] = found[2 * tree + 1] = sums[2 * tree] = sums[2 * tree + 1] = repeats[tree] = 0;
        sync_group();

        // Spare trees repeat the last candidate, and are dropped with those that repeat an index.
#if WINDOW
        FOR_ENTRIES(i, TREES * LEAVES) {
            uint tree = i / LEAVES;
            node_t root = candidates[first + within(tree, trees)];
            search_window(memory, trails->layer[K - 1], root, i % LEAVES, found + 2 * tree);
        }
        sync_group();
#endif
        FOR_ENTRIES(i, TREES * LEAVES) {
            uint tree = i / LEAVES;
            node_t root = candidates[first + within(tree, trees)];
            global const uint *leaf = trace_leaf(memory, trails->layer, root, i % LEAVES, found + 2 * tree);
            indices[i] = top_bits(leaf[trails->layer[0].last], INDEX_BITS);
            if (ENDS_IN_SECTORS)
                add_checksum(sums + 2 * tree, checksum_in_sector(leaf));
            if (add_to_set(sets + tree * SET_SIZE, indices[i]) || tree >= trees)
                atomic_inc(repeats + tree);
        }
        sync_group();

#if !ENDS_IN_SECTORS
        FOR_ENTRIES(i, TREES * LEAVES)
            if (!repeats[i / LEAVES])
                add_checksum(sums + i / LEAVES * 2, checksum_by_hashing(&midstate, indices[i]));
        sync_group();
#endif

        FOR_ENTRIES(tree, TREES) {
            bool fails = repeats[tree] | sums[2 * tree] | sums[2 * tree + 1];
            result[tree] = fails ? capacity : atomic_inc(results) - first_result;
        }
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
