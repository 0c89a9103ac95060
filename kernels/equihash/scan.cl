// Reading a bucket that no split has made. The work-group goes through the side bytes of its whole coarse
// bucket, lists the records that are its own, and fetches those. The buckets of one coarse bucket run
// together, so the cache serves all but the first of them.
//
// Side bytes are read in pieces of 16, a piece for each work-item in each row. Two rows make a mask:
//
//   bit 8 * byte + 4 * row + word    is set if that byte of that word of the piece is the bucket's
//
// An entry of the list is | the piece in the first of the two rows | the bit |.

#define SIDE_PIECES (COARSE_SLOTS / 16)
#define MASKS DIV_UP(ITEMS(SIDE_PIECES), 2)

// Moves a mask down by a bit, and sets the top bit of each byte in which a word equals the pattern. A side
// byte has at most seven bits, so nothing is borrowed from the next.
INLINE uint shift_in(uint mask, uint word, uint pattern)
{
    return select_bits(0x80808080u, 0x80808080u - (word ^ pattern), mask >> 1);
}

// Adds a row to a mask. The first MIN_COARSE_SLOTS are read without waiting for the count.
INLINE uint scan_row(uint mask, global const uint4 *sides, uint row, uint filled, uint pattern)
{
    bool full = (row + 1) * LOCAL_SIZE * 16 <= MIN_COARSE_SLOTS;
    int left = filled - 16 * entry_at(row);
    if (row >= ITEMS(SIDE_PIECES) || (!full && left <= 0))
        return mask >> 4;
    uint4 piece = sides[entry_at(row)];
    // The piece in which the records end has some whole words, and the first bytes of the next. Stale
    // bytes follow, which may be anything, but lie above the others and so borrow nothing from them.
    uint present = full || left >= 16 ? ~0u : 0x0f0f0f0fu | (low_bits(15, left / 4) * 0x10101010u | low_bits(0x10101010u, left % 4 * 8) << left / 4);
    return shift_in(shift_in(shift_in(shift_in(mask, piece.x, pattern), piece.y, pattern), piece.z, pattern), piece.w, pattern) & present;
}

INLINE uint listed_position(uint entry)
{
    return 16 * ((entry >> 5) + (entry >> 2 & 1) * LOCAL_SIZE) + 4 * (entry & 3) + (entry >> 3 & 3);
}

// Gives the number of records. The work-group meets at a barrier here. The list needs SLOTS words.
INLINE uint load_bucket(const step_t *step, uint bucket, record_t *records, local uint *list)
{
    target_t coarse = target_at(step, step->places->coarse);
    uint coarse_bucket = bucket >> SPLIT_BITS, pattern = low_bits(bucket, SPLIT_BITS) * 0x01010101u;
    uint filled = min(coarse.counters[coarse_bucket], (uint)COARSE_SLOTS);
    global const uint4 *sides = (global const uint4 *)coarse.sides + coarse_bucket * SIDE_PIECES;
    if (local_index() == 0)
        step->bins->listed = 0;

    uint masks[MASKS], hits = 0;
    UNROLL
    for (uint m = 0; m < MASKS; m++) {
        masks[m] = scan_row(scan_row(0, sides, 2 * m, filled, pattern), sides, 2 * m + 1, filled, pattern);
        hits += popcount(masks[m]);
    }
    sync_group();

    // In a bucket that overflows, the last to come write over the list's end, so that it has no gaps.
    local uint *entry = list + min(lane_atomic_add(&step->bins->listed, hits), SLOTS - hits);
    UNROLL
    for (uint m = 0; m < MASKS; m++) {
        NO_UNROLL
        for (uint mask = TAKE(masks, m); mask != 0;) {
            uint bit = top_set_bit(mask);
            *entry++ = 32 * entry_at(2 * m) + bit;
            mask ^= 1u << bit;
        }
    }
    sync_group();

    uint count = min(step->bins->listed, (uint)SLOTS);
    global const uint *in_coarse = materialize_pointer(coarse.records + (size_t)coarse_bucket * COARSE_SLOTS * RECORD_STRIDE);
    FOR_ITEMS(item, SLOTS) {
        records[item] = no_record();
        if (count >= MIN_SLOTS && has_item(item, count, MIN_SLOTS))
            records[item] = load_record(in_coarse, RECORD_STRIDE, listed_position(list[entry_at(item)]), words_for(STRING_BITS));
    }
    return count;
}
