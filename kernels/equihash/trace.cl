// Following a leaf of a candidate's tree back to its index. In each layer, from the last to layer 0,
// a bucket and a pair of slots give the record above the leaf, and that record's reference gives the
// bucket and pair in the layer before.

#include "equihash/memory.cl"
#include "equihash/string.cl"

#define LEAVES (1 << K)
#define NO_PLACE 0xffffffffu

// What is left of a layer once it has been paired.
typedef struct {
    // Record i's reference starts at the top of references[i * stride + stride_offset].
    place_t references;
    uint stride, stride_offset;
    uint slots, slot_bits;
    // With positions, records are numbered as they lie in the coarse buckets; otherwise by slot.
    place_t positions;
    uint coarse_slots, split_bits;
    // The table of the round that wrote the layer. Without one, a reference holds both slots itself.
    place_t pairs;
    uint pairs_per_bucket, pair_bits;
} trail_t;

// Two slots of a bucket, at the top of the halves of a word.
typedef struct {
    uint bucket, slots;
} node_t;

// A window can give a stale record, about once in a million nonces, and its trail is then noise.
// So every number read on the way is kept inside its array; the tree fails the last check.
INLINE uint within(uint number, uint count)
{
    return min(number, count - 1);
}

// The slot, among all buckets, of the record of layer r that a leaf lies under.
INLINE uint slot_above(trail_t trail, node_t node, uint leaf, uint r)
{
    uint slot = top_bits(leaf >> r & 1 ? node.slots : node.slots << 16, trail.slot_bits);
    return node.bucket * trail.slots + within(slot, trail.slots);
}

INLINE uint first_coarse_slot(trail_t trail, node_t node)
{
    return (node.bucket >> trail.split_bits) * trail.coarse_slots;
}

// Searches the windows (split.cl) of a candidate's two records, each by the leaves under it. The two
// have the same bits and may share a window, so the left takes the first match and the right the last.
// found[0] and found[1] start at 0, and count from opposite ends.
INLINE void search_window(memory_t memory, trail_t trail, node_t node, uint leaf, local uint *found)
{
    uint word = array_at(memory, trail.positions)[slot_above(trail, node, leaf, K - 1)];
    uint wanted = low_bits(node.bucket, trail.split_bits) << LAST_STRING_BITS | low_bits(word, LAST_STRING_BITS);
    uint first = (word >> LAST_STRING_BITS) * WINDOW, end = min(first + WINDOW, trail.coarse_slots);
    global const uint *records = array_at(memory, trail.references) + first_coarse_slot(trail, node) * trail.stride;
    bool right = leaf >= LEAVES / 2;
    for (uint at = first + leaf % (LEAVES / 2); at < end; at += LEAVES / 2)
        if (low_bits(records[at * trail.stride], LAST_STRING_BITS + trail.split_bits) == wanted)
            atomic_max(found + right, right ? at : trail.coarse_slots - 1 - at);
}

// Where the reference starts of the record of layer r that a leaf lies under.
INLINE global const uint *reference_above(memory_t memory, trail_t trail, node_t node, uint leaf, uint r,
                                          local const uint *found)
{
    uint at = slot_above(trail, node, leaf, r);
    if (WINDOW > 0 && r == K - 1) {
        at = first_coarse_slot(trail, node) + (leaf >= LEAVES / 2 ? found[1] : trail.coarse_slots - 1 - found[0]);
    } else if (trail.positions != NO_PLACE) {
        uint position = array_at(memory, trail.positions)[at] >> trail.split_bits;
        at = first_coarse_slot(trail, node) + within(position, trail.coarse_slots);
    }
    return array_at(memory, trail.references) + at * trail.stride + trail.stride_offset;
}

// Undoes refer_to_pair of round.cl.
INLINE node_t follow_reference(memory_t memory, trail_t trail, global const uint *reference)
{
    uint top = reference[0], more = trail.pair_bits + BUCKET_BITS > 32 ? reference[-1] : 0;
    uint bucket = top_bits(funnel_right(top, more, 32 - trail.pair_bits), BUCKET_BITS);
    if (trail.pairs == NO_PLACE)
        return (node_t){bucket, with_top_of(top << trail.pair_bits / 2 >> 16, 16, top)};
    uint number = within(top_bits(top, trail.pair_bits), trail.pairs_per_bucket);
    return (node_t){bucket, array_at(memory, trail.pairs)[bucket * trail.pairs_per_bucket + number]};
}

INLINE uint trace_leaf(memory_t memory, const trail_t *layer, node_t node, uint leaf, local const uint *found)
{
    UNROLL
    for (uint r = K - 1; r > 0; r--)
        node = follow_reference(memory, layer[r], reference_above(memory, layer[r], node, leaf, r, found));
    return top_bits(*reference_above(memory, layer[0], node, leaf, 0, found), INDEX_BITS);
}
