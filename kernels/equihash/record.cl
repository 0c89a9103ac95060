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

// A record that is left undefined on some path holds its registers from the start of the kernel.
INLINE record_t no_record(void)
{
    return (record_t){{0}, 0, NO_BIN};
}

// A loop is bounded by a parameter of the program, so that it unrolls even before it is inlined.
#define FOR_WORDS(w, count) UNROLL for (uint w = 0; w < MAX_WORDS; w++) if (w < (count))

INLINE uint words_for(uint bits)
{
    return DIV_UP(bits, 32);
}

// This is sub_sat, which NVIDIA's library works out in 64 bits.
INLINE uint room_left(uint capacity, uint used)
{
    return capacity - min(capacity, used);
}

INLINE uint low_bits(uint x, uint count)
{
    return count < 32 ? x & ((1u << count) - 1) : x;
}

INLINE uint top_bits(uint x, uint count)
{
    return x >> (32 - count);
}

// x, but for its top bits, which are those of `top`.
INLINE uint with_top_of(uint x, uint count, uint top)
{
    uint below = low_bits(~0u, 32 - count);
    return (x & below) | (top & ~below);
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

// One access to an array of pieces of 1, 2 or 4 words. OpenCL C 1.2 has no pointer for both kinds of memory.
INLINE uint4 load_global_piece(global const uint *array, uint width, uint at)
{
    if (width == 4)
        return ((global const uint4 *)array)[at];
    return width == 2 ? ((global const uint2 *)array)[at].xyxy : (uint4)(array[at]);
}

INLINE uint4 load_local_piece(local const uint *array, uint width, uint at)
{
    if (width == 4)
        return ((local const uint4 *)array)[at];
    return width == 2 ? ((local const uint2 *)array)[at].xyxy : (uint4)(array[at]);
}

INLINE void store_global_piece(global uint *array, uint width, uint at, uint4 piece)
{
    if (width == 4)
        ((global uint4 *)array)[at] = piece;
    else if (width == 2)
        ((global uint2 *)array)[at] = piece.xy;
    else
        array[at] = piece.x;
}

INLINE void store_local_piece(local uint *array, uint width, uint at, uint4 piece)
{
    if (width == 4)
        ((local uint4 *)array)[at] = piece;
    else if (width == 2)
        ((local uint2 *)array)[at] = piece.xy;
    else
        array[at] = piece.x;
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
INLINE record_t load_record(global const uint *array, uint stride, uint at, uint words)
{
    record_t record;
    uint width = piece_words(stride);
    FOR_PIECES(w, words, width)
        set_piece(&record, w, load_global_piece(array + w, width, at * (stride / width)));
    return record;
}
