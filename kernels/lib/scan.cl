// What the kernels of a nonce scan share with their driver, host/internal/algo/scan.
//
// Each kernel's arguments are `global winners_t *`, `scan_t`, a struct of the words that the host
// prepared from the header, and then its own. A nonce is known by its offset from the batch's first.
// Launches are whole work-groups, so offsets may run past the batch's end; those are never reported.

#include "lib/base.cl"

typedef struct {
    uint first;
    uint count;  // at most 2^31, so that no offset wraps
    uint target; // its top 32 bits; the host compares the others
    uint one;    // 1, for second_pipe_adder
} scan_t;

typedef struct {
    // The host searches the batch again in smaller parts if the count runs on past WINNER_SLOTS,
    // or if a kernel says that a list of its own was too short.
    uint count;
    uint out_of_room;
    uint offsets[WINNER_SLOTS];
} winners_t;

// Reports a nonce if the top 32 bits of its hash, bytes 28 to 31 read little-endian, may meet the target.
INLINE void report(global winners_t *winners, scan_t scan, uint offset, uint top)
{
    if (top <= scan.target && offset < scan.count) {
        uint slot = atomic_inc(&winners->count);
        if (slot < WINNER_SLOTS)
            winners->offsets[slot] = offset;
    }
}
