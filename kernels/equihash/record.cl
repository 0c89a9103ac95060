// A record is a few words, read as one little-endian number:
//
//   | reference | (spare) | digits still to match ... the string's last kept bit |
//     top of the last word                                       bottom of word 0
//
// String bits never move. Digits are used up from the top, and the reference takes their place.
//
// Every count of words or bits that these functions take is a constant once they are inlined.

#include "lib/base.cl"

#define NO_BIN 0xffffffffu

typedef struct {
    uint word[MAX_WORDS + 3]; // with room for a whole piece from any word on
    uint side; // for the side array, if there is one
    uint bin;  // which bucket it is bound for, or NO_BIN if there is no record
} record_t;

// A loop is bounded by a parameter of the program, so that it unrolls even before it is inlined.
#define FOR_WORDS(w, count) UNROLL for (uint w = 0; w < MAX_WORDS; w++) if (w < (count))

INLINE uint words_for(uint bits)
{
    return DIV_UP(bits, 32);
}

INLINE uint low_bits(uint x, uint count)
{
    return count < 32 ? x & ((1u << count) - 1) : x;
}

INLINE uint top_bits(uint x, uint count)
{
    return x >> (32 - count);
}

INLINE uint with_top_bits(uint x, uint count, uint top)
{
    return low_bits(x, 32 - count) | top << (32 - count);
}

// Up to 32 bits of a little-endian number, from bit `at`.
INLINE uint bit_field(const uint *word, uint at, uint count)
{
    uint bits = word[at / 32] >> at % 32;
    if (at % 32 + count > 32)
        bits |= word[at / 32 + 1] << (32 - at % 32);
    return low_bits(bits, count);
}

// The widest vector that keeps its alignment in an array of records of this many words.
INLINE uint piece_words(uint words)
{
    return words % 4 == 0 ? 4 : words % 2 == 0 ? 2 : 1;
}

// One access to a piece of 1, 2 or 4 words. OpenCL C 1.2 has no pointer for both kinds of memory.
INLINE uint4 load_global_piece(global const uint *from, uint width)
{
    return width == 4 ? *(global const uint4 *)from : width == 2 ? (*(global const uint2 *)from).xyxy : (uint4)(*from);
}

INLINE uint4 load_local_piece(local const uint *from, uint width)
{
    return width == 4 ? *(local const uint4 *)from : width == 2 ? (*(local const uint2 *)from).xyxy : (uint4)(*from);
}

INLINE void store_global_piece(global uint *to, uint width, uint4 piece)
{
    if (width == 4)
        *(global uint4 *)to = piece;
    else if (width == 2)
        *(global uint2 *)to = piece.xy;
    else
        *to = piece.x;
}

INLINE void store_local_piece(local uint *to, uint width, uint4 piece)
{
    if (width == 4)
        *(local uint4 *)to = piece;
    else if (width == 2)
        *(local uint2 *)to = piece.xy;
    else
        *to = piece.x;
}

// The piece of a record that starts at word w.
INLINE uint4 get_piece(const record_t *record, uint w)
{
    const uint *word = record->word + w;
    return (uint4)(word[0], word[1], word[2], word[3]);
}

// Pieces are set in rising order, since each overwrites four words.
INLINE void set_piece(record_t *record, uint w, uint4 piece)
{
    uint *word = record->word + w;
    word[0] = piece.x, word[1] = piece.y, word[2] = piece.z, word[3] = piece.w;
}

#define FOR_PIECES(w, words, width) FOR_WORDS(w, words) if ((w & ((width) - 1)) == 0)

// Loads the first `words` of a record, from an array whose records are `stride` words apart.
INLINE record_t load_record(global const uint *from, uint stride, uint words)
{
    record_t record;
    FOR_PIECES(w, words, piece_words(stride))
        set_piece(&record, w, load_global_piece(from + w, piece_words(stride)));
    return record;
}
