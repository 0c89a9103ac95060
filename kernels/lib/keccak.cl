// Keccak-f[1600] on bit-interleaved lanes.
//
// Lane x + 5y of a state is a uint2: .x has the lane's even bits and .y its odd ones. Rotating a
// lane is then two rotations of 32 bits, or only one for theta's step of 1, and needs no funnel
// shift, which Arc lacks. A round is 174 instructions with three-input logic.

#include "lib/bits.cl"

#define KECCAK_ROUNDS 24

// Rounds in one pass of keccak_permute_from's loop, which has 21.
#ifndef KECCAK_UNROLL
#define KECCAK_UNROLL 1
#endif

constant uint KECCAK_RHO[25] = {
     0,  1, 62, 28, 27,
    36, 44,  6, 55, 20,
     3, 10, 43, 25, 39,
    41, 45, 15, 21,  8,
    18,  2, 61, 56, 14,
};

// The round constants, interleaved.
constant uint KECCAK_IOTA[KECCAK_ROUNDS][2] = {
    {1, 0x00000000}, {0, 0x00000089}, {0, 0x8000008b}, {0, 0x80008080}, {1, 0x0000008b}, {1, 0x00008000},
    {1, 0x80008088}, {1, 0x80000082}, {0, 0x0000000b}, {0, 0x0000000a}, {1, 0x00008082}, {0, 0x00008003},
    {1, 0x0000808b}, {1, 0x8000000b}, {1, 0x8000008a}, {1, 0x80000081}, {0, 0x80000081}, {0, 0x80000008},
    {0, 0x00000083}, {0, 0x80008003}, {1, 0x80008088}, {0, 0x80000088}, {1, 0x00008000}, {0, 0x80008082},
};

// Swaps the bits under the mask with those `distance` places above them.
INLINE uint swap_bits(uint x, uint mask, uint distance)
{
    uint differ = (x ^ x >> distance) & mask;
    return x ^ differ ^ differ << distance;
}

// Gathers a word's even bits in its low half and its odd bits in its high half.
INLINE uint unzip_bits(uint x)
{
    x = swap_bits(x, 0x22222222, 1);
    x = swap_bits(x, 0x0c0c0c0c, 2);
    x = swap_bits(x, 0x00f000f0, 4);
    return permute_bytes(0, x, 0x3120);
}

INLINE uint zip_bits(uint x)
{
    x = permute_bytes(0, x, 0x3120);
    x = swap_bits(x, 0x00f000f0, 4);
    x = swap_bits(x, 0x0c0c0c0c, 2);
    return swap_bits(x, 0x22222222, 1);
}

// Makes a lane of its two little-endian words; keccak_low and keccak_high give them back.
INLINE uint2 keccak_lane(uint low, uint high)
{
    low = unzip_bits(low);
    high = unzip_bits(high);
    return (uint2)(permute_bytes(high, low, 0x5410), permute_bytes(high, low, 0x7632));
}

INLINE uint keccak_low(uint2 lane)
{
    return zip_bits(permute_bytes(lane.y, lane.x, 0x5410));
}

INLINE uint keccak_high(uint2 lane)
{
    return zip_bits(permute_bytes(lane.y, lane.x, 0x7632));
}

INLINE uint2 keccak_rotate(uint2 lane, uint n)
{
    uint2 from = n % 2 ? lane.yx : lane;
    return (uint2)(rotate(from.x, (n + 1) / 2 % 32), rotate(from.y, n / 2));
}

INLINE uint2 keccak_xor3(uint2 a, uint2 b, uint2 c)
{
    return (uint2)(xor3(a.x, b.x, c.x), xor3(a.y, b.y, c.y));
}

INLINE void keccak_theta(uint2 a[25])
{
    uint2 parity[5];
    UNROLL
    for (int x = 0; x < 5; x++)
        parity[x] = keccak_xor3(keccak_xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
    UNROLL
    for (int i = 0; i < 25; i++)
        a[i] = keccak_xor3(a[i], parity[(i + 4) % 5], keccak_rotate(parity[(i + 1) % 5], 1));
}

INLINE void keccak_rho_pi(uint2 to[25], const uint2 from[25])
{
    UNROLL
    for (int i = 0; i < 25; i++) {
        int x = i % 5, y = i / 5;
        to[y + 5 * ((2 * x + 3 * y) % 5)] = keccak_rotate(from[i], KECCAK_RHO[i]);
    }
}

// Arc's compiler drops no gate, even if nothing reads it. So a round that is not needed `whole` has none.
INLINE void keccak_chi_iota(uint2 to[25], const uint2 from[25], int round, bool whole)
{
    UNROLL
    for (int i = 0; i < 25; i++) {
        int row = i - i % 5;
        uint2 next = from[row + (i + 1) % 5], after = from[row + (i + 2) % 5];
        if (whole || !ISA_BFN)
            to[i] = (uint2)(xor_and_not(from[i].x, after.x, next.x), xor_and_not(from[i].y, after.y, next.y));
        else
            to[i] = from[i] ^ (after & ~next);
    }
    to[0] ^= (uint2)(KECCAK_IOTA[round][0], KECCAK_IOTA[round][1]);
}

INLINE void keccak_round(uint2 a[25], int round, bool whole)
{
    uint2 moved[25];
    keccak_theta(a);
    keccak_rho_pi(moved, a);
    keccak_chi_iota(a, moved, round, whole);
}

INLINE void keccak_permute(uint2 a[25])
{
    NO_UNROLL
    for (int round = 0; round < KECCAK_ROUNDS; round++)
        keccak_round(a, round, true);
}

// A state whose nonce is 0, after the first round's theta, rho and pi. The host works it out.
typedef struct {
    uint lanes[25][2];
} keccak_start_t;

// Permutes a state that has a nonce in the high word of one lane. The steps that the host has
// taken are linear, so the nonce takes them alone, and touches 11 lanes.
INLINE void keccak_permute_from(uint2 a[25], const keccak_start_t *start, int nonce_lane, uint nonce)
{
    uint halves = unzip_bits(nonce);
    uint2 lane = (uint2)(halves << 16, halves & 0xffff0000);
    UNROLL
    for (int i = 0; i < 25; i++) {
        int distance = (i + 25 - nonce_lane) % 5;
        a[i] = i == nonce_lane || distance == 1 ? lane : distance == 4 ? keccak_rotate(lane, 1) : (uint2)0;
    }
    uint2 moved[25];
    keccak_rho_pi(moved, a);
    UNROLL
    for (int i = 0; i < 25; i++)
        moved[i] ^= (uint2)(start->lanes[i][0], start->lanes[i][1]);
    keccak_chi_iota(a, moved, 0, false);

    UNROLL_BY(KECCAK_UNROLL)
    for (int round = 1; round < KECCAK_ROUNDS - 2; round++)
        keccak_round(a, round, true);
    // Outside the loop, the compiler drops whatever the lanes that the caller reads do not need.
    keccak_round(a, KECCAK_ROUNDS - 2, false);
    keccak_round(a, KECCAK_ROUNDS - 1, false);
}
