// The methods SINGLE and SECTORS of write.cl, which reserve a slot for each record.

#define NO_SLOT 0xffffffffu

// All the atomics start before the first answer is needed.
INLINE void reserve_slots(uint *slots, const record_t *records, uint sure, constant format_t *format, target_t target)
{
    FOR_TURNS(turn, format->most) {
        slots[turn] = NO_SLOT;
        if (exists(records, turn, sure))
            slots[turn] = atomic_inc(target.counters + records[turn].bin * format->counter_stride);
    }
    FOR_TURNS(turn, format->most)
        slots[turn] = slots[turn] < format->capacity ? records[turn].bin * format->capacity + slots[turn] : NO_SLOT;
}

INLINE void write_singly(const record_t *records, uint sure, constant format_t *format, target_t target)
{
    uint slots[MAX_TURNS], width = piece_words(format->words), pieces = format->words / width;
    reserve_slots(slots, records, sure, format, target);
    FOR_TURNS(turn, format->most) {
        if (slots[turn] != NO_SLOT) {
            FOR_PIECES(w, format->words, width)
                store_global_piece(target.records + w, width, slots[turn] * pieces, get_piece(&records[turn], w));
        }
    }
}

// Half a sector, and the slot that it belongs to.
typedef struct {
    uint4 words;
    uint slot;
} half_sector_t;

INLINE half_sector_t half_of(const record_t *record, uint slot, constant format_t *format, bool upper)
{
    uint word[8] = {0};
    FOR_WORDS(w, format->words)
        word[w] = record->word[w];
    uint4 low = (uint4)(word[0], word[1], word[2], word[3]), high = (uint4)(word[4], word[5], word[6], word[7]);
    return (half_sector_t){upper ? high : low, slot};
}

// Swaps with the work-item whose number differs in its lowest bit.
INLINE half_sector_t swap_with_neighbour(local uint *scratch, half_sector_t mine)
{
#if LANES_LOCAL
    local uint4 *words = (local uint4 *)scratch;
    local uint *slots = scratch + 4 * LOCAL_SIZE;
    sync_group();
    words[me()] = mine.words;
    slots[me()] = mine.slot;
    sync_group();
    return (half_sector_t){words[me() ^ 1], slots[me() ^ 1]};
#else
    uint other = lane_id() ^ 1;
    return (half_sector_t){(uint4)(lane_shuffle(mine.words.x, other), lane_shuffle(mine.words.y, other),
                                   lane_shuffle(mine.words.z, other), lane_shuffle(mine.words.w, other)),
                           lane_shuffle(mine.slot, other)};
#endif
}

INLINE void store_half(target_t target, half_sector_t part, bool upper)
{
    if (part.slot != NO_SLOT)
        ((global uint4 *)target.records)[2 * part.slot + upper] = part.words;
}

// Even work-items write lower halves and odd ones upper halves: first the even one's record, then the odd one's.
INLINE void write_sectors(const step_t *step, const record_t *records, uint sure, constant format_t *format,
                          target_t target)
{
    uint slots[MAX_TURNS];
    bool odd = me() & 1;
    reserve_slots(slots, records, sure, format, target);
    FOR_TURNS(turn, format->most) {
        half_sector_t kept = half_of(&records[turn], slots[turn], format, odd);
        half_sector_t given = swap_with_neighbour(step->scratch, half_of(&records[turn], slots[turn], format, !odd));
        store_half(target, odd ? given : kept, odd);
        store_half(target, odd ? kept : given, odd);
    }
}
