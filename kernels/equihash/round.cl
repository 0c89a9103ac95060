// A round. The top KEY_BITS of a record's STRING_BITS are what is left of the digit: its key. A
// work-group sorts one bucket by key, lists every pair with equal keys, and deals the list out
// evenly. Its scratch memory:
//
//   | sorted records | keys: a word each | pairs: an entry each |
//
// A sorted record is the bits below the key and, at the top of its last word, its slot in the
// bucket. An entry of the table of pairs is the top halves of two such words. BARE records need neither.

#define KEYS (1 << KEY_BITS)
#define REST_BITS (STRING_BITS - KEY_BITS)
#define SORTED_WORDS DIV_UP(REST_BITS + (BARE ? 0 : SLOT_BITS), 32)

// An entry of the list is | place of the later record | distance back to the other, less one |.
// It is stored less its own place in the list, which makes all of one record's entries equal.
#define DISTANCE_BITS 4
#if SLOT_BITS + DISTANCE_BITS <= 16
typedef ushort pair_t;
#else
typedef uint pair_t;
#endif

// Few records have more partners than four. NVIDIA lists so many without a branch; for the others a loop is cheaper.
#define USUAL_PARTNERS (ISA_PTX ? 4 : 0)

typedef struct {
    local uint *sorted, *keys;
    local pair_t *pairs;
} sorter_t;

// Sorted records lie in planes: of four words while four are left, then of two, then of one.
INLINE uint plane_width(uint w)
{
    return w < SORTED_WORDS / 4 * 4 ? 4 : w < SORTED_WORDS / 2 * 2 ? 2 : 1;
}

#define FOR_PLANES(w) FOR_PIECES(w, SORTED_WORDS, plane_width(w))

INLINE record_t load_sorted(sorter_t sorter, uint place)
{
    record_t record;
    FOR_PLANES(w)
        set_piece(&record, w, load_local_piece(sorter.sorted + w * SLOTS, plane_width(w), place));
    return record;
}

INLINE void store_sorted(sorter_t sorter, uint place, const record_t *record)
{
    FOR_PLANES(w)
        store_local_piece(sorter.sorted + w * SLOTS, plane_width(w), place, get_piece(record, w));
}

INLINE void clear_keys(sorter_t sorter)
{
    UNROLL
    for (uint item = 0; item < ITEMS(KEYS / 4); item++)
        if (has_item(item, KEYS / 4, KEYS / 4))
            ((local uint4 *)sorter.keys)[entry_at(item)] = first_ticket(4 * entry_at(item)) + (uint4)(0, 1, 2, 3) * first_ticket(1);
}

// Turns each key's count into | its first place in the list of pairs | its first sorted place |.
// One sum serves both halves, and ends in `total`.
INLINE void place_keys(sorter_t sorter, local uint *total)
{
    local uint4 *keys = (local uint4 *)sorter.keys;
    UNROLL
    for (uint item = 0; item < ITEMS(KEYS / 4); item++) {
        if (!any_lane_below(entry_at(item), KEYS / 4))
            continue;
        bool mine = entry_at(item) < KEYS / 4;
        uint4 size = mine ? keys[entry_at(item)] & 0xffffu : 0;
        size += size * (size - 1 & 0xffffu) << 15;
        uint start = lane_atomic_add(total, size.x + size.y + size.z + size.w);
        if (mine)
            keys[entry_at(item)] = start + (uint4)(0, size.x, size.x + size.y, size.x + size.y + size.z);
    }
}

// Puts a record in its sorted place, and lists its pairs with the records of lower rank.
INLINE void sort_record(sorter_t sorter, record_t *record, uint slot, uint ticket)
{
    uint rank = low_bits(ticket, 16), start = *issuer_of(sorter.keys, ticket);
    uint place = low_bits(start, 16) + rank;
    uint last = SORTED_WORDS - 1, rest = last < words_for(REST_BITS) ? record->word[last] : 0;
    if (!BARE)
        record->word[last] = with_top_of(rest, SLOT_BITS, slot << (32 - SLOT_BITS));
    store_sorted(sorter, place, record);

    // Only copies of one string gather too many partners for a distance. The rest then make up pairs of no worth.
    uint first = (start >> 16) + rank * (rank - 1) / 2, entry = materialize((place << DISTANCE_BITS) - first);
    uint end = min(first + rank, (uint)PAIRS);
    local pair_t *pair = sorter.pairs + first;
    UNROLL
    for (int i = 0; i < USUAL_PARTNERS; i++)
        if (i < (int)(end - first))
            pair[i] = entry;
    NO_UNROLL
    for (pair += USUAL_PARTNERS; pair < sorter.pairs + end; pair++)
        *pair = entry;
}

// Gives the XOR of a listed pair, and the pair's entry for the table.
INLINE uint combine_pair(sorter_t sorter, uint number, record_t *sum)
{
    uint entry = (pair_t)(sorter.pairs[number] + number), place = entry >> DISTANCE_BITS;
    record_t x = load_sorted(sorter, place), y = load_sorted(sorter, place - 1 - low_bits(entry, DISTANCE_BITS));
    FOR_WORDS(w, MAX_WORDS)
        sum->word[w] = w < SORTED_WORDS ? materialize(x.word[w] ^ y.word[w]) : 0;
    return (x.word[SORTED_WORDS - 1] & 0xffff0000) | y.word[SORTED_WORDS - 1] >> 16;
}

// A sum of zero nearly always uses the same strings twice, and over many rounds such records multiply.
INLINE bool cancels(const record_t *sum)
{
    return (low_bits(sum->word[0], REST_BITS) | (REST_BITS > 32 ? low_bits(sum->word[1], REST_BITS - 32) : 0)) == 0;
}

// A reference is | the pair, in PAIR_BITS | its bucket |. The pair is its number in the table or,
// where a record has room for them, its two slots; the second may lose its lowest bits. A BARE record
// names no pair, and its bucket only if there is room.
INLINE void refer_to_pair(record_t *sum, uint bucket, uint number, uint slots)
{
    uint rest = bucket << (32 - BUCKET_BITS);
#if BARE
    address_record(sum, rest, 0, &OUT);
#else
    uint pair = PAIR_TABLE ? number << (32 - PAIR_BITS) : with_top_of(slots << 16 >> SLOT_BITS, SLOT_BITS, slots);
    address_record(sum, with_top_of(rest >> PAIR_BITS, PAIR_BITS, pair), rest << (32 - PAIR_BITS), &OUT);
#endif
}

INLINE void pair_bucket(const step_t *step, uint bucket)
{
    constant format_t *format = &OUT;
    local uint *keys = step->scratch + SORTED_WORDS * SLOTS, *total = &step->bins->spare;
    sorter_t sorter = {step->scratch, keys, (local pair_t *)(keys + KEYS)};

    clear_keys(sorter);
    open_bins(step->bins, format);
    record_t records[ITEMS(SLOTS)];
    uint count = load_bucket(step, bucket, records, sorter.sorted);
    if (count < MIN_SLOTS)
        return;

    uint tickets[ITEMS(SLOTS)];
    FOR_ITEMS(item, SLOTS) {
        uint key = bit_field(records[item].word, REST_BITS, KEY_BITS);
        tickets[item] = has_item(item, count, MIN_SLOTS) ? atomic_inc(keys + key) : 0;
    }
    sync_group();

    forget_bucket(step, bucket);
    place_keys(sorter, total);
    sync_group();

    FOR_ITEMS(item, SLOTS)
        if (has_item(item, count, MIN_SLOTS))
            sort_record(sorter, &TAKE(records, item), entry_at(item), TAKE(tickets, item));
    sync_group();

    // As with records, a bucket with fewer than MIN_PAIRS is given up.
    uint pairs = min(*total >> 16, (uint)PAIRS);
    if (pairs < MIN_PAIRS)
        return;
    global uint *table = array_at(step->memory, step->places->pairs) + bucket * PAIRS + local_index();
    record_t sums[ITEMS(PAIRS)];
    FOR_ITEMS(item, PAIRS) {
        record_t *sum = &sums[item];
        *sum = no_record();
        if (has_item(item, pairs, MIN_PAIRS)) {
            uint slots = combine_pair(sorter, entry_at(item), sum);
            bool dropped = DROP_ZEROS != 0 && cancels(sum);
            if (PAIR_TABLE)
                table[item * LOCAL_SIZE] = slots;
            refer_to_pair(sum, bucket, entry_at(item), slots);
            if (dropped)
                sum->bin = NO_BIN;
        }
    }
    write_records(step, sums, DROP_ZEROS ? 0 : MIN_PAIRS, format, target_at(step, step->places->next), bucket);
}
