// Nearly half the work of filling a lane's registers is the same in all lanes of the hash. So one lane can do it for
// them all, and pass its draws through local memory. 16 neighbours have room for those of DRAWN_AHEAD nonces.

#include "kawpow/lane.cl"

#if DRAWN_AHEAD

typedef struct {
    uint4 words[REGISTERS / 4][LOCAL_SIZE / HASH_LANES * DRAWN_AHEAD];
} draws_t;

// `owner` is the work-item whose nonce they are for.
INLINE uint place_of_draws(uint owner)
{
    return owner / HASH_LANES * DRAWN_AHEAD + owner % DRAWN_AHEAD;
}

INLINE void store_draws(local draws_t *draws, uint owner, uint seed0, uint seed1)
{
    mwc_t mwc;
    seed_mwc(&mwc, seed0, seed1);
    UNROLL
    for (uint i = 0; i < REGISTERS / 4; i++) {
        uint x = draw_mwc(&mwc), y = draw_mwc(&mwc), z = draw_mwc(&mwc), w = draw_mwc(&mwc);
        draws->words[i][place_of_draws(owner)] = (uint4)(x, y, z, w);
    }
}

INLINE void load_draws(uint mix[REGISTERS], local const draws_t *draws, uint owner)
{
    UNROLL
    for (uint i = 0; i < REGISTERS; i += 4) {
        uint4 words = draws->words[i / 4][place_of_draws(owner)];
        mix[i] = words.x, mix[i + 1] = words.y, mix[i + 2] = words.z, mix[i + 3] = words.w;
    }
}

#endif
