// The stage is a work-group's records in local memory, sorted by bin, on their way out as runs:
//
//   | runs: one for each bin | records, as they will be stored | side words, if any | tags, if any |
//
// A tag is a record's bin and, below that, its side byte. Records that still hold both need none.
//
// It is copied out in pieces, and neighbours take neighbouring ones, so that their stores merge. Either
// all work-items go through the stage in order, and look up each piece's bin, or each run has a crew.

typedef struct {
    local uint2 *runs;
    local uint *records, *sides, *tags;
} stage_t;

INLINE stage_t stage_in(local uint *scratch, constant format_t *format)
{
    local uint *records = scratch + (2 << format->bin_bits), *sides = records + format->most * format->words;
    return (stage_t){(local uint2 *)scratch, records, sides, sides + (format->side_bytes == 4 ? format->most : 0)};
}

INLINE uint tag_side_bits(constant format_t *format)
{
    return format->side_bytes == 1 ? format->side_bits : 0;
}

INLINE void stage_record(stage_t stage, constant format_t *format, uint place, const record_t *record, uint bin)
{
    uint width = piece_words(format->words), tag = format->side_bytes == 1 ? record->side : bin;
    FOR_PIECES(w, format->words, width)
        store_local_piece(stage.records + w, width, place * (format->words / width), get_piece(record, w));
    if (format->side_bytes == 4)
        stage.sides[place] = record->side;
    if (format->tag_bytes == 1)
        ((local uchar *)stage.tags)[place] = tag;
    else if (format->tag_bytes == 2)
        ((local ushort *)stage.tags)[place] = tag;
    else if (format->tag_bytes == 4)
        stage.tags[place] = tag;
}

INLINE uint staged_tag(stage_t stage, constant format_t *format, uint place)
{
    if (format->tag_bytes == 1)
        return ((local const uchar *)stage.tags)[place];
    if (format->tag_bytes)
        return format->tag_bytes == 2 ? ((local const ushort *)stage.tags)[place] : stage.tags[place];
    uint at = format->bin_at - tag_side_bits(format), bits = format->bin_bits + tag_side_bits(format);
    local const uint *word = stage.records + place * format->words + at / 32;
    return low_bits(word[0] >> at % 32 | (at % 32 + bits > 32 ? word[1] << (32 - at % 32) : 0), bits);
}

INLINE void copy_side(stage_t stage, constant format_t *format, target_t target, uint place, uint slot, uint tag)
{
    if (format->side_bytes == 1)
        ((global uchar *)target.sides)[slot] = low_bits(tag, format->side_bits);
    else if (format->side_bytes == 4)
        target.sides[slot] = stage.sides[place];
}

// What the copying needs to know of a bin's run, which has `length` records from a place and a slot on.
INLINE uint2 describe_run(constant format_t *format, uint bin, uint place, uint slot, uint length)
{
    uint first = bin * format->capacity + slot, room = room_left(format->capacity, slot);
    // In pieces: where it goes, and | where it lies | how much of it fits |.
    if (format->crew_items)
        return format->words / piece_words(format->words) * (uint2)(first, place << 16 | min(length, room));
    // What turns a place into a slot, and the bin's last slot.
    return (uint2)(first - place, (bin + 1) * format->capacity - 1);
}

// What does not fit a bin is written over its last record. That spares a branch, and costs one more record.
INLINE uint slot_in_run(uint2 run, uint place)
{
    return min(run.x + place, run.y);
}

INLINE void copy_in_order(stage_t stage, uint staged, uint min_count, constant format_t *format, target_t target)
{
    uint width = piece_words(format->words), pieces = format->words / width, side_bits = tag_side_bits(format);
    target.records = materialize_pointer(target.records);
    target.sides = materialize_pointer(target.sides);
    UNROLL
    for (uint item = 0; item < MAX_PIECE_ITEMS; item++) {
        if (item >= ITEMS(format->most * pieces) || !has_item(item, staged * pieces, min_count * pieces))
            continue;
        uint piece = entry_at(item), place = item / pieces * LOCAL_SIZE + entry_at(item % pieces) / pieces;
        uint4 part = load_local_piece(stage.records, width, piece);
        record_t record;
        set_piece(&record, 0, part);
        bool whole = pieces == 1;
        uint tag = whole && !format->tag_bytes ? bit_field(record.word, format->bin_at - side_bits, format->bin_bits + side_bits)
                                              : staged_tag(stage, format, place);
        uint slot = slot_in_run(stage.runs[tag >> side_bits], place);
        global uint *records = format->side_bytes ? records_of(target, tag >> side_bits, format->bin_bits) : target.records;
        store_global_piece(records, width, slot * pieces + (piece - place * pieces), part);
        if (whole)
            copy_side(stage, format, target, place, slot, tag);
    }
    FOR_ITEMS(item, pieces > 1 && format->side_bytes ? format->most : 0) {
        if (has_item(item, staged, min_count)) {
            uint place = entry_at(item), tag = staged_tag(stage, format, place);
            copy_side(stage, format, target, place, slot_in_run(stage.runs[tag >> side_bits], place), tag);
        }
    }
}

#if CREW

// One work-item's part of a run: every CREW-th piece, of the `left` that follow `from`.
typedef struct {
    local const uint *from;
    global uint *to;
    int left;
} run_slice_t;

INLINE run_slice_t slice_of(stage_t stage, uint2 run, uint width, target_t target)
{
    uint member = local_index() % CREW;
    return (run_slice_t){stage.records + ((run.y >> 16) + member) * width,
                      materialize_pointer(target.records + (size_t)(run.x + member) * width), low_bits(run.y, 16) - member};
}

INLINE void copy_piece(run_slice_t slice, uint width, uint at)
{
    store_global_piece(slice.to, width, at, load_local_piece(slice.from, width, at));
}

// CREW neighbours copy each run. Few runs take them more than crew_items, so those are finished in a loop.
INLINE void copy_by_crews(stage_t stage, constant format_t *format, target_t target)
{
    uint width = piece_words(format->words), bin_count = 1 << format->bin_bits;
    int usual = format->crew_items * CREW;
    bool unfinished = false;
    target.records = materialize_pointer(target.records);
    UNROLL
    for (uint item = 0; item < ITEMS(MAX_BINS * CREW); item++) {
        if (item >= ITEMS(bin_count * CREW) || !has_item(item, bin_count * CREW, bin_count * CREW))
            continue;
        run_slice_t slice = slice_of(stage, stage.runs[item * (LOCAL_SIZE / CREW) + local_index() / CREW], width, target);
        UNROLL
        for (int at = 0; at < MAX_CREW_ITEMS * CREW; at += CREW)
            if (at < usual && at < slice.left)
                copy_piece(slice, width, at);
        unfinished |= usual < slice.left;
    }

    NO_UNROLL
    for (uint bin = local_index() / CREW; unfinished && bin < bin_count; bin += LOCAL_SIZE / CREW) {
        run_slice_t slice = slice_of(stage, stage.runs[bin], width, target);
        NO_UNROLL
        for (int at = usual; at < slice.left; at += CREW)
            copy_piece(slice, width, at);
    }
}

#endif

INLINE void copy_stage(stage_t stage, uint staged, uint min_count, constant format_t *format, target_t target)
{
#if CREW
    if (format->crew_items)
        copy_by_crews(stage, format, target);
    else
#endif
        copy_in_order(stage, staged, min_count, format, target);
}
