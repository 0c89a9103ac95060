// Reading one bucket into registers, a record for each turn, as every round begins.
//
// A bucket has SLOTS slots and most likely about MEAN_SLOTS records. One with fewer than SURE_SLOTS
// is so rare that it counts as empty, which spares the tests of most turns.

#include "equihash/write.cl"

#if STEP_ROUND || STEP_LAST

// Gives the number of records. If the layer's space is needed before the end, its references are
// copied out on the way.
INLINE uint load_bucket(const step_t *step, uint bucket, record_t *records)
{
    target_t fine = target_at(step, step->places.fine), coarse = target_at(step, step->places.coarse);
    uint count = min(fine.counters[bucket * COUNTER_STRIDE], (uint)SLOTS);
    size_t mine = bucket * SLOTS + me();
    uint words = COPY_REFERENCES ? RECORD_WORDS : words_for(STRING_BITS);

    // Slots below the mean are read without waiting for the count. What an empty one holds is ignored.
    uint positions[TURNS(SLOTS)];
    FOR_TURNS(turn, SLOTS) {
        size_t slot = mine + turn * LOCAL_SIZE;
        if (!reaches(turn, count, MEAN_SLOTS))
            continue;
        if (BY_POSITION)
            positions[turn] = fine.records[slot] >> SPLIT_BITS;
        else
            records[turn] = load_record(fine.records + slot * RECORD_STRIDE, RECORD_STRIDE, words);
    }
    if (count < SURE_SLOTS)
        return 0;

    uint first_slot = (bucket >> SPLIT_BITS) * COARSE_SLOTS;
    FOR_TURNS(turn, BY_POSITION ? SLOTS : 0) {
        if (reaches(turn, count, SURE_SLOTS)) {
            size_t slot = first_slot + positions[turn];
            records[turn] = load_record(coarse.records + slot * RECORD_STRIDE, RECORD_STRIDE, words);
#if COPY_REFERENCES && SIDE_BYTES == 4
            records[turn].side = coarse.sides[slot];
#endif
        }
    }

    global uint *references = array_at(step->memory, step->places.references) + mine;
    FOR_TURNS(turn, COPY_REFERENCES ? SLOTS : 0) {
        if (reaches(turn, count, SURE_SLOTS))
            references[turn * LOCAL_SIZE] = SIDE_BYTES == 4 ? records[turn].side : records[turn].word[RECORD_WORDS - 1];
    }
    return count;
}

#endif
