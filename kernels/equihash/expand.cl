// From candidates to solutions. A work-item traces each leaf of a candidate's tree back to its index.
// The candidate is a solution if its indices all differ, and the bits that layer 0 dropped XOR to zero.
//
//   results: | count | for each solution: its nonce's tag, and its indices in tree order |
//
// The count is never cleared: it stood at first_result when the batch began. The host swaps halves
// into the order that the encoding wants.

#include "equihash/trace.cl"

#define TREES (LOCAL_SIZE > LEAVES ? LOCAL_SIZE / LEAVES : 1) // that a work-group takes at a time
#define SET_SIZE (2 * LEAVES)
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
    local uint repeats[TREES], sum[TREES], result[TREES];
    memory_t memory = MEMORY;
    global const node_t *candidates = (global const node_t *)array_at(memory, trails->candidates);
    uint count = min(*array_at(memory, trails->candidate_count), (uint)CANDIDATES);
    clear_counters(memory, trails);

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
                atomic_xor(sum + tree, leaf[7]);
            if (add_to_set(sets + tree * SET_SIZE, indices[i]) || tree >= trees)
                atomic_inc(repeats + tree);
        }
        sync_group();

#if DROPPED_BITS > 0 && !ENDS_IN_SECTORS
        FOR_ENTRIES(i, TREES * LEAVES)
            if (!repeats[i / LEAVES])
                atomic_xor(sum + i / LEAVES, last_word_of_string(&midstate, indices[i]));
        sync_group();
#endif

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
