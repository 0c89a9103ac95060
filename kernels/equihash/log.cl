// A record that has no room for a reference is known by where it lies. Each work-group that writes such
// records takes the next row of the layer's log, and notes its origin and its runs there:
//
//   | for each row, the origin: the bucket that was paired, or the first hash's number |
//   | for each row and each bin, the run: its first slot, and below that its length  |
//
// The count of rows follows the bins' counters. Rows are taken as the runs are reserved, so they are in
// nearly the order of the runs, however a device orders its work-groups.

#include "equihash/record.cl"

#define RUN_LENGTH_BITS 12

INLINE global uint *log_row(global uint *log, uint rows, uint bin_bits, uint row)
{
    return log + rows + (row << bin_bits);
}

INLINE uint logged_run(uint first_slot, uint length)
{
    return first_slot << RUN_LENGTH_BITS | length;
}

INLINE bool run_holds(uint run, uint slot)
{
    return slot - (run >> RUN_LENGTH_BITS) < low_bits(run, RUN_LENGTH_BITS);
}
