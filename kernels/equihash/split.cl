// The second pass over a layer. Runs are only long with few bins, so a layer is first written to
// coarse buckets, and here a work-group deals one tile of a coarse bucket out to that bucket's
// 2^SPLIT_BITS fine ones.
//
// BY_POSITION, the records stay where they are. The split reads only their sides, and what it deals
// out is one word for each: | position in the coarse bucket | bin |. The round then fetches the
// records, and the cache serves it, since the fine buckets of one coarse bucket run together.
//
// With a WINDOW, a record leaves its reference behind, and takes position / WINDOW along instead,
// which is shorter. Only the candidates' few records are ever looked up again, by trace.cl.

#define TILE OUT_MOST
#define TILES DIV_UP(COARSE_SLOTS, TILE)

// Splits `count` records from a position of a coarse bucket on. There are at least `sure`.
INLINE void split_records(const step_t *step, uint bucket, uint first, uint count, uint sure)
{
    constant format_t *format = &OUT;
    target_t coarse = target_at(step, step->places.coarse);
    size_t mine = bucket * COARSE_SLOTS + first + me();
    record_t records[TURNS(TILE)];

    FOR_TURNS(turn, TILE) {
        record_t *record = &records[turn];
        size_t slot = mine + turn * LOCAL_SIZE;
        *record = no_record();
        if (!reaches(turn, count, sure))
            continue;
        uint position = first + entry_at(turn);
#if BY_POSITION
        record->word[0] = SIDE_BYTES == 4 ? coarse.sides[slot] : ((global uchar *)coarse.sides)[slot];
        address_record(record, position << SPLIT_BITS, 0, format);
#else
        *record = load_record(coarse.records + slot * COARSE_WORDS, COARSE_WORDS, 0, COARSE_WORDS);
#if WINDOW
        address_record(record, position / WINDOW << (32 - format->reference_bits), 0, format);
#else
        uint last = COARSE_WORDS - 1;
        address_record(record, record->word[last], last > 0 ? record->word[last - 1] : 0, format);
#endif
#endif
    }

    open_bins(step->bins, format);
    sync_group();

    target_t fine = target_at(step, step->places.fine);
    fine.records += (size_t)(bucket << SPLIT_BITS) * format->capacity * format->words;
    fine.counters += bucket << SPLIT_BITS;
    write_records(step, records, sure, format, fine);
}

INLINE void split_tile(const step_t *step, uint tile)
{
    uint bucket = tile / TILES, first = tile % TILES * TILE;
    uint filled = array_at(step->memory, step->places.coarse.counters)[bucket];
    uint count = room_left(min(filled, (uint)COARSE_SLOTS), first);
#if SHORTCUTS // nearly every tile is full, and needs no tests
    if (count >= TILE)
        split_records(step, bucket, first, TILE, TILE);
    else if (count > 0)
#endif
        split_records(step, bucket, first, count, 0);
}
