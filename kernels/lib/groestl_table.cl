// Grøstl-512 by lookups in local memory, one message to a work-item.
//
// A state is 32 words, eight for each four columns. The first GROESTL_PACKED columns (0, 4 .. 16)
// are packed, the others whole:
//
//   whole    word 2c + h is rows 4h to 4h + 3 of column c. A 64-bit lookup in `spread` does
//            SubBytes and MixBytes for a byte: little arithmetic, much local memory traffic.
//   packed   word 8g + r is row r of columns 4g to 4g + 3. A lookup in `sbox` does SubBytes alone,
//            and MixBytes works on four columns at once: more arithmetic, half the traffic.
//
// A round here ends by adding the next round's constants, so that Q's complement merges into its last XOR.

#include "lib/groestl_lookup.cl"

// The bytes that a round looks up: those of some columns, from one row down. It takes the others as
// giving 0, which serves a caller who has their share of the result already.
typedef struct {
    uint columns, first_row;
} groestl_live_t;

#define GROESTL_ALL_LIVE ((groestl_live_t){0xffff, 0})

INLINE uint groestl_word_of(uint row, uint column)
{
    return column < GROESTL_PACKED ? column / 4 * 8 + row : 2 * column + row / 4;
}

INLINE uint groestl_byte_of(uint row, uint column)
{
    return column < GROESTL_PACKED ? column % 4 : row % 4;
}

INLINE bool groestl_is_live(groestl_live_t live, uint row, uint column)
{
    return (live.columns >> column & 1) && row >= live.first_row;
}

// The four lookups for a row of packed columns, as one word.
INLINE uint groestl_packed_row(const groestl_t *g, const uint s[32], groestl_live_t live, uint row, uint first_column)
{
    uint part[4];
    UNROLL
    for (uint i = 0; i < 4; i++) {
        uint column = (first_column + i) % 16;
        local_address_t entry = groestl_entry(g->sbox, s[groestl_word_of(row, column)], groestl_byte_of(row, column));
        part[i] = groestl_is_live(live, row, column) ? load_top(entry, i == 2 ? 1 : i + 1) : 0;
    }
    // No load puts its byte third, so a multiplication does.
    return multiply_add(part[2], (ISA_PTX ? g->one : 1) << 16, part[0] | part[1] | part[3]);
}

// SubBytes, ShiftBytes and MixBytes for the four packed columns from `column` on.
INLINE void groestl_packed_columns(const groestl_t *g, uint out[8], const uint s[32], groestl_permutation_t perm,
                                   groestl_live_t live, bool complement, uint column)
{
    uint a[8], x[8], y[8], w[8];
    UNROLL
    for (int i = 0; i < 8; i++)
        a[i] = groestl_packed_row(g, s, live, i, column + groestl_shift(perm, i));
    groestl_sums(x, y, a);
    UNROLL
    for (int i = 0; i < 8; i++)
        w[i] = groestl_first_double_add(x[i], y[(i + 4) % 8], g->one);
    UNROLL
    for (int i = 0; i < 8; i++)
        out[i] = groestl_double_add(w[(i + 3) % 8], y[(i + 4) % 8], g->one, complement);
}

// SubBytes, ShiftBytes and MixBytes for one whole column. A byte in row r gives its entry rotated by
// r bytes. Four of those are a swap of the halves, and Horner's rule leaves three rotations in all.
INLINE void groestl_whole_column(const groestl_t *g, uint out[2], const uint s[32], groestl_permutation_t perm,
                                 groestl_live_t live, bool complement, uint column)
{
    uint2 entry[8];
    UNROLL
    for (uint row = 0; row < 8; row++) {
        uint from = (column + groestl_shift(perm, row)) % 16;
        local_address_t at = groestl_entry(g->spread, s[groestl_word_of(row, from)], groestl_byte_of(row, from));
        entry[row] = groestl_is_live(live, row, from) ? load_pair(at) : (uint2)0;
    }
    uint2 sum = entry[3] ^ entry[7].yx;
    UNROLL
    for (int row = 2; row >= 0; row--) {
        sum = groestl_rotate_column(sum);
        sum.x = groestl_sum(sum.x, entry[row].x, entry[row + 4].y, complement && row == 0);
        sum.y = groestl_sum(sum.y, entry[row].y, entry[row + 4].x, complement && row == 0);
    }
#if ISA_AMDGCN
    // Left alone, the compiler regroups a round's XORs to follow all its lookups, and runs out of registers.
    sum = (uint2)(disguise(sum.x), disguise(sum.y));
#endif
    out[0] = sum.x;
    out[1] = sum.y;
}

// A round without its constants; the result may be complemented.
INLINE void groestl_mix(const groestl_t *g, uint s[32], groestl_permutation_t perm, groestl_live_t live, bool complement)
{
    uint mixed[4][8];
    UNROLL_ON_GPU
    for (uint group = 0; group < GROESTL_PACKED / 4; group++)
        groestl_packed_columns(g, mixed[group], s, perm, live, complement, 4 * group);
    UNROLL_ON_GPU
    for (uint group = GROESTL_PACKED / 4; group < 4; group++) {
        UNROLL_ON_GPU
        for (uint i = 0; i < 4; i++)
            groestl_whole_column(g, &mixed[group][2 * i], s, perm, live, complement, 4 * group + i);
        groestl_end_of_lookups();
    }
    UNROLL
    for (int i = 0; i < 32; i++)
        s[i] = mixed[i / 8][i % 8];
}

INLINE void groestl_add_row_constants(uint s[32], groestl_permutation_t perm, uint round)
{
    uint row = groestl_constant_row(perm);
    UNROLL
    for (uint column = 0; column < GROESTL_PACKED; column += 4)
        s[groestl_word_of(row, column)] ^= (0x30201000u + column * 0x10101010u) ^ round * 0x01010101u;
    UNROLL
    for (uint column = GROESTL_PACKED; column < 16; column++)
        s[groestl_word_of(row, column)] ^= (16 * column ^ round) << 8 * (row % 4);
}

INLINE void groestl_add_constants(uint s[32], groestl_permutation_t perm, uint round)
{
    groestl_add_row_constants(s, perm, round);
    UNROLL
    for (int i = 0; i < 32; i++)
        s[i] = perm == GROESTL_Q ? ~s[i] : s[i];
}

INLINE void groestl_add_iv(uint s[32])
{
    uint row = GROESTL_IV_ROW, column = GROESTL_IV_COLUMN;
    s[groestl_word_of(row, column)] ^= GROESTL_IV_BYTE << 8 * groestl_byte_of(row, column);
}

// Rounds `from` to `to` - 1. The state has the constants of round `from`, and gets those of round `to`.
INLINE void groestl_rounds(const groestl_t *g, uint s[32], groestl_permutation_t perm, uint from, uint to)
{
    uint round = from;
    NO_UNROLL
    do {
        groestl_mix(g, s, perm, GROESTL_ALL_LIVE, perm == GROESTL_Q);
        groestl_add_row_constants(s, perm, ++round);
    } while (round != to);
}

// Transposes a matrix of 4 by 4 bytes, whose rows are `in_step` and `out_step` words apart.
INLINE void transpose_bytes(uint *out, int out_step, const uint *in, int in_step)
{
    UNROLL
    for (int side = 0; side < 2; side++) {
        uint upper = permute_bytes(in[in_step], in[0], side ? 0x7362 : 0x5140);
        uint lower = permute_bytes(in[3 * in_step], in[2 * in_step], side ? 0x7362 : 0x5140);
        out[2 * side * out_step] = permute_bytes(lower, upper, 0x5410);
        out[(2 * side + 1) * out_step] = permute_bytes(lower, upper, 0x7632);
    }
}

// Lays a block out as a state.
INLINE void groestl_load(uint s[32], const uint block[32])
{
    UNROLL
    for (int i = 0; i < 2 * GROESTL_PACKED; i += 4)
        transpose_bytes(&s[i], 1, &block[i / 8 * 8 + i / 4 % 2], 2);
    UNROLL
    for (int i = 2 * GROESTL_PACKED; i < 32; i++)
        s[i] = block[i];
}

// Readies both states of a message for round 0.
INLINE void groestl_begin(uint p[32], uint q[32], const uint *message, int words)
{
    uint block[32];
    groestl_pad(block, message, words);
    groestl_load(p, block);
    groestl_load(q, block);
    groestl_add_iv(p);
    groestl_add_constants(p, GROESTL_P, 0);
    groestl_add_constants(q, GROESTL_Q, 0);
}

// Takes both states from round `from` to the digest. Both uses of P share one loop, so that the
// code fits the instruction cache. The last round stands apart, since half of it is not needed.
INLINE void groestl_finish(const groestl_t *g, uint digest[16], uint p[32], uint q[32], uint from)
{
    groestl_rounds(g, q, GROESTL_Q, from, GROESTL_ROUNDS);
    uint *h = q; // Q's result is spent when h is made
    NO_UNROLL
    for (uint to = GROESTL_ROUNDS;; from = 0, to = GROESTL_ROUNDS - 1) {
        groestl_rounds(g, p, GROESTL_P, from, to);
        if (to != GROESTL_ROUNDS)
            break;
        // No round 14 comes: adding its constants again takes them out.
        groestl_add_constants(p, GROESTL_P, GROESTL_ROUNDS);
        groestl_add_constants(q, GROESTL_Q, GROESTL_ROUNDS);
        groestl_add_iv(p);
        UNROLL
        for (int i = 0; i < 32; i++)
            p[i] = h[i] = p[i] ^ q[i];
        groestl_add_constants(p, GROESTL_P, 0);
    }
    groestl_mix(g, p, GROESTL_P, GROESTL_ALL_LIVE, false);
    UNROLL
    for (int i = 0; i < 16; i++)
        digest[i] = p[16 + i] ^= h[16 + i];
    UNROLL
    for (int i = 0; i < 2 * GROESTL_PACKED - 16; i += 4)
        transpose_bytes(&digest[i / 8 * 8 + i / 4 % 2], 2, &p[16 + i], 1);
}

// The digest of a message of whole words, 29 at most. Words are little-endian, in and out.
INLINE void groestl512(const groestl_t *g, uint digest[16], const uint *message, int words)
{
    uint p[32], q[32];
    groestl_begin(p, q, message, words);
    groestl_finish(g, digest, p, q, 0);
}
