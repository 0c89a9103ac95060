// Reading one bucket into registers, a record for each item, as every round begins.
//
// A bucket has SLOTS slots and most likely about MEAN_SLOTS records. One with fewer than MIN_SLOTS
// is so rare that it counts as empty, which spares the tests of most items.

#include "equihash/write.cl"

#define BUCKETS (1 << BUCKET_BITS)

#if STEP_ROUND || STEP_LAST

// A relay's bare records are never read again, and most are still in the cache, which need not write them back.
INLINE void forget_bucket(const step_t *step, uint bucket)
{
#if BARE && LEAD && ISA_PTX && PTX_ARCH >= 80
    global uint *records = array_at(step->memory, step->places->fine.records);
    uint first_line = DIV_UP(bucket * SLOTS * FINE_WORDS, 32), end_line = (bucket + 1) * SLOTS * FINE_WORDS / 32;
    FOR_ITEMS(item, SLOTS * FINE_WORDS / 32)
        if (first_line + entry_at(item) < end_line)
            __asm__ volatile("discard.global.L2 [%0], 128;" : : "l"(records + 32 * (first_line + entry_at(item))) : "memory");
#endif
}

#if BY_SCAN

#include "equihash/scan.cl"

#else

// Gives the number of records. The work-group meets at a barrier here, so what it has written to local
// memory before is then in place. If the layer's space is needed before the end, its references are
// copied out on the way.
INLINE uint load_bucket(const step_t *step, uint bucket, record_t *records, local uint *list)
{
    target_t fine = target_at(step, step->places->fine), coarse = target_at(step, step->places->coarse);
    uint count = min(fine.counters[bucket * COUNTER_STRIDE], (uint)SLOTS);
    size_t mine = bucket * SLOTS + local_index();
    uint words = COPY_REFERENCES ? RECORD_WORDS : words_for(STRING_BITS);

    // Slots below the mean are read without waiting for the count. What an empty one holds is ignored.
    uint positions[ITEMS(SLOTS)];
    FOR_ITEMS(item, SLOTS) {
        size_t slot = mine + item * LOCAL_SIZE;
        records[item] = no_record();
        if (!has_item(item, count, MEAN_SLOTS))
            continue;
        if (BY_POSITION)
            positions[item] = min(fine.records[slot] >> SPLIT_BITS, COARSE_SLOTS - 1u);
        else
            records[item] = load_record(fine.records + slot * RECORD_STRIDE, RECORD_STRIDE, 0, words);
    }

    size_t first_slot = (bucket >> SPLIT_BITS) * COARSE_SLOTS;
    global const uint *in_coarse = materialize_pointer(records_of(coarse, bucket, BUCKET_BITS) + first_slot * RECORD_STRIDE);
    FOR_ITEMS(item, BY_POSITION ? SLOTS : 0) {
        if (has_item(item, count, MIN_SLOTS)) {
            records[item] = load_record(in_coarse, RECORD_STRIDE, positions[item], words);
#if COPY_REFERENCES && SIDE_BYTES == 4
            records[item].side = coarse.sides[first_slot + positions[item]];
#endif
        }
    }

    global uint *references = array_at(step->memory, step->places->references) + mine;
    FOR_ITEMS(item, COPY_REFERENCES ? SLOTS : 0) {
        if (has_item(item, count, MIN_SLOTS))
            references[item * LOCAL_SIZE] = SIDE_BYTES == 4 ? records[item].side : records[item].word[RECORD_WORDS - 1];
    }
    sync_group();
    return count;
}

#endif
#endif
