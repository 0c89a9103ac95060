// SHA-256, as FIPS 180-4 gives it. A state is the eight working variables, a to h. A block is
// sixteen big-endian words, and then serves as the window that the message schedule moves through.

#include "lib/bits.cl"

constant uint SHA256_IV[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

constant uint SHA256_K[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

// K[t] + W[t] for the block of pure padding that follows a message of 64 bytes.
constant uint SHA256_PADDING_SCHEDULE[64] = {
    0xc28a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf374,
    0x649b69c1, 0xf0fe4786, 0x0fe1edc6, 0x240cf254, 0x4fe9346f, 0x6cc984be, 0x61b9411e, 0x16f988fa,
    0xf2c65152, 0xa88e5a6d, 0xb019fc65, 0xb9d99ec7, 0x9a1231c3, 0xe70eeaa0, 0xfdb1232b, 0xc7353eb0,
    0x3069bad5, 0xcb976d5f, 0x5a0f118f, 0xdc1eeefd, 0x0a35b689, 0xde0b7a04, 0x58f4ca9d, 0xe15d5b16,
    0x007f3e86, 0x37088980, 0xa507ea32, 0x6fab9537, 0x17406110, 0x0d8cd6f1, 0xcdaa3b6d, 0xc0bbbe37,
    0x83613bda, 0xdb48a363, 0x0b02e931, 0x6fd15ca7, 0x521afaca, 0x31338431, 0x6ed41a95, 0x6d437890,
    0xc39c91f2, 0x9eccabbd, 0xb5c9a0e6, 0x532fb63c, 0xd2c741c6, 0x07237ea3, 0xa4954b68, 0x4c191d76,
};

// The word that opens the padding.
#define SHA256_END 0x80000000u

// The last word of a digest is e after this many rounds; three more only move it along to h.
#define SHA256_ROUNDS_TO_TOP 61

INLINE uint sha256_choose(uint e, uint f, uint g)
{
#if ISA_BFN
    return select_bits(e, f, g);
#else
    return bitselect(g, f, e);
#endif
}

INLINE uint sha256_majority(uint a, uint b, uint c)
{
#if ISA_BFN
    return GATE(e8, a, b, c);
#else
    return (a & b) | (c & (a | b));
#endif
}

INLINE uint sha256_sum0(uint a)
{
    return rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22);
}

INLINE uint sha256_sum1(uint e)
{
    return rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25);
}

INLINE uint sha256_sigma0(uint w)
{
    return rotate_right(w, 7) ^ rotate_right(w, 18) ^ w >> 3;
}

INLINE uint sha256_sigma1(uint w)
{
    return rotate_right(w, 17) ^ rotate_right(w, 19) ^ w >> 10;
}

INLINE void sha256_start(uint state[8])
{
    UNROLL
    for (int i = 0; i < 8; i++)
        state[i] = SHA256_IV[i];
}

// Fills a message's last block from word `used` on. The whole message has `bytes` bytes.
INLINE void sha256_pad(uint w[16], int used, uint bytes)
{
    UNROLL
    for (int i = 0; i < 16; i++)
        w[i] = i < used ? w[i] : i == used ? SHA256_END : i == 15 ? 8 * bytes : 0;
}

// Moves the working variables along by one, with new values for a and e.
INLINE void sha256_shift(uint state[8], uint a, uint e)
{
    UNROLL
    for (int i = 6; i >= 0; i--)
        state[i + 1] = state[i];
    state[0] = a;
    state[4] = e;
}

// One round. `input` is K[t] + W[t].
INLINE void sha256_round(uint state[8], uint input, adder_t adder)
{
    uint t = add(adder, state[7], input);
    t = add(adder, t, sha256_choose(state[4], state[5], state[6]));
    t = add(adder, t, sha256_sum1(state[4]));
    uint a = add(adder, t, sha256_majority(state[0], state[1], state[2]));
    a = add(adder, a, sha256_sum0(state[0]));
    sha256_shift(state, a, add(adder, t, state[3]));
}

// Replaces W[t - 16] in the window by W[t], and gives it.
INLINE uint sha256_extend(uint w[16], int t, adder_t adder)
{
    uint next = add(adder, w[t % 16], w[(t + 9) % 16]);
    next = add(adder, next, sha256_sigma0(w[(t + 1) % 16]));
    return w[t % 16] = add(adder, next, sha256_sigma1(w[(t + 14) % 16]));
}

// Rounds `from` to `to` - 1, unrolled. The schedule may have an adder of its own: a plain one
// lets the compiler fold the constant words of a padded block.
INLINE void sha256_rounds(uint state[8], uint w[16], int from, int to, adder_t adder, adder_t schedule_adder)
{
    UNROLL
    for (int pass = 0; pass < 4; pass++) {
        UNROLL
        for (int i = 0; i < 16; i++) {
            int t = 16 * pass + i;
            if (t >= from && t < to) {
                uint word = pass == 0 ? w[i] : sha256_extend(w, i, schedule_adder);
                sha256_round(state, add(schedule_adder, word, SHA256_K[t]), adder);
            }
        }
    }
}

// The top 32 bits of the digest of 64 bytes. Its loops keep it small, so that it fits the
// instruction cache beside another hash.
INLINE uint sha256_top_of_block(uint w[16], adder_t adder)
{
    uint state[8];
    sha256_start(state);
    NO_UNROLL
    for (int t = 0;; t += 16) {
        UNROLL
        for (int i = 0; i < 16; i++)
            sha256_round(state, add(adder, w[i], SHA256_K[t + i]), adder);
        if (t == 48)
            break;
        UNROLL
        for (int i = 0; i < 16; i++)
            sha256_extend(w, i, adder);
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        state[i] += SHA256_IV[i];

    uint chained = state[7];
    NO_UNROLL
    for (int t = 0; t < 56; t += 8) {
        UNROLL
        for (int i = 0; i < 8; i++)
            sha256_round(state, SHA256_PADDING_SCHEDULE[t + i], adder);
    }
    UNROLL
    for (int t = 56; t < SHA256_ROUNDS_TO_TOP; t++)
        sha256_round(state, SHA256_PADDING_SCHEDULE[t], adder);
    return swap_bytes(state[4] + chained);
}
