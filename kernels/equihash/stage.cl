// The stage is a work-group's records in local memory, sorted by bin, on their way out as runs:
//
//   | records, as they will be stored | sides, if any | tags, if any |
//
// It is copied out in pieces, and neighbours take neighbouring ones, so that their stores merge. Either
// all work-items go through the stage in order, and look up each piece's bin, or each run has a crew.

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

// What the copying needs to know of a bin's run, which has `length` records from a place and a slot on.
INLINE uint2 describe_run(constant format_t *format, uint bin, uint place, uint slot, uint length)
{
    uint first = bin * format->capacity + slot, room = room_left(format->capacity, slot);
    // In pieces: where it goes, and | where it lies | how much of it fits |.
    if (format->crew_turns)
        return format->words / piece_words(format->words) * (uint2)(first, place << 16 | min(length, room));
    // What turns a place into a slot, and the first place that does not fit.
    return (uint2)(first - place, place + room);
}

INLINE void copy_in_order(stage_t stage, local const bins_t *bins, uint sure, constant format_t *format, target_t target)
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

#if CREW

// One work-item's part of a run: every CREW-th piece, of the `left` that follow `from`.
typedef struct {
    local const uint *from;
    global uint *to;
    int left;
} errand_t;

INLINE errand_t errand_in(stage_t stage, uint2 run, uint width, target_t target)
{
    uint mate = me() % CREW;
    return (errand_t){stage.records + ((run.y >> 16) + mate) * width,
                      settled_pointer(target.records + (size_t)(run.x + mate) * width), low_bits(run.y, 16) - mate};
}

INLINE void copy_piece(errand_t errand, uint width, uint at)
{
    store_global_piece(errand.to, width, at, load_local_piece(errand.from, width, at));
}

// CREW neighbours copy each run. Few runs take them more than crew_turns, so those are finished in a loop.
INLINE void copy_by_crews(stage_t stage, local const bins_t *bins, constant format_t *format, target_t target)
{
    uint width = piece_words(format->words), bin_count = 1 << format->bin_bits;
    int usual = format->crew_turns * CREW;
    bool unfinished = false;
    target.records = settled_pointer(target.records);
    UNROLL
    for (uint turn = 0; turn < TURNS(MAX_BINS * CREW); turn++) {
        if (turn >= TURNS(bin_count * CREW) || !reaches(turn, bin_count * CREW, bin_count * CREW))
            continue;
        errand_t errand = errand_in(stage, bins->run[turn * (LOCAL_SIZE / CREW) + me() / CREW], width, target);
        UNROLL
        for (int at = 0; at < MAX_CREW_TURNS * CREW; at += CREW)
            if (at < usual && at < errand.left)
                copy_piece(errand, width, at);
        unfinished |= usual < errand.left;
    }

    NO_UNROLL
    for (uint bin = me() / CREW; unfinished && bin < bin_count; bin += LOCAL_SIZE / CREW) {
        errand_t errand = errand_in(stage, bins->run[bin], width, target);
        NO_UNROLL
        for (int at = usual; at < errand.left; at += CREW)
            copy_piece(errand, width, at);
    }
}

#endif

INLINE void copy_stage(stage_t stage, local const bins_t *bins, uint sure, constant format_t *format, target_t target)
{
#if CREW
    if (format->crew_turns)
        copy_by_crews(stage, bins, format, target);
    else
#endif
        copy_in_order(stage, bins, sure, format, target);
}
