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

// Draws from KISS99: two multiply-with-carry generators, a shift register and a congruence.
INLINE void fill_registers(uint mix[REGISTERS], uint seed0, uint seed1, uint lane)
{
    uint z = fnv1a(FNV_BASIS, seed0), w = fnv1a(z, seed1), shifter = fnv1a(w, lane), congruent = fnv1a(shifter, lane);
    UNROLL
    for (uint i = 0; i < REGISTERS; i++) {
        z = 36969 * (z & 0xffff) + (z >> 16);
        w = 18000 * (w & 0xffff) + (w >> 16);
        shifter ^= shifter << 17;
        shifter ^= shifter >> 13;
        shifter ^= shifter << 5;
        congruent = 69069 * congruent + 1234567;
        mix[i] = (((z << 16) + w) ^ congruent) + shifter;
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
