// Grøstl-512 of an 80-byte header, in the design that the host chose. Each design has:
//
//   GROESTL_NONCES        how many neighbouring nonces a work-item hashes at once
//   groestl_header_t      what the host works out once for a header
//   groestl_memory_t      its local memory, from which groestl_start makes a groestl_t
//   groestl_hash_header   hashes the header and then its digest, `times` in all; the whole work-group
//                         must call it together

#include "lib/groestl.cl"
#include "lib/lanes.cl"

#if GROESTL_QUAD || GROESTL_SLICED
#include "lib/groestl_logic.cl"
#else
#include "lib/groestl_table.cl"

#define GROESTL_NONCES 1

// The nonce reaches 4 lookups of round 0, and through them 32 of round 1. For each permutation and
// each of those rounds the host gives what the other bytes come to, with the next round's constants.
typedef struct {
    uint folded[2][2][32];
} groestl_header_t;

// Rounds 0 and 1.
INLINE void groestl_open(const groestl_t *g, uint s[32], groestl_permutation_t perm, const groestl_header_t *header,
                         uint nonce)
{
    uint block[32];
    CLEAR(block);
    block[2 * GROESTL_NONCE_COLUMN + 1] = nonce;
    groestl_load(s, block);
    groestl_add_constants(s, perm, 0);

    uint reached = 0;
    UNROLL
    for (uint row = 4; row < 8; row++)
        reached |= 1 << (GROESTL_NONCE_COLUMN - groestl_shift(perm, row)) % 16;
    UNROLL
    for (int round = 0; round < 2; round++) {
        groestl_live_t live = {round == 0 ? 1 << GROESTL_NONCE_COLUMN : reached, round == 0 ? 4 : 0};
        groestl_mix(g, s, perm, live, false);
        UNROLL
        for (int i = 0; i < 32; i++)
            s[i] ^= header->folded[perm][round][i];
    }
}

INLINE void groestl_hash_header(const groestl_t *g, uint digests[][16], const groestl_header_t *header,
                                uint nonce, int times)
{
#if ISA_PTX && GROESTL_PACKED
    // Warps that drift apart evict each other's instructions.
    sync_group();
#endif
    uint p[32], q[32];
    groestl_open(g, p, GROESTL_P, header, nonce);
    groestl_open(g, q, GROESTL_Q, header, nonce);
    NO_UNROLL
    for (int time = 1;; time++) {
        groestl_finish(g, digests[0], p, q, time == 1 ? 2 : 0);
        if (time == times)
            break;
        groestl_begin(p, q, digests[0], 16);
    }
}

#endif

// The offset of the first of the nonces that a work-item hashes once it has done `done`.
INLINE uint groestl_offset(uint done)
{
    uint item = get_group_id(0) * LOCAL_SIZE + lane_ordered_id();
    return GROESTL_NONCES * item + done * get_global_size(0);
}
