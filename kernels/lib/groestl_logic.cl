// Grøstl-512 around a bit-sliced permutation: that of groestl_quad.cl if GROESTL_QUAD is 1, or else
// that of groestl_sliced.cl. groestl_planes.cl has the layout.

#if GROESTL_QUAD
#define GROESTL_ROWS 2
#else
#define GROESTL_ROWS 8
#endif

#include "lib/groestl_planes.cl"

#if GROESTL_QUAD
#include "lib/groestl_quad.cl"
#else
#include "lib/groestl_sliced.cl"
#endif

INLINE void groestl_add_iv(const groestl_t *g, groestl_row_t s[])
{
    uint row = GROESTL_IV_ROW % GROESTL_ROWS;
    bool here = groestl_first_row(g) + row == GROESTL_IV_ROW;
    groestl_add_byte(s[row], GROESTL_IV_BYTE, here ? GROESTL_COLUMN(GROESTL_IV_COLUMN) : 0);
}

// Hashes a block in place; the digest is columns 8 to 15. Both uses of P share their code.
INLINE void groestl_hash_block(const groestl_t *g, groestl_row_t s[])
{
    groestl_row_t h[GROESTL_ROWS];
    groestl_copy_rows(h, s, GROESTL_ROWS);
    groestl_permute(g, h, GROESTL_Q);
    groestl_add_iv(g, h);
    groestl_add_iv(g, s);
    NO_UNROLL
    for (int use = 0; use < 2; use++) {
        groestl_permute(g, s, GROESTL_P);
        UNROLL
        for (int row = 0; row < GROESTL_ROWS; row++)
            groestl_add_rows(h[row], h[row], s[row]);
        groestl_copy_rows(s, h, GROESTL_ROWS);
    }
}

// As groestl_header.cl describes it.
INLINE void groestl_hash_header(const groestl_t *g, uint digests[][16], const groestl_header_t *header,
                                uint nonce, int times)
{
    // A later pass replaces only some members' digests, and so reads them.
#if GROESTL_PASSES > 1
    CLEAR(digests[0]);
#endif
    NO_UNROLL
    for (uint pass = 0; pass < GROESTL_PASSES; pass++) {
        groestl_row_t s[GROESTL_ROWS];
        groestl_load_header(g, s, header, nonce, pass);
        NO_UNROLL
        for (int time = 1;; time++) {
            groestl_hash_block(g, s);
            if (time == times)
                break;
            groestl_digest_to_block(s, groestl_first_row(g));
        }
        groestl_store_digests(g, digests, s, pass);
    }
}

#if !GROESTL_QUAD

// Replaces each of two messages of 64 bytes by its digest. Words are little-endian.
INLINE void groestl512_pair(uint first[16], uint second[16])
{
    groestl_t g = 0;
    groestl_row_t s[8];
    UNROLL_ON_GPU
    for (int pair = 0; pair < 4; pair++)
        groestl_slice(&s[2 * pair], &first[pair / 2], &second[pair / 2], pair % 2);
    groestl_digest_to_block(s, 0);
    groestl_hash_block(&g, s);

    uint digests[2][16];
    groestl_store_digests(&g, digests, s, 0);
    UNROLL
    for (int i = 0; i < 16; i++) {
        first[i] = digests[0][i];
        second[i] = digests[1][i];
    }
}

#endif
