// The last round wants records that agree in all their STRING_BITS, which one word holds. Few do, so
// nothing is sorted: a map of their lowest MAP_BITS finds the suspects, and only those are compared.
//
//   | map: for 16 values a word, "seen twice" above "seen" | suspects: string bits and slot | a scan's list |
//
// A candidate is its bucket, and then its two slots as a table of pairs would hold them. With BARE
// records it is a node of retrace.cl.

#define MAP_WORDS (1 << (MAP_BITS - 4))

// This many neighbours share the comparisons of one suspect.
#define COMPARERS 8

INLINE void add_candidate(const step_t *step, uint bucket, uint2 suspect, uint other_slot)
{
    target_t candidates = target_at(step, step->places->next);
    uint number = atomic_inc(candidates.counters);
    if (BARE && number < CANDIDATES)
        ((global uint4 *)candidates.records)[number] = (uint4)(bucket, number, suspect.x, 0);
    else if (number < CANDIDATES)
        ((global uint2 *)candidates.records)[number] = (uint2)(bucket, (suspect.y << 16 | other_slot) << (16 - SLOT_BITS));
}

INLINE void find_candidates(const step_t *step, uint bucket)
{
    local uint *map = step->scratch, *suspect_count = &step->bins->spare;
    local uint2 *suspects = (local uint2 *)(map + MAP_WORDS);

    UNROLL
    for (uint item = 0; item < ITEMS(MAP_WORDS / 4); item++)
        if (has_item(item, MAP_WORDS / 4, MAP_WORDS / 4))
            ((local uint4 *)map)[entry_at(item)] = 0;
    if (local_index() == 0)
        *suspect_count = 0;
    record_t records[ITEMS(SLOTS)];
    uint count = load_bucket(step, bucket, records, (local uint *)(suspects + SUSPECTS));
    if (count < MIN_SLOTS)
        return;

    FOR_ITEMS(item, SLOTS) {
        if (has_item(item, count, MIN_SLOTS)) {
            uint value = low_bits(records[item].word[0], MAP_BITS), seen = 1u << value % 16;
            if (atomic_or(map + value / 16, seen) & seen)
                atomic_or(map + value / 16, seen << 16);
        }
    }
    sync_group();

    FOR_ITEMS(item, SLOTS) {
        if (has_item(item, count, MIN_SLOTS)) {
            uint bits = low_bits(records[item].word[0], STRING_BITS), value = low_bits(bits, MAP_BITS);
            if (map[value / 16] & 0x10000u << value % 16) {
                uint number = atomic_inc(suspect_count);
                if (number < SUSPECTS)
                    suspects[number] = (uint2)(bits, entry_at(item));
            }
        }
    }
    sync_group();

    forget_bucket(step, bucket);
    uint suspected = min(*suspect_count, (uint)SUSPECTS);
    for (uint i = local_index() / COMPARERS; i < suspected; i += LOCAL_SIZE / COMPARERS) {
        uint2 suspect = suspects[i];
        // All-zero records use the same strings twice, and no round need have dropped them.
        if (bucket == 0 && suspect.x == 0)
            continue;
        NO_UNROLL
        for (uint j = local_index() % COMPARERS; j < i; j += COMPARERS)
            if (suspects[j].x == suspect.x)
                add_candidate(step, bucket, suspect, suspects[j].y);
    }
}
