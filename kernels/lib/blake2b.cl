// The last compression of BLAKE2b (RFC 7693), for a last block that holds only two words: 12 bytes
// that are the same for every work-item, and then a 32-bit number.
//
// The number enters the first round late, in the second half of its first column. The host has
// taken the earlier blocks and everything before that point.

#include "lib/bits.cl"

typedef struct {
    ulong chain[8];
    ulong v[16];
    ulong message[2]; // with 0 for the number
} blake2b_midstate_t;

constant uchar BLAKE2B_SIGMA[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

INLINE ulong blake2b_rotate(ulong x, uint n)
{
    uint2 halves = n < 32 ? as_uint2(x) : as_uint2(x).yx;
    if (n == 32)
        return as_ulong(halves);
#if ISA_INTEL
    // Arc has a 32-bit rotation and no funnel shift: turn each half alone, then swap the bits that wrapped.
    uint low = rotate_right(halves.x, n % 32), high = rotate_right(halves.y, n % 32), stay = ~0u >> n % 32;
    return as_ulong((uint2)(bitselect(high, low, stay), bitselect(low, high, stay)));
#elif ISA_PTX || ISA_AMDGCN
    return as_ulong((uint2)(funnel_right(halves.y, halves.x, n), funnel_right(halves.x, halves.y, n)));
#else
    return rotate(x, (ulong)(64 - n));
#endif
}

// Half of the function G. Steps 0 to 3 of a round mix the columns of v, and 4 to 7 its diagonals.
INLINE void blake2b_mix(ulong v[16], uint step, uint part, ulong word)
{
    uint slant = step / 4;
    uint a = step % 4, b = 4 + (a + slant) % 4, c = 8 + (a + 2 * slant) % 4, d = 12 + (a + 3 * slant) % 4;
    v[a] += v[b] + word;
    v[d] = blake2b_rotate(v[d] ^ v[a], part ? 16 : 32);
    v[c] += v[d];
    v[b] = blake2b_rotate(v[b] ^ v[c], part ? 63 : 24);
}

INLINE void blake2b_finish(const blake2b_midstate_t *midstate, uint number, ulong digest[8])
{
    ulong v[16], first = midstate->message[0], second = midstate->message[1] | (ulong)number << 32;
    UNROLL
    for (uint i = 0; i < 16; i++)
        v[i] = midstate->v[i];

    // Unrolled, the fourteen words that are zero cost nothing.
    blake2b_mix(v, 0, 1, second);
    UNROLL
    for (uint round = 0; round < 12; round++) {
        UNROLL
        for (uint i = 0; i < 16; i++) {
            uint word = BLAKE2B_SIGMA[round % 10][i];
            if (round > 0 || i >= 8)
                blake2b_mix(v, i / 2, i % 2, word == 0 ? first : word == 1 ? second : 0);
        }
    }

    UNROLL
    for (uint i = 0; i < 8; i++)
        digest[i] = midstate->chain[i] ^ v[i] ^ v[i + 8];
}
