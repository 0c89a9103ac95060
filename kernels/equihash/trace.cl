// Following a leaf of a candidate's tree back to its index. In each layer, from the last to layer 0,
// a bucket and a pair of slots give the record above the leaf, and that record's reference gives the
// bucket and pair in the layer before.

#include "equihash/memory.cl"
#include "equihash/string.cl"

#define LEAVES (1 << K)
#define NO_PLACE 0xffffffffu

// What is left of a layer once it has been paired.
typedef struct {
    // What lies in the buckets: records, or their positions.
    place_t fine;
    uint fine_stride, slots, slot_bits, string_bits;
    // Record i starts at references[i * stride], and its reference at the top of its word `last`.
    place_t references;
    uint stride, last;
    // Without a window, records are numbered by slot. With one, they are numbered as they lie in the
    // coarse buckets, and the top window_bits of what lies in a slot say in which window to look.
    uint window, window_bits, coarse_slots, split_bits;
    // The table of the round that wrote the layer. Without one, a reference holds the slots itself.
    place_t pairs;
    uint pairs_per_bucket, pair_bits;
} trail_t;

// Two slots of a bucket, at the top of the halves of a word.
typedef struct {
    uint bucket, slots;
} node_t;

// A wide window can give a stale record, about once in a million nonces, and its trail is then noise.
// So every number read on the way is kept inside its array; the tree fails the last check.
INLINE uint within(uint number, uint count)
{
    return min(number, count - 1);
}

// Which slot of a node's bucket holds the record of layer r that a leaf lies under.
INLINE uint slot_above(trail_t trail, node_t node, uint leaf, uint r)
{
    return top_bits(leaf >> r & 1 ? node.slots : node.slots << 16, trail.slot_bits);
}

INLINE global const uint *in_slot(memory_t memory, trail_t trail, uint bucket, uint slot)
{
    return array_at(memory, trail.fine) + (bucket * trail.slots + within(slot, trail.slots)) * trail.fine_stride;
}

// The coarse bucket that a bucket was split from.
INLINE global const uint *coarse_records(memory_t memory, trail_t trail, uint bucket)
{
    return array_at(memory, trail.references) + (bucket >> trail.split_bits) * trail.coarse_slots * trail.stride;
}

INLINE uint window_start(trail_t trail, global const uint *held)
{
    return within(top_bits(held[trail.fine_stride - 1], trail.window_bits) * trail.window, trail.coarse_slots);
}

// The first of the records `at` to end-1 whose string ends as `wanted` does, or else the last of them.
// Stale records lie after all the others, so they are never taken. An earlier one that only ends alike
// is: for 144,5, in about one nonce of 150. That tree fails the last check.
INLINE uint first_match(global const uint *records, uint stride, uint at, uint end, uint wanted, uint string_bits)
{
    while (at + 1 < end && low_bits(records[at * stride] ^ wanted, string_bits) != 0)
        at++;
    return at;
}

// The last layer's windows are wide, so each of a candidate's two is searched by the leaves under it.
// The two records have the same bits and may share a window: the left takes the first match, and the
// right the last. found[0] and found[1] start at 0, and count from opposite ends.
INLINE void search_window(memory_t memory, trail_t trail, node_t node, uint leaf, local uint *found)
{
    global const uint *held = in_slot(memory, trail, node.bucket, slot_above(trail, node, leaf, K - 1));
    global const uint *records = coarse_records(memory, trail, node.bucket);
    uint wanted = low_bits(node.bucket, trail.split_bits) << trail.string_bits | low_bits(*held, trail.string_bits);
    uint first = window_start(trail, held), end = min(first + WINDOW, trail.coarse_slots);
    bool right = leaf >= LEAVES / 2;
    for (uint at = first + leaf % (LEAVES / 2); at < end; at += LEAVES / 2)
        if (low_bits(records[at * trail.stride], trail.string_bits + trail.split_bits) == wanted)
            atomic_max(found + right, right ? at : trail.coarse_slots - 1 - at);
}

// The record of layer r that a leaf lies under, where it lies with its reference.
INLINE global const uint *record_above(memory_t memory, trail_t trail, node_t node, uint leaf, uint r,
                                       local const uint *found)
{
    uint slot = within(slot_above(trail, node, leaf, r), trail.slots);
    if (trail.window == 0)
        return array_at(memory, trail.references) + (node.bucket * trail.slots + slot) * trail.stride;

    global const uint *records = coarse_records(memory, trail, node.bucket);
    if (WINDOW > 0 && r == K - 1)
        return records + (leaf >= LEAVES / 2 ? found[1] : trail.coarse_slots - 1 - found[0]) * trail.stride;
    global const uint *held = in_slot(memory, trail, node.bucket, slot);
    uint first = window_start(trail, held), end = min(first + trail.window, trail.coarse_slots);
    return records + first_match(records, trail.stride, first, end, *held, trail.string_bits) * trail.stride;
}

// Undoes refer_to_pair of round.cl, for a record that was made from two of the layer `parent`.
INLINE node_t follow_reference(memory_t memory, trail_t trail, trail_t parent, global const uint *record)
{
    uint top = record[trail.last], more = trail.pair_bits + BUCKET_BITS > 32 ? record[trail.last - 1] : 0;
    uint bucket = top_bits(funnel_right(top, more, 32 - trail.pair_bits), BUCKET_BITS);
    uint pair = top_bits(top, trail.pair_bits);
    if (trail.pairs != NO_PLACE) {
        uint number = bucket * trail.pairs_per_bucket + within(pair, trail.pairs_per_bucket);
        return (node_t){bucket, array_at(memory, trail.pairs)[number]};
    }

    // If the second slot was cut short, it is the one whose string makes up the record's.
    uint cut = 2 * parent.slot_bits - trail.pair_bits;
    uint slot = top_bits(top, parent.slot_bits), other = low_bits(pair << cut, parent.slot_bits);
    if (cut > 0) {
        uint wanted = *record ^ *in_slot(memory, parent, bucket, slot), end = min(other + (1 << cut), parent.slots);
        other = first_match(in_slot(memory, parent, bucket, 0), parent.fine_stride, other, end, wanted, trail.string_bits);
    }
    return (node_t){bucket, (slot << 16 | other) << (16 - parent.slot_bits)};
}

// The leaf's own record.
INLINE global const uint *trace_leaf(memory_t memory, global const trail_t *layer, node_t node, uint leaf,
                                     local const uint *found)
{
    NO_UNROLL
    for (uint r = K - 1; r > 0; r--)
        node = follow_reference(memory, layer[r], layer[r - 1], record_above(memory, layer[r], node, leaf, r, found));
    return record_above(memory, layer[0], node, leaf, 0, found);
}
