// Skein-512-512, version 1.3, of a 64-byte message: Threefish once over the message, and once for the output.

#include "lib/words64.cl"

#define SKEIN_KEY_PARITY 0x1bd11bdaa9fc1a22UL

// The second word of a tweak, for a block that is both the first and the last of its type.
#define SKEIN_ONLY_BLOCK(type) (3UL << 62 | (ulong)(type) << 56)
#define SKEIN_MESSAGE 48
#define SKEIN_OUTPUT 63

constant ulong SKEIN_IV[8] = {
    0x4903adff749c51ce, 0x0d95de399746df03, 0x8fd1934127c79bce, 0x9a255629ff352cb1,
    0x5db62599df6ca7b0, 0xeabe394ca9d5c3f4, 0x991112c71a75b523, 0xae18a40b660fcc33,
};

constant uchar SKEIN_ROTATIONS[8][4] = {
    {46, 36, 19, 37}, {33, 27, 14, 42}, {17, 49, 36, 39}, {44, 9, 54, 56},
    {39, 30, 34, 24}, {13, 50, 10, 17}, {25, 29, 39, 43}, {8, 35, 56, 22},
};

// The words are never permuted: this says which ones each round pairs instead.
constant uchar SKEIN_PAIRS[4][8] = {
    {0, 1, 2, 3, 4, 5, 6, 7}, {2, 1, 4, 7, 6, 5, 0, 3}, {4, 1, 6, 3, 0, 5, 2, 7}, {6, 1, 0, 7, 2, 5, 4, 3},
};

INLINE void skein_add_subkey(ulong v[8], const ulong keys[9], const ulong tweaks[3], int s)
{
    UNROLL
    for (int i = 0; i < 8; i++)
        v[i] += keys[(s + i) % 9] + (i == 5 ? tweaks[s % 3] : i == 6 ? tweaks[(s + 1) % 3] : i == 7 ? s : 0);
}

// Subkey s, and the four rounds that follow it.
INLINE void skein_four_rounds(ulong v[8], const ulong keys[9], const ulong tweaks[3], int s)
{
    skein_add_subkey(v, keys, tweaks, s);
    UNROLL
    for (int i = 0; i < 16; i++) {
        int round = i / 4, pair = i % 4, a = SKEIN_PAIRS[round][2 * pair], b = SKEIN_PAIRS[round][2 * pair + 1];
        v[a] += v[b];
        v[b] = rotate_right64(v[b], 64 - SKEIN_ROTATIONS[s % 2 * 4 + round][pair]) ^ v[a];
    }
}

// Encrypts v under a key and the two words of a tweak, in 72 rounds.
INLINE void skein_threefish(ulong v[8], const ulong key[8], ulong position, ulong flags)
{
    ulong keys[9], tweaks[3];
    tweaks[0] = position, tweaks[1] = flags, tweaks[2] = position ^ flags;
    keys[8] = SKEIN_KEY_PARITY;
    UNROLL
    for (int i = 0; i < 8; i++) {
        keys[i] = key[i];
        keys[8] ^= key[i];
    }
    // Compilers refuse to unroll a loop as long as this would be.
#define STEP(s) skein_four_rounds(v, keys, tweaks, s)
    STEP(0), STEP(1), STEP(2), STEP(3), STEP(4), STEP(5), STEP(6), STEP(7), STEP(8);
    STEP(9), STEP(10), STEP(11), STEP(12), STEP(13), STEP(14), STEP(15), STEP(16), STEP(17);
#undef STEP
    skein_add_subkey(v, keys, tweaks, 18);
}

// Replaces a message of sixteen little-endian words by its digest.
INLINE void skein512(uint words[16])
{
    ulong chain[8], block[8];
    UNROLL
    for (int i = 0; i < 8; i++) {
        chain[i] = SKEIN_IV[i];
        block[i] = upsample(words[2 * i + 1], words[2 * i]);
    }
    // One copy of the rounds serves the message and then the output, whose block is 8 bytes of zeros.
    NO_UNROLL
    for (int output = 0; output < 2; output++) {
        ulong v[8];
        UNROLL
        for (int i = 0; i < 8; i++)
            v[i] = block[i];
        skein_threefish(v, chain, output ? 8 : 64, SKEIN_ONLY_BLOCK(output ? SKEIN_OUTPUT : SKEIN_MESSAGE));
        UNROLL
        for (int i = 0; i < 8; i++) {
            chain[i] = v[i] ^ block[i];
            block[i] = 0;
        }
    }
    UNROLL
    for (int i = 0; i < 8; i++) {
        words[2 * i] = chain[i];
        words[2 * i + 1] = chain[i] >> 32;
    }
}
