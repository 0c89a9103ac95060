// What comes before and after the lanes: two permutations of Keccak-f[800], and the report of a winner.
//
//   first state:  | header hash, 8 words | nonce, 2 | padding, 15 |    Its first 8 words are the seed.
//   last state:   | seed, 8 words        | mix, 8   | padding, 9  |    Its first 8 words are the hash.

#include "lib/keccak.cl"

#define SEED_WORDS 8
#define MIX_WORDS 8

// A nonce is known by its offset from the batch's first, and a batch ends before the low word wraps.
typedef struct {
    uint first_state[25], last_padding[9];
    uint count;
    uint target[2]; // its top 64 bits, high word first; the host compares the others
    uint one;       // 1, for look_up
} job_t;

typedef struct {
    uint offset, mix[MIX_WORDS];
} winner_t;

// The host searches a batch again in smaller parts if the count runs on past WINNER_SLOTS.
typedef struct {
    uint count;
    uint taken; // by take_nonces
    winner_t slots[WINNER_SLOTS];
} winners_t;

// The low halves of Keccak's round constants.
constant uint KECCAK800_IOTA[22] = {
    0x00000001, 0x00008082, 0x0000808a, 0x80008000, 0x0000808b, 0x80000001, 0x80008081, 0x00008009,
    0x0000008a, 0x00000088, 0x80008009, 0x8000000a, 0x8000808b, 0x0000008b, 0x00008089, 0x00008003,
    0x00008002, 0x00000080, 0x0000800a, 0x8000000a, 0x80008081, 0x00008080,
};

INLINE void keccak800_permute(uint a[25])
{
    NO_UNROLL
    for (int round = 0; round < 22; round++) {
        uint parity[5], moved[25];
        UNROLL
        for (int x = 0; x < 5; x++)
            parity[x] = xor3(xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
        UNROLL
        for (int i = 0; i < 25; i++) {
            int x = i % 5, y = i / 5;
            uint mixed = xor3(a[i], parity[(x + 4) % 5], rotate(parity[(x + 1) % 5], 1u));
            moved[y + 5 * ((2 * x + 3 * y) % 5)] = rotate(mixed, KECCAK_RHO[i]);
        }
        UNROLL
        for (int i = 0; i < 25; i++)
            a[i] = xor_and_not(moved[i], moved[i / 5 * 5 + (i + 2) % 5], moved[i / 5 * 5 + (i + 1) % 5]);
        a[0] ^= KECCAK800_IOTA[round];
    }
}

// Leaves the seed in the state.
INLINE void open_envelope(uint state[25], const job_t *job, uint offset)
{
    UNROLL
    for (uint i = 0; i < 25; i++)
        state[i] = job->first_state[i];
    state[8] += offset;
    keccak800_permute(state);
}

// Takes a state that has the seed and the mix, and says whether the hash meets the target.
INLINE bool close_envelope(uint state[25], const job_t *job)
{
    UNROLL
    for (uint i = 0; i < 9; i++)
        state[SEED_WORDS + MIX_WORDS + i] = job->last_padding[i];
    keccak800_permute(state);
    return upsample(swap_bytes(state[0]), swap_bytes(state[1])) <= upsample(job->target[0], job->target[1]);
}

INLINE void report(global winners_t *winners, uint offset, const uint mix[MIX_WORDS])
{
    uint slot = atomic_inc(&winners->count);
    if (slot >= WINNER_SLOTS)
        return;
    winners->slots[slot].offset = offset;
    UNROLL
    for (uint i = 0; i < MIX_WORDS; i++)
        winners->slots[slot].mix[i] = mix[i];
}
