// The method RUNS of write.cl. The stage is the work-group's records in local memory, sorted by bin:
//
//   | records, as they will be stored | sides, if any | tags, if any |

typedef struct {
    local uint *records, *sides, *tags;
} stage_t;

INLINE stage_t stage_in(local uint *scratch, constant format_t *format)
{
    local uint *sides = scratch + format->most * format->words;
    return (stage_t){scratch, sides, sides + words_for(8 * format->most * format->side_bytes)};
}

// Sides and tags are the narrowest numbers that will do.
INLINE void put_number(local uint *list, uint bytes, uint at, uint number)
{
    if (bytes == 1)
        ((local uchar *)list)[at] = number;
    else if (bytes == 2)
        ((local ushort *)list)[at] = number;
    else
        list[at] = number;
}

INLINE uint get_number(local const uint *list, uint bytes, uint at)
{
    return bytes == 1 ? ((local const uchar *)list)[at] : bytes == 2 ? ((local const ushort *)list)[at] : list[at];
}

INLINE uint tag_bytes(constant format_t *format)
{
    return DIV_UP(format->bin_bits, 8);
}

INLINE void stage_record(stage_t stage, constant format_t *format, uint place, const record_t *record, uint bin)
{
    uint width = piece_words(format->words);
    FOR_PIECES(w, format->words, width)
        store_local_piece(stage.records + w, width, place * (format->words / width), get_piece(record, w));
    if (format->side_bytes)
        put_number(stage.sides, format->side_bytes, place, record->side);
    if (format->tagged)
        put_number(stage.tags, tag_bytes(format), place, bin);
}

INLINE uint staged_bin(stage_t stage, constant format_t *format, uint place)
{
    if (format->tagged)
        return get_number(stage.tags, tag_bytes(format), place);
    local const uint *word = stage.records + place * format->words + format->bin_at / 32;
    uint words[2] = {word[0], format->bin_at % 32 + format->bin_bits > 32 ? word[1] : 0};
    return bit_field(words, format->bin_at % 32, format->bin_bits);
}

INLINE void copy_side(stage_t stage, constant format_t *format, target_t target, uint place, uint slot)
{
    if (format->side_bytes == 1)
        ((global uchar *)target.sides)[slot] = get_number(stage.sides, 1, place);
    else if (format->side_bytes == 4)
        target.sides[slot] = stage.sides[place];
}

// Copies the stage out. Neighbours take neighbouring pieces, so their stores merge along each run.
INLINE void copy_runs(stage_t stage, local const bins_t *bins, uint sure, constant format_t *format, target_t target)
{
    uint width = piece_words(format->words), pieces = format->words / width, staged = bins->staged;
    target.records = settled_pointer(target.records);
    target.sides = settled_pointer(target.sides);
    UNROLL
    for (uint turn = 0; turn < MAX_PIECE_TURNS; turn++) {
        if (turn >= TURNS(format->most * pieces) || !reaches(turn, staged * pieces, sure * pieces))
            continue;
        uint piece = entry_at(turn), place = turn / pieces * LOCAL_SIZE + entry_at(turn % pieces) / pieces;
        uint4 part = load_local_piece(stage.records, width, piece);
        uint words[4] = {part.x, part.y, part.z, part.w};
        bool whole = pieces == 1;
        uint bin = whole && !format->tagged ? bit_field(words, format->bin_at, format->bin_bits)
                                           : staged_bin(stage, format, place);
        uint2 run = bins->run[bin];
        if (place < run.y) {
            store_global_piece(target.records, width, run.x * pieces + piece, part);
            if (whole)
                copy_side(stage, format, target, place, run.x + place);
        }
    }
    FOR_TURNS(turn, pieces > 1 && format->side_bytes ? format->most : 0) {
        if (reaches(turn, staged, sure)) {
            uint place = entry_at(turn);
            uint2 run = bins->run[staged_bin(stage, format, place)];
            if (place < run.y)
                copy_side(stage, format, target, place, run.x + place);
        }
    }
}

INLINE void write_runs(const step_t *step, record_t *records, uint sure, constant format_t *format, target_t target)
{
    local bins_t *bins = step->bins;
    uint bin_count = 1 << format->bin_bits;

    // Count the records of each bin.
    uint tickets[MAX_TURNS];
    FOR_TURNS(turn, format->most)
        tickets[turn] = exists(records, turn, sure) ? atomic_inc(&bins->ticket[records[turn].bin]) : NO_BIN;
    sync_group();

    // Reserve room for each run, in its bucket and in the stage.
    uint first_slot[TURNS(MAX_BINS)], first_place[TURNS(MAX_BINS)];
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS); turn++) {
        uint bin = entry_at(turn), length = 0;
        first_slot[turn] = first_place[turn] = 0;
        if (bin < bin_count) {
            length = low_bits(bins->ticket[bin], 16);
            first_slot[turn] = atomic_add(target.counters + bin, length);
        }
        if (any_lane_below(bin, bin_count))
            first_place[turn] = lane_reserve(&bins->staged, length);
        if (bin < bin_count)
            bins->ticket[bin] = first_place[turn] - (bin << 16);
    }
    sync_group();

    // Fill the stage. The global atomics' answers are not needed until that is done.
    stage_t stage = stage_in(step->scratch, format);
    FOR_TURNS(turn, format->most) {
        uint ticket = tickets[turn], bin = ticket >> 16;
        if ((turn + 1) * LOCAL_SIZE <= sure || ticket != NO_BIN)
            stage_record(stage, format, bins->ticket[bin] + ticket, &records[turn], bin);
    }
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS); turn++) {
        uint bin = entry_at(turn);
        if (bin < bin_count)
            bins->run[bin] = (uint2)(bin * format->capacity + first_slot[turn] - first_place[turn],
                                     first_place[turn] + room_left(format->capacity, first_slot[turn]));
    }
    sync_group();

    copy_runs(stage, bins, sure, format, target);
}
