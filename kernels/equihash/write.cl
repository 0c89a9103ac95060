// Writing records to their buckets, where most of a solver's time goes. A lone store costs about the
// same whatever its size, so there are three methods, and the best depends on the card:
//
//   RUNS      group the work-group's records by bucket in local memory, and write each group as one run
//   SINGLE    write each record where it belongs: the fewest bytes, and a global atomic each
//   SECTORS   pad records to 32 bytes, and let two neighbours write the halves of one together
//
// The buckets that one work-group can write to are its bins.

#include "equihash/log.cl"
#include "equihash/memory.cl"
#include "equihash/record.cl"

enum { RUNS, SINGLE, SECTORS };

// How a step writes. The host passes each field as a parameter, behind a prefix.
typedef struct {
    uint method;
    uint words;          // of a record, without its side
    uint reference_bits;
    uint bin_at, bin_bits; // the string bits that choose the bin
    uint side_bytes;       // 0; 1 for the bucket bits below the bin's; 4 for those and the reference
    uint side_bits;
    uint capacity, counter_stride; // of a bin
    uint most;                     // records from one work-group
    uint crew_items;               // that a crew's work-items need for nearly any run, or 0 if runs have no crews
    uint tag_bytes;                // if a record has no room for its bin, RUNS keeps that in a list of tags
    uint log_rows;                 // if not 0, the work-group notes its runs in a log
} format_t;

#define FORMAT(of)                                                                                 \
    {of##_METHOD,     of##_WORDS,     of##_REFERENCE_BITS, of##_BIN_AT,         of##_BIN_BITS,     \
     of##_SIDE_BYTES, of##_SIDE_BITS, of##_CAPACITY,       of##_COUNTER_STRIDE, of##_MOST,         \
     of##_CREW_ITEMS, of##_TAG_BYTES, of##_LOG_ROWS}

#if HASHES
constant format_t HASHED = FORMAT(HASHED);
#endif
#if STEP_SPLIT
constant format_t FINE = FORMAT(FINE);
#endif
#if STEP_ROUND
constant format_t OUT = FORMAT(OUT);
#endif

// METHODS has a bit for each method of those, which spares the compiler the others.
#define USES(format, which) ((METHODS >> (which) & 1) != 0 && (format)->method == (which))

typedef struct {
    global uint *records, *upper, *sides, *counters, *log;
} target_t;

// A counting sort draws tickets with atomic_inc: | the counter's offset in bytes | the rank, in 16 bits |.
INLINE uint first_ticket(uint counter)
{
    return 4 * counter << 16;
}

INLINE local uint *issuer_of(local uint *counters, uint ticket)
{
    return (local uint *)((local uchar *)counters + (ticket >> 16));
}

// What RUNS knows of each bin.
typedef struct {
    uint ticket[MAX_BINS]; // at first the next ticket; later, what makes a ticket a place in the stage
    uint staged;
    uint row;    // of the log
    uint spare;  // a counter for the step's own use
    uint listed; // by scan.cl
    uint job;    // from relay.cl
} bins_t;

// What a work-group works with.
typedef struct {
    memory_t memory;
    const places_t *places;
    local uint *scratch;
    local bins_t *bins;
} step_t;

#define FOR_ITEMS(item, entries) UNROLL for (uint item = 0; item < MAX_ITEMS; item++) if (item < ITEMS(entries))

INLINE target_t target_at(const step_t *step, buckets_t buckets)
{
    memory_t memory = step->memory;
    return (target_t){array_at(memory, buckets.records), array_at(memory, buckets.upper), array_at(memory, buckets.sides),
                      array_at(memory, buckets.counters), array_at(memory, buckets.log)};
}

// The array that holds one of 2^bits buckets.
INLINE global uint *records_of(target_t target, uint bucket, uint bits)
{
    return HALVES && bucket >> (bits - 1) ? target.upper : target.records;
}

// Makes string bits a record: picks its bin, and adds its reference. That stands at the top of
// the word `reference`, and if it has over 32 bits, goes on at the top of `more`.
INLINE void address_record(record_t *record, uint reference, uint more, constant format_t *format)
{
    uint last = format->words - 1, bits = format->reference_bits;
    record->bin = bit_field(record->word, format->bin_at, format->bin_bits);
    if (format->side_bytes == 1)
        record->side = bit_field(record->word, format->bin_at - format->side_bits, format->side_bits + format->bin_bits);
    if (format->side_bytes == 4) {
        record->side = with_top_of(bit_field(record->word, format->bin_at - format->side_bits, format->side_bits), bits, reference);
    } else if (bits <= 32) {
        record->word[last] = with_top_of(record->word[last], bits, reference);
    } else {
        record->word[last] = reference;
        record->word[last - 1] = with_top_of(record->word[last - 1], bits - 32, more);
    }
}

// Prepares for write_records. For RUNS, the work-group must meet at a barrier between the two.
INLINE void open_bins(local bins_t *bins, constant format_t *format)
{
    if (USES(format, RUNS)) {
        UNROLL
        for (uint item = 0; item < ITEMS(MAX_BINS); item++)
            if (has_item(item, 1 << format->bin_bits, 1 << format->bin_bits))
                bins->ticket[entry_at(item)] = first_ticket(entry_at(item));
    }
    if (local_index() == 0)
        bins->staged = bins->spare = 0;
}

INLINE bool exists(const record_t *records, uint item, uint min_count)
{
    return (item + 1) * LOCAL_SIZE <= min_count || records[item].bin != NO_BIN;
}

#include "equihash/write_runs.cl"
#include "equihash/write_direct.cl"

// Writes each work-item's records, one for each item. The work-group's first `min_count` all exist.
// The whole work-group must call it, and it takes over the scratch memory. `origin` is for the log.
INLINE void write_records(const step_t *step, record_t *records, uint min_count, constant format_t *format, target_t target,
                          uint origin)
{
    if (USES(format, RUNS))
        write_runs(step, records, min_count, format, target, origin);
    if (USES(format, SINGLE))
        write_singly(records, min_count, format, target);
    if (USES(format, SECTORS))
        write_sectors(step, records, min_count, format, target);
}
