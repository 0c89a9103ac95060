// BLAKE-512 of a message that fits one block, or ends in a block of pure padding.

#include "lib/blake_sigma.cl"
#include "lib/words64.cl"

constant ulong BLAKE512_IV[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

constant ulong BLAKE512_PI[16] = {
    0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0, 0x082efa98ec4e6c89,
    0x452821e638d01377, 0xbe5466cf34e90c6c, 0xc0ac29b7c97c50dd, 0x3f84d5b5b5470917,
    0x9216d5d98979fb1b, 0xd1310ba698dfb5ac, 0x2ffd72dbd01adfb7, 0xb8e1afed6a267e96,
    0xba7c9045f12c7f99, 0x24a19947b3916cf7, 0x0801f2e2858efc16, 0x636920d871574e69,
};

INLINE void blake512_start(ulong chain[8])
{
    UNROLL
    for (int i = 0; i < 8; i++)
        chain[i] = BLAKE512_IV[i];
}

// The function G on column g of v or, for g from 4 to 7, on a diagonal.
INLINE void blake512_mix(ulong v[16], const ulong block[16], int round, int g)
{
    int slant = g / 4;
    int a = g % 4, b = 4 + (g + slant) % 4, c = 8 + (g + 2 * slant) % 4, d = 12 + (g + 3 * slant) % 4;
    int i = BLAKE_SIGMA[round % 10][2 * g], j = BLAKE_SIGMA[round % 10][2 * g + 1];

    v[a] += v[b] + (block[i] ^ BLAKE512_PI[j]);
    v[d] = rotate_right64(v[d] ^ v[a], 32);
    v[c] += v[d];
    v[b] = rotate_right64(v[b] ^ v[c], 25);
    v[a] += v[b] + (block[j] ^ BLAKE512_PI[i]);
    v[d] = rotate_right64(v[d] ^ v[a], 16);
    v[c] += v[d];
    v[b] = rotate_right64(v[b] ^ v[c], 11);
}

INLINE void blake512_round(ulong v[16], const ulong block[16], int round)
{
    UNROLL
    for (int g = 0; g < 8; g++)
        blake512_mix(v, block, round, g);
}

// The block's words are big-endian, and constants after the first `varying`.
// `counter` is the message's length in bits, or 0 for pure padding.
INLINE void blake512_compress(ulong chain[8], ulong block[16], int varying, ulong counter)
{
    ulong v[16];
    UNROLL
    for (int i = 0; i < 8; i++) {
        v[i] = chain[i];
        v[8 + i] = BLAKE512_PI[i];
    }
    v[12] ^= counter;
    v[13] ^= counter;
    // Compilers refuse to unroll a loop as long as this would be.
#define ROUND(r) blake512_round(v, block, r)
    ROUND(0), ROUND(1), ROUND(2), ROUND(3), ROUND(4), ROUND(5), ROUND(6), ROUND(7), ROUND(8), ROUND(9);
    // The last rounds repeat the XORs of the first. Keeping those would take 96 registers or more.
    UNROLL
    for (int i = 0; i < varying; i++)
        block[i] = upsample(disguise(block[i] >> 32), disguise(block[i]));
    ROUND(10), ROUND(11), ROUND(12), ROUND(13), ROUND(14), ROUND(15);
#undef ROUND
    UNROLL
    for (int i = 0; i < 8; i++)
        chain[i] ^= v[i] ^ v[8 + i];
}

// Turns two little-endian words of a message into a big-endian one of a block, and back.
INLINE ulong blake512_word(uint first, uint second)
{
    return upsample(swap_bytes(first), swap_bytes(second));
}

INLINE uint2 blake512_bytes(ulong word)
{
    return (uint2)(swap_bytes(word >> 32), swap_bytes(word));
}

// Replaces a message of sixteen little-endian words by its digest.
INLINE void blake512(uint words[16])
{
    ulong chain[8], block[16];
    UNROLL
    for (int i = 0; i < 16; i++)
        block[i] = i < 8 ? blake512_word(words[2 * i], words[2 * i + 1]) : i == 8 ? 1UL << 63 : i == 13 ? 1 : i == 15 ? 64 * 8 : 0;
    blake512_start(chain);
    blake512_compress(chain, block, 8, 64 * 8);
    UNROLL
    for (int i = 0; i < 8; i++) {
        words[2 * i] = blake512_bytes(chain[i]).x;
        words[2 * i + 1] = blake512_bytes(chain[i]).y;
    }
}
