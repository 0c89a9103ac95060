// jha: Keccak-512 of the header, and then six steps, each chosen by the lowest bit of the value so far.
//
//   step      odd          even
//   0, 2, 4   Grøstl-512   Skein-512
//   1, 3, 5   BLAKE-512    JH-512
//
// A branch in one kernel would pay for both sides. So before each step `split` sorts the nonces
// into two dense lists, and each hash runs on its own. Their lengths never leave the device.
//
//   values[offset]    a nonce's 64 bytes, hashed in place
//   sides[offset]     their lowest bit, kept apart so that split reads little
//   lists             | offsets with an odd value ->        <- offsets with an even value |  scan.count in all
//   lengths[step]     of the even list and of the odd one

#include "lib/keccak.cl"
#include "lib/scan.cl"
#include "lib/words64.cl"

#define LAST_STEP 5

// The first 72 bytes are a block of their own, so the nonce is the high word of the second block's first lane.
#define NONCE_LANE 0

enum { EVEN, ODD };

typedef struct {
    uint words[16];
} value_t;

#define ARGUMENTS                                                                                          \
    global winners_t *winners, scan_t scan, keccak_start_t header, global uint4 *values, global uchar *sides, \
        global uint *lists, global uint *lengths, uint step

// Where a list has its entry i.
INLINE uint place(scan_t scan, uint side, uint i)
{
    return side == ODD ? i : scan.count - 1 - i;
}

INLINE value_t load(global const uint4 *values, uint offset)
{
    value_t value;
    UNROLL
    for (int i = 0; i < 4; i++) {
        uint4 quarter = values[4 * offset + i];
        uint *words = &value.words[4 * i];
        words[0] = quarter.s0, words[1] = quarter.s1, words[2] = quarter.s2, words[3] = quarter.s3;
    }
    return value;
}

INLINE void store(global uint4 *values, global uchar *sides, uint offset, const value_t *value)
{
    UNROLL
    for (int i = 0; i < 4; i++) {
        const uint *words = &value->words[4 * i];
        values[4 * offset + i] = (uint4)(words[0], words[1], words[2], words[3]);
    }
    sides[offset] = value->words[0] & 1;
}

#if STAGE_KECCAK

KERNEL(LOCAL_SIZE) keccak(ARGUMENTS)
{
    uint offset = get_global_id(0);
    if (offset >= scan.count)
        return;
    uint2 state[25];
    keccak_permute_from(state, &header, NONCE_LANE, scan.first + offset);
    value_t value;
    UNROLL
    for (int i = 0; i < 8; i++) {
        value.words[2 * i] = keccak_low(state[i]);
        value.words[2 * i + 1] = keccak_high(state[i]);
    }
    store(values, sides, offset, &value);
}
#endif

#if STAGE_SPLIT

// A work-item sorts a run of SPLIT_RUN nonces. Its work-group adds up what the runs need, and takes
// that from each list with one atomic operation.
KERNEL(LOCAL_SIZE) split(ARGUMENTS)
{
    local uint needs[2], starts[2];
    uint first = get_global_id(0) * SPLIT_RUN, run = min(sub_sat(scan.count, first), (uint)SPLIT_RUN);
    uint odd_ones = 0;
    for (uint i = 0; i < run; i++)
        odd_ones |= (uint)sides[first + i] << i;

    if (get_local_id(0) == 0)
        needs[EVEN] = needs[ODD] = 0;
    sync_group();
    uint even = atomic_add(&needs[EVEN], run - popcount(odd_ones)), odd = atomic_add(&needs[ODD], popcount(odd_ones));
    sync_group();
    if (get_local_id(0) == 0) {
        starts[EVEN] = atomic_add(&lengths[2 * step + EVEN], needs[EVEN]);
        starts[ODD] = atomic_add(&lengths[2 * step + ODD], needs[ODD]);
    }
    sync_group();

    even += starts[EVEN];
    odd += starts[ODD];
    for (uint i = 0; i < run; i++)
        lists[odd_ones >> i & 1 ? place(scan, ODD, odd++) : place(scan, EVEN, even++)] = first + i;
}
#endif

// Launches are sized for lists of half the batch. This loop takes up whatever luck adds.
#define FOR_EACH_ENTRY(i, side) for (uint i = get_global_id(0); i < lengths[2 * step + side]; i += get_global_size(0))

#if STAGE_GROESTL
#include "lib/groestl.cl"
#endif

#if STAGE_GROESTL && GROESTL_SLICED
#include "lib/groestl_logic.cl"

// Entries go in pairs. The last of an odd number is its own partner.
KERNEL(LOCAL_SIZE) groestl(ARGUMENTS)
{
    uint length = lengths[2 * step + ODD];
    for (uint i = 2 * get_global_id(0); i < length; i += 2 * get_global_size(0)) {
        uint offset = lists[place(scan, ODD, i)], next_offset = lists[place(scan, ODD, min(i + 1, length - 1))];
        value_t value = load(values, offset), next = load(values, next_offset);
        groestl512_pair(value.words, next.words);
        store(values, sides, offset, &value);
        store(values, sides, next_offset, &next);
    }
}

#elif STAGE_GROESTL
#include "lib/groestl_table.cl"

KERNEL(LOCAL_SIZE) groestl(ARGUMENTS)
{
    local groestl_memory_t memory;
    groestl_t tables = groestl_start(&memory, scan.one);
    FOR_EACH_ENTRY(i, ODD) {
        uint offset = lists[place(scan, ODD, i)];
        value_t value = load(values, offset);
        groestl512(&tables, value.words, value.words, 16);
        store(values, sides, offset, &value);
    }
}
#endif

#if STAGE_SKEIN
#include "lib/skein.cl"

KERNEL(LOCAL_SIZE) skein(ARGUMENTS)
{
    FOR_EACH_ENTRY(i, EVEN) {
        uint offset = lists[place(scan, EVEN, i)];
        value_t value = load(values, offset);
        skein512(value.words);
        store(values, sides, offset, &value);
    }
}
#endif

#if STAGE_BLAKE
#include "lib/blake512.cl"

KERNEL(LOCAL_SIZE) blake(ARGUMENTS)
{
    FOR_EACH_ENTRY(i, ODD) {
        uint offset = lists[place(scan, ODD, i)];
        value_t value = load(values, offset);
        blake512(value.words);
        if (step == LAST_STEP)
            report(winners, scan, offset, value.words[7]);
        else
            store(values, sides, offset, &value);
    }
}
#endif

#if STAGE_JH
#include "lib/jh.cl"

KERNEL(LOCAL_SIZE) jh(ARGUMENTS)
{
    FOR_EACH_ENTRY(i, EVEN) {
        uint offset = lists[place(scan, EVEN, i)];
        value_t value = load(values, offset);
        jh512(value.words);
        if (step == LAST_STEP)
            report(winners, scan, offset, value.words[7]);
        else
            store(values, sides, offset, &value);
    }
}
#endif
