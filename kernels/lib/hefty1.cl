// HEFTY1: SHA-256 with a sponge of four words, which absorbs the working variables and alters single
// bits of them. A block stirs the sponge 592 times, and that is nearly all of the work.
//
// A stir twice chooses one of three ways to blend two words, differently in every lane. With
// HEFTY1_PRODUCTS the choice is made by arithmetic, which NVIDIA runs on its second pipe; otherwise
// by selects.

#include "lib/sha256.cl"

// Blends v with u, a rotation of s0. The mode is the XOR of the sixteen 2-bit fields of `chooser`:
// 1 and 2 give v + ~u and v & ~u, and the others v ^ u. Byte 3 - mode of `turns`, plus `extra`, is the rotation.
INLINE uint hefty1_blend(uint v, uint s0, uint turns, uint extra, uint chooser)
{
    // Bit 0 of the mode is the parity of the even bits, and its two bits have the parity of the whole word.
    uint low_bit = popcount(chooser & 0x55555555) & 1, ones = popcount(chooser);
    uint mode = 2 * ones - low_bit; // mod 4
#if HEFTY1_PRODUCTS
    // `choice` has a 1 in byte 3 - mode, so that a dot product with it looks up a table of four bytes.
    // Then the three results are (v & ~u) plus one of ~(u & ~v), 0 and (u & ~v).
    uint choice = shift_bytes_right(0x01000000, mode);
    uint u = rotate_right_by(s0, dot_bytes(choice, turns, extra));
    uint factor = dot_bytes(choice, 0x01ff0001, 0);
    return multiply_add(u & ~v, factor, dot_bytes(choice, 0x00ff0000, v & ~u));
#else
    uint u = rotate_right_by(s0, rotate_left_by(rotate_right(turns, 24), 8 * mode) + extra);
    return select(v ^ u, select(v & ~u, v - u - 1, low_bit), ones & 1);
#endif
}

// A byte of a word, counted from the lowest, plus a constant. Bits past the fifth may be anything.
INLINE uint hefty1_amount(uint x, uint byte, uint plus)
{
    return HEFTY1_PRODUCTS ? dot_bytes(x, 1 << 8 * byte, plus) : (x >> 8 * byte) + plus;
}

INLINE void hefty1_stir(uint s[4], adder_t adder)
{
    uint turns = (s[0] ^ s[0] >> 4) & 0x0f0f0f0f;
    s[1] ^= rotate_right_by(s[0], hefty1_amount(turns, 3, 0));
    s[2] = hefty1_blend(s[2], s[0], turns, 1, s[1]);
    s[3] = hefty1_blend(s[3], s[0], turns, 2, s[1] ^ s[2]);
    s[0] ^= add(adder, s[1] ^ s[2], s[3]);
}

INLINE void hefty1_feed(uint sponge[4], uint v, adder_t adder)
{
    sponge[0] ^= v;
    hefty1_stir(sponge, adder);
}

// Gives v with one bit kept, cleared, set or flipped. Bit 0 of the sponge says whether a one there
// is cleared, and bit 1 whether a zero is set.
INLINE uint hefty1_tap(uint sponge[4], uint v, adder_t adder)
{
    uint clear = rotate_left_by(sponge[0] & 1, hefty1_amount(sponge[0], 1, 0));
    uint set = rotate_left_by(sponge[0] & 2, hefty1_amount(sponge[0], 1, -1));
    hefty1_stir(sponge, adder);
    return v ^ bitselect(set, clear, v);
}

// Round t, where `input` is K[t] + W[t]. Each tap stirs the sponge, so their order matters.
INLINE void hefty1_round(uint v[8], uint sponge[4], int t, uint input, adder_t adder)
{
    hefty1_feed(sponge, t < 16 ? v[3] ^ v[7] : v[3] + v[7], adder);
    uint g = hefty1_tap(sponge, v[6], adder);
    uint f = hefty1_tap(sponge, v[5], adder);
    uint e = hefty1_tap(sponge, v[4], adder);
    uint t1 = v[7] + input + sha256_choose(v[4], f, g) + sha256_sum1(e);
    uint c = hefty1_tap(sponge, v[2], adder);
    uint b = hefty1_tap(sponge, v[1], adder);
    uint a = hefty1_tap(sponge, v[0], adder);
    uint t2 = sha256_majority(a, b, c) + sha256_sum0(hefty1_tap(sponge, v[0], adder));
    sha256_shift(v, t1 + t2, v[3] + hefty1_tap(sponge, t1, adder));
}

// Takes in a block of big-endian words, of which the sponge has been fed the first `fed`.
INLINE void hefty1_compress(uint chain[8], uint sponge[4], uint w[16], int fed, adder_t adder)
{
    UNROLL
    for (int t = fed; t < 16; t++)
        hefty1_feed(sponge, w[t] ^ SHA256_K[t], adder);

    uint v[8];
    UNROLL
    for (int i = 0; i < 8; i++)
        v[i] = chain[i];
    // A round is long, so the rounds stay a loop, and the schedule's window slides along beneath it.
    UNROLL_BY(HEFTY1_UNROLL)
    for (int t = 0; t < 64; t++) {
        hefty1_round(v, sponge, t, SHA256_K[t] + w[0], adder);
        uint next = sha256_extend(w, 16, plain_adder());
        UNROLL
        for (int i = 0; i < 15; i++)
            w[i] = w[i + 1];
        w[15] = next;
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        chain[i] += v[i];
}
