// Finding the leaves of candidates whose records are bare. Such a record names no pair, but its origin
// is known, from its spare bits or from the log: the bucket in which it was made. A work-group loads that
// bucket again, and looks for the two records whose XOR it is. There is a launch of retrace for each
// layer, from the last to layer 0, and each turns a list of nodes into one of twice the length. The origin
// of a record of layer 0 is a work-group's hashes, which rehash makes again.
//
// Records are told apart by their tails: the last 64 bits of their strings, bucket included.

#include "equihash/log.cl"

#define NOTHING 0xffffffffu
#define CHAIN_END 0xffffu

// A layer, as it was written.
typedef struct {
    buckets_t buckets;
    uint capacity, counter_stride, stride, words;
    uint string_bits, split_bits;
    uint reference_bits, log_rows; // one of the two is 0
    // What retrace finds in it.
    place_t nodes, node_count;
} trail_t;

typedef struct {
    trail_t layer[K];
    candidates_t candidates;
} trails_t;

// A record of a candidate's tree. The nodes under number n are 2n and 2n + 1. A candidate stands for both
// of its records: its origin is their bucket, and its tail the low word that they share.
typedef struct {
    uint origin, number;
    ulong tail;
} node_t;

// A bucket in local memory, chained by the low words of its tails.
typedef struct {
    uint position[MAX_SLOTS], low[MAX_SLOTS], chain[CHAINS];
    ushort next[MAX_SLOTS];
    uint count, pair, origin[2];
} finder_t;

// The part of a layer that a bucket's records lie in: a coarse bucket, or the bucket itself.
typedef struct {
    global const uint *records;
    global const uint4 *sides;
    uint bucket, bin, filled;
    uint unused; // Rusticl would keep a struct with padding in memory
} bin_t;

INLINE bin_t bin_of(memory_t memory, trail_t trail, uint bucket)
{
    uint bin = bucket >> trail.split_bits, first = bin * trail.capacity;
    return (bin_t){array_at(memory, trail.buckets.records) + first * trail.stride,
                   (global const uint4 *)array_at(memory, trail.buckets.sides) + first / 16, bucket, bin,
                   min(array_at(memory, trail.buckets.counters)[bin * trail.counter_stride], trail.capacity), 0};
}

INLINE ulong low_bits64(ulong x, uint count)
{
    return count < 64 ? x & ((1ul << count) - 1) : x;
}

INLINE ulong tail_at(trail_t trail, bin_t bin, uint position)
{
    global const uint *record = bin.records + position * trail.stride;
    ulong tail = low_bits64(upsample(record[trail.string_bits > 32], record[0]), trail.string_bits);
    return trail.string_bits < 64 ? tail | (ulong)bin.bucket << trail.string_bits : tail;
}

// Which of the 16 records from `first` on belong to the bucket.
INLINE uint members(trail_t trail, bin_t bin, uint first)
{
    uint own = low_bits(bin.bucket, trail.split_bits), mask = 0;
    record_t sides;
    set_piece(&sides, 0, bin.sides[first / 16]);
    UNROLL
    for (uint i = 0; i < 16; i++)
        mask |= (bit_field(sides.word, 8 * i, 8) == own) << i;
    return low_bits(mask, bin.filled - first);
}

INLINE void list_bucket(local finder_t *finder, trail_t trail, bin_t bin)
{
    FOR_ENTRIES(i, trail.split_bits ? 0 : bin.filled)
        finder->position[i] = i;
    if (trail.split_bits == 0 && local_index() == 0)
        finder->count = bin.filled;

    // Several pieces are loaded before the first is looked at.
    for (uint first = 16 * local_index(); trail.split_bits && first < bin.filled; first += 4 * 16 * LOCAL_SIZE) {
        ulong mask = 0;
        UNROLL
        for (uint row = 0; row < 4; row++) {
            uint at = first + row * 16 * LOCAL_SIZE, found = members(trail, bin, at < bin.filled ? at : first);
            mask |= (ulong)(at < bin.filled ? found : 0) << 16 * row;
        }
        while (mask != 0) {
            uint bit = 63 - clz(mask), slot = atomic_inc(&finder->count);
            if (slot < MAX_SLOTS)
                finder->position[slot] = first + bit / 16 * 16 * LOCAL_SIZE + bit % 16;
            mask ^= 1ul << bit;
        }
    }
}

INLINE void chain_bucket(local finder_t *finder, trail_t trail, bin_t bin)
{
    FOR_ENTRIES(slot, min(finder->count, (uint)MAX_SLOTS)) {
        uint low = finder->low[slot] = tail_at(trail, bin, finder->position[slot]);
        finder->next[slot] = atomic_xchg(finder->chain + low % CHAINS, slot);
    }
}

// Sets finder->pair to the slots of the two records under a node.
INLINE void find_pair(local finder_t *finder, trail_t trail, bin_t bin, node_t node, bool is_candidate)
{
    ulong sum = is_candidate ? 0 : node.tail;
    FOR_ENTRIES(slot, min(finder->count, (uint)MAX_SLOTS)) {
        uint wanted = finder->low[slot] ^ (uint)sum;
        if (is_candidate && low_bits(wanted, trail.string_bits) != node.tail)
            continue;
        for (uint other = finder->chain[wanted % CHAINS]; other != CHAIN_END; other = finder->next[other])
            if (other < slot && finder->low[other] == wanted &&
                (tail_at(trail, bin, finder->position[slot]) ^ tail_at(trail, bin, finder->position[other])) == sum)
                atomic_min(&finder->pair, slot << 16 | other);
    }
}

INLINE uint paired_position(local const finder_t *finder, uint side)
{
    return finder->position[finder->pair >> 16 * side & 0xffff];
}

// Looks at the rows that lie `reach` and a little more from where the record's place suggests.
INLINE void search_log(local finder_t *finder, memory_t memory, trail_t trail, bin_t bin, uint rows, uint reach)
{
    global uint *log = array_at(memory, trail.buckets.log);
    uint side = local_index() & 1, position = paired_position(finder, side), distance = reach + local_index() / 4;
    uint guess = (float)position / bin.filled * rows, row = local_index() & 2 ? guess + distance : guess - 1 - distance;
    if (row < rows && run_holds(log_row(log, trail.log_rows, BUCKET_BITS - trail.split_bits, row)[bin.bin], position))
        atomic_min(finder->origin + side, log[row]);
}

INLINE void find_origins(local finder_t *finder, memory_t memory, trail_t trail, bin_t bin)
{
    bool searching = finder->pair != NOTHING && trail.log_rows > 0;
    if (finder->pair != NOTHING && trail.log_rows == 0 && local_index() < 2) {
        global const uint *record = bin.records + paired_position(finder, local_index()) * trail.stride;
        finder->origin[local_index()] = top_bits(record[trail.words - 1], trail.reference_bits);
    }
    uint bins = 1 << (BUCKET_BITS - trail.split_bits), rows = searching ? array_at(memory, trail.buckets.counters)[bins] : 0;
    uint reach = 0;
    do {
        if (searching)
            search_log(finder, memory, trail, bin, rows, reach);
        sync_group();
        reach += LOCAL_SIZE / 4;
        searching = reach < rows && (finder->origin[0] == NOTHING || finder->origin[1] == NOTHING);
        sync_group();
    } while (searching);
}

// Most candidates repeat a string, and two records near the root then nearly always have one origin.
// So do those of one solution in 2^BUCKET_BITS / 3, which is worth it where the buckets are many.
INLINE bool leads_nowhere(local const finder_t *finder, uint r)
{
    uint left = finder->origin[0], right = finder->origin[1];
    bool repeats = BUCKET_BITS >= 12 && left == right && r >= K - 2;
    return left == NOTHING || right == NOTHING || repeats;
}

INLINE void add_node(memory_t memory, global const trails_t *trails, uint r, node_t node)
{
    trail_t trail = trails->layer[r];
    if (r == 0 && trail.log_rows == 0) {
        array_at(memory, trails->candidates.leaves)[node.number] = node.origin;
        return;
    }
    uint at = atomic_inc(array_at(memory, trail.node_count));
    if (at < NODES)
        ((global node_t *)array_at(memory, trail.nodes))[at] = node;
}

KERNEL(LOCAL_SIZE) retrace(ARENAS, global const trails_t *restrict trails, uint r)
{
    local finder_t finder;
    memory_t memory = MEMORY;
    trail_t trail = trails->layer[r];
    bool at_root = r == K - 1;
    place_t above = at_root ? trails->candidates.list : trails->layer[r + 1].nodes;
    place_t above_count = at_root ? trails->candidates.count : trails->layer[r + 1].node_count;
    uint count = min(*array_at(memory, above_count), (uint)(at_root ? CANDIDATES : NODES));

    for (uint n = get_group_id(0); n < count; n += get_num_groups(0)) {
        node_t node = ((global const node_t *)array_at(memory, above))[n];
        bin_t bin = bin_of(memory, trail, low_bits(node.origin, BUCKET_BITS));
        // A tree that is given up keeps some of these, and expand sees a repeated index.
        FOR_ENTRIES(leaf, at_root ? LEAVES : 0)
            array_at(memory, trails->candidates.leaves)[n * LEAVES + leaf] = 0;
        FOR_ENTRIES(i, CHAINS)
            finder.chain[i] = CHAIN_END;
        if (local_index() == 0)
            finder.count = 0, finder.pair = finder.origin[0] = finder.origin[1] = NOTHING;
        sync_group();
        list_bucket(&finder, trail, bin);
        sync_group();
        chain_bucket(&finder, trail, bin);
        sync_group();
        find_pair(&finder, trail, bin, node, at_root);
        sync_group();
        find_origins(&finder, memory, trail, bin);
        if (local_index() < 2 && !leads_nowhere(&finder, r)) {
            ulong tail = tail_at(trail, bin, paired_position(&finder, local_index()));
            add_node(memory, trails, r, (node_t){finder.origin[local_index()], 2 * node.number + local_index(), tail});
        }
        sync_group();
    }
}

// A hashing work-group made at most HASH_TILE hashes.
KERNEL(LOCAL_SIZE) rehash(ARENAS, global const trails_t *restrict trails, blake2b_midstate_t midstate)
{
    memory_t memory = MEMORY;
    global const node_t *nodes = (global const node_t *)array_at(memory, trails->layer[0].nodes);
    uint count = min(*array_at(memory, trails->layer[0].node_count), (uint)NODES);
    for (uint i = get_global_id(0); i < count * HASH_TILE; i += get_global_size(0)) {
        node_t node = nodes[i / HASH_TILE];
        uint number = node.origin + i % HASH_TILE;
        digest_t digest = digest_of(&midstate, number);
        UNROLL
        for (uint string = 0; string < STRINGS_PER_HASH; string++) {
            ulong tail = upsample(string_word(&digest, string, DROPPED_BITS + 32), string_word(&digest, string, DROPPED_BITS));
            uint index = number * STRINGS_PER_HASH + string;
            if (low_bits64(tail, N - DROPPED_BITS) == node.tail && index < 1u << INDEX_BITS)
                array_at(memory, trails->candidates.leaves)[node.number] = index;
        }
    }
}
