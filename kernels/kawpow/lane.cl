// What a lane does with its registers: it fills them, merges values into them, and folds them.

#include "kawpow/item.cl"
#include "lib/bits.cl"

#define HASH_LANES 16
#define REGISTERS 32
#define ROUNDS 64

INLINE uint merge(uint selector, uint old, uint value)
{
    uint turn = (selector >> 16) % 31 + 1;
    switch (selector % 4) {
    case 0: return 33 * old + value;
    case 1: return 33 * (old ^ value);
    case 2: return rotate(old, turn) ^ value;
    default: return rotate_right(old, turn) ^ value;
    }
}

INLINE uint leading_zeros_of_both(uint a, uint b)
{
#if ISA_PTX // which finds the highest bit, or -1, and would subtract each from 31 by itself
    return 62 - top_set_bit(a) - top_set_bit(b);
#else
    return clz(a) + clz(b);
#endif
}

INLINE uint operate(uint operation, uint a, uint b)
{
    switch (operation) {
    case 0: return a + b;
    case 1: return a * b;
    case 2: return mul_hi(a, b);
    case 3: return min(a, b);
    case 4: return rotate_left_by(a, b);
    case 5: return rotate_right_by(a, b);
    case 6: return a & b;
    case 7: return a | b;
    case 8: return a ^ b;
    case 9: return leading_zeros_of_both(a, b);
    default: return popcount(a) + popcount(b);
    }
}

INLINE uint fnv1a(uint hash, uint x)
{
    return (hash ^ x) * FNV_PRIME;
}

// Gives x, once `first` is worked out. Otherwise Intel's and AMD's compilers run each of several generators to
// its end before they combine any draws, and need four times the registers.
INLINE uint after(uint first, uint x)
{
#if ISA_BFN
    x = GATE(f0, x, first, first);
#elif ISA_AMDGCN
    __asm__("" : "+v"(x) : "v"(first));
#endif
    return x;
}

// KISS99 combines a shift register, a congruence, and these two multiply-with-carry generators, which are
// the same in all lanes of a hash.
typedef struct {
    uint z, w;
} mwc_t;

INLINE void seed_mwc(mwc_t *mwc, uint seed0, uint seed1)
{
    mwc->z = fnv1a(FNV_BASIS, seed0);
    mwc->w = fnv1a(mwc->z, seed1);
}

INLINE uint draw_mwc(mwc_t *mwc)
{
    mwc->z = 36969 * (mwc->z & 0xffff) + (mwc->z >> 16);
    mwc->w = 18000 * (mwc->w & 0xffff) + (mwc->w >> 16);
    return (mwc->z << 16) + mwc->w;
}

// With `mwc_is_drawn`, the registers come holding the draws of those two generators.
INLINE void fill_registers(uint mix[REGISTERS], uint seed0, uint seed1, uint lane, bool mwc_is_drawn)
{
    mwc_t mwc;
    seed_mwc(&mwc, seed0, seed1);
    uint shifter = fnv1a(mwc.w, lane), congruent = fnv1a(shifter, lane);
    UNROLL
    for (uint i = 0; i < REGISTERS; i++) {
        shifter ^= shifter << 17;
        shifter ^= shifter >> 13;
        shifter ^= shifter << 5;
        congruent = 69069 * congruent + 1234567;
        mix[i] = ((mwc_is_drawn ? mix[i] : draw_mwc(&mwc)) ^ congruent) + shifter;
        shifter = after(mix[i], shifter), congruent = after(mix[i], congruent);
    }
}

INLINE uint fold_registers(const uint mix[REGISTERS])
{
    uint hash = FNV_BASIS;
    UNROLL
    for (uint i = 0; i < REGISTERS; i++)
        hash = fnv1a(hash, mix[i]);
    return hash;
}

// Word n of the mix, from the folded registers of lanes n and n + 8.
INLINE uint mix_word(uint low_lane, uint high_lane)
{
    return fnv1a(fnv1a(FNV_BASIS, low_lane), high_lane);
}
