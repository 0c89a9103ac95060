// The bit-sliced design in which a work-item holds two whole states, and needs no other's help.
// That takes 200 registers or more, and no local memory. groestl_planes.cl has the layout.

#define GROESTL_NONCES 2
#define GROESTL_PASSES 1

#include "lib/groestl_planes.cl"

// This design has no use for what the others set up.
typedef uint groestl_memory_t;
typedef uint groestl_t;

INLINE groestl_t groestl_start(local groestl_memory_t *memory, uint one)
{
    return 0;
}

INLINE uint groestl_first_row(const groestl_t *g)
{
    return 0;
}

INLINE void groestl_sum_plane(groestl_row_t x[8], groestl_row_t y[8], const groestl_row_t a[8], int bit)
{
    uint x_plane[8], y_plane[8], a_plane[8];
    UNROLL
    for (int i = 0; i < 8; i++)
        a_plane[i] = a[i][bit];
    groestl_sums(x_plane, y_plane, a_plane);
    UNROLL
    for (int i = 0; i < 8; i++) {
        x[i][bit] = x_plane[i];
        y[i][bit] = y_plane[i];
    }
}

// Goes plane by plane, so that few are alive at once. Doubling needs the plane below and the top
// one, so the result starts at plane 0, w at plane 7 and the sums at plane 6.
INLINE void groestl_mix_bytes(groestl_row_t a[8], bool complement)
{
    groestl_row_t x[8], y[8], w[8];
    UNROLL_ON_GPU
    for (int step = -2; step < 8; step++) {
        int bit = (step + 8) % 8;
        if (step < 6)
            groestl_sum_plane(x, y, a, bit);
        if (step >= -1 && step < 7) {
            UNROLL
            for (int i = 0; i < 8; i++)
                w[i][bit] = groestl_double_add(x[i], y[(i + 4) % 8], bit, false);
        }
        if (step >= 0) {
            UNROLL
            for (int i = 0; i < 8; i++)
                a[i][bit] = groestl_double_add(w[(i + 3) % 8], y[(i + 4) % 8], bit, complement);
        }
    }
}

// Each round of Q leaves the state complemented for the next.
INLINE void groestl_permute(const groestl_t *g, groestl_row_t s[], groestl_permutation_t perm)
{
    if (perm == GROESTL_Q)
        groestl_complement(s);
    NO_UNROLL
    for (uint round = 0; round < GROESTL_ROUNDS; round++) {
        groestl_add_round_constant(s[groestl_constant_row(perm)], round, ~0u);
        UNROLL_ON_GPU
        for (int row = 0; row < 8; row++) {
            groestl_substitute(s[row]);
            UNROLL
            for (int bit = 0; bit < 8; bit++)
                s[row][bit] = rotate_right(s[row][bit], 2 * groestl_shift(perm, row));
        }
        groestl_mix_bytes(s, perm == GROESTL_Q);
    }
    if (perm == GROESTL_Q)
        groestl_complement(s);
}

// The header's block, with `nonce` and with the next.
INLINE void groestl_load_header(const groestl_t *g, groestl_row_t s[8], const groestl_header_t *header,
                                uint nonce, uint pass)
{
    groestl_copy_rows(s, header->rows, 8);
    UNROLL_ON_GPU
    for (int byte = 0; byte < 4; byte++)
        groestl_add_nonce_bytes(s[4 + byte], nonce >> 8 * byte, (nonce + 1) >> 8 * byte);
}

INLINE void groestl_store_digests(const groestl_t *g, uint digests[2][16], const groestl_row_t s[8], uint pass)
{
    uint columns[4][8];
    UNROLL_ON_GPU
    for (int pair = 0; pair < 4; pair++)
        groestl_unslice(columns[pair], &s[2 * pair]);
    UNROLL
    for (int i = 0; i < 16; i++) {
        UNROLL
        for (int n = 0; n < 2; n++)
            digests[n][i] = groestl_digest_word(columns[i % 2 * 2][i / 2], columns[i % 2 * 2 + 1][i / 2], n);
    }
}
