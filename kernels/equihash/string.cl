// The strings. Hash number g gives STRINGS_PER_HASH of them, N bits each, cut from the digest read
// as one big-endian number; they have the indices from g * STRINGS_PER_HASH on.

#include "equihash/record.cl"
#include "lib/blake2b.cl"

#define STRINGS_PER_HASH (512 / N)
#define INDEX_BITS (N / (K + 1) + 1)

// The digest as a little-endian number, with room above for reading a whole record from any bit.
typedef struct {
    uint word[16 + 8];
} digest_t;

INLINE digest_t digest_of(const blake2b_midstate_t *midstate, uint number)
{
    ulong lanes[8];
    blake2b_finish(midstate, number, lanes);
    digest_t digest = {{0}};
    UNROLL
    for (uint i = 0; i < 8; i++) {
        digest.word[15 - 2 * i] = swap_bytes((uint)lanes[i]);
        digest.word[14 - 2 * i] = swap_bytes((uint)(lanes[i] >> 32));
    }
    return digest;
}

// 32 bits of one of a digest's strings, from bit `at`, where bit 0 is the string's last.
INLINE uint string_word(const digest_t *digest, uint string, uint at)
{
    return bit_field(digest->word, 512 - (string + 1) * N + at, 32);
}
