// Bit-sliced Grøstl-512: logic in place of lookups, on two messages at once.
//
// A plane is a word that holds one bit of every byte of a row: column c of message n is its bit
// 2c + n. A row is eight planes, so SubBytes is a circuit and ShiftBytes is a rotation of each plane.
// A lane holds GROESTL_ROWS rows: all 8 (groestl_sliced.cl) or 2 (groestl_quad.cl).

#include "lib/groestl.cl"

// From OpenCL C 2.0 on a plain pointer is generic and an array parameter private, so a function that
// passes rows on takes them as an array.
typedef uint groestl_row_t[8];

// The plane that is set in these columns, for both messages.
#define GROESTL_COLUMN(c) (3u << 2 * (c))

INLINE void groestl_copy_rows(groestl_row_t *to, const groestl_row_t *from, int rows)
{
    UNROLL
    for (int i = 0; i < 8 * rows; i++)
        to[i / 8][i % 8] = from[i / 8][i % 8];
}

// Adds a byte to some columns of a row.
INLINE void groestl_add_byte(groestl_row_t row, uint byte, uint columns)
{
    UNROLL
    for (int bit = 0; bit < 8; bit++)
        row[bit] ^= columns & -(byte >> bit & 1);
}

// Adds a byte to the nonce's column of each message.
INLINE void groestl_add_nonce_bytes(groestl_row_t row, uint first, uint second)
{
    groestl_add_byte(row, first, 1u << 2 * GROESTL_NONCE_COLUMN);
    groestl_add_byte(row, second, 2u << 2 * GROESTL_NONCE_COLUMN);
}

// Adds 16 * column + round to a row, where `mask` is all ones.
INLINE void groestl_add_round_constant(groestl_row_t row, uint round, uint mask)
{
    const uint column_bits[4] = {0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000};
    UNROLL
    for (int bit = 0; bit < 4; bit++) {
        row[bit] ^= mask & -(round >> bit & 1);
        row[4 + bit] ^= mask & column_bits[bit];
    }
}

INLINE void groestl_complement(groestl_row_t rows[])
{
    UNROLL
    for (int i = 0; i < 8 * GROESTL_ROWS; i++)
        rows[i / 8][i % 8] = ~rows[i / 8][i % 8];
}

INLINE void groestl_add_rows(groestl_row_t sum, const groestl_row_t a, const groestl_row_t b)
{
    UNROLL
    for (int bit = 0; bit < 8; bit++)
        sum[bit] = a[bit] ^ b[bit];
}

// One plane of 2 x + y, or of its complement, which is how Q's comes free of charge. Doubling in the
// field of AES moves each plane up, and adds the top one to those of 0x1b.
INLINE uint groestl_double_add(const groestl_row_t x, const groestl_row_t y, int bit, bool complement)
{
    uint below = x[(bit + 7) % 8];
    if (0x1a >> bit & 1)
        return complement ? GATE(69, below, x[7], y[bit]) : GATE(96, below, x[7], y[bit]);
    return complement ? GATE(c3, below, y[bit], y[bit]) : below ^ y[bit];
}

// Turns a digest into the block that holds it as a message.
INLINE void groestl_digest_to_block(groestl_row_t rows[], uint first_row)
{
    UNROLL
    for (int i = 0; i < 8 * GROESTL_ROWS; i++)
        rows[i / 8][i % 8] >>= 16;
    groestl_add_byte(rows[0], 0x80, first_row == 0 ? GROESTL_COLUMN(8) : 0);
    groestl_add_byte(rows[GROESTL_ROWS - 1], 1, first_row + GROESTL_ROWS == 8 ? GROESTL_COLUMN(15) : 0);
}

// Transposes four matrices of 8 by 8 bits, one in each byte of the words.
INLINE void transpose_bits(uint m[8])
{
    UNROLL
    for (int step = 1; step < 8; step *= 2) {
        uint low = 0xffffffffu / ((1 << step) + 1);
        UNROLL
        for (int i = 0; i < 8; i++) {
            if (!(i & step)) {
                uint x = m[i], y = m[i + step];
                m[i] = bitselect(y << step, x, low);
                m[i + step] = bitselect(y, x >> step, low);
            }
        }
    }
}

// Fills columns 8 to 15 of two rows, from the low or high half of every other word of two messages.
INLINE void groestl_slice(groestl_row_t rows[2], const uint *first, const uint *second, int high)
{
    uint m[8];
    UNROLL
    for (int i = 0; i < 8; i++) {
        const uint *words = i % 2 ? second : first;
        m[i] = permute_bytes(words[i / 2 * 2 + 8], words[i / 2 * 2], high ? 0x7632 : 0x5410);
    }
    transpose_bits(m);
    UNROLL
    for (int i = 0; i < 16; i++)
        rows[i / 8][i % 8] = permute_bytes(0, m[i % 8], i < 8 ? 0x2044 : 0x3144);
}

// Gives columns 8 to 15 of two rows as bytes: a word for each column, with the first message's two
// bytes in its low half and the second's in its high half.
INLINE void groestl_unslice(uint columns[8], const groestl_row_t rows[2])
{
    uint m[8];
    UNROLL
    for (int bit = 0; bit < 8; bit++)
        m[bit] = permute_bytes(rows[1][bit], rows[0][bit], 0x7362);
    transpose_bits(m);
    UNROLL
    for (int c = 0; c < 8; c++)
        columns[c] = permute_bytes(m[c % 4 * 2 + 1], m[c % 4 * 2], c < 4 ? 0x5410 : 0x7632);
}

// One message's word of the digest, from what groestl_unslice gave for two pairs of rows.
INLINE uint groestl_digest_word(uint upper_rows, uint lower_rows, uint message)
{
    return permute_bytes(lower_rows >> 16 * message, upper_rows >> 16 * message, 0x5410);
}

// What the host prepares: the header's block as planes, with a nonce of 0.
typedef struct {
    groestl_row_t rows[8];
} groestl_header_t;
