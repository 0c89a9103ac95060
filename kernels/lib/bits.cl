// Single instructions of one vendor or another, each with a twin in plain OpenCL C.
//
// A compiler cannot see into inline PTX, so it folds no constants through these functions.
// Where the operands may be constants, plain operators are the better choice.

#include "lib/base.cl"

// Any function of three words, bit by bit. Bit 4a + 2b + c of the table is the result for those
// input bits, so the function applied to 0xf0, 0xcc and 0xaa gives its table. That must be a literal.
#if ISA_PTX

#define LOGIC3(table, a, b, c)                                                                      \
    ({                                                                                              \
        uint logic3_result;                                                                         \
        __asm__("lop3.b32 %0, %1, %2, %3, " #table ";" : "=r"(logic3_result) : "r"(a), "r"(b), "r"(c)); \
        logic3_result;                                                                              \
    })

#else

#define LOGIC3(table, a, b, c) logic3_by_products(table, a, b, c)

// Writes the function as an XOR of products of its inputs, of which a constant table leaves few.
INLINE uint logic3_by_products(uint table, uint a, uint b, uint c)
{
    uint terms = table;
    terms ^= (terms & 0x55) << 1;
    terms ^= (terms & 0x33) << 2;
    terms ^= (terms & 0x0f) << 4;
    uint without_a = (terms & 1 ? ~0u : 0) ^ (terms & 2 ? c : 0) ^ (terms & 4 ? b : 0) ^ (terms & 8 ? b & c : 0);
    uint with_a = (terms & 16 ? ~0u : 0) ^ (terms & 32 ? c : 0) ^ (terms & 64 ? b : 0) ^ (terms & 128 ? b & c : 0);
    return without_a ^ (a & with_a);
}

#endif

INLINE uint xor3(uint a, uint b, uint c)
{
#if ISA_PTX
    return LOGIC3(0x96, a, b, c);
#else
    return a ^ b ^ c;
#endif
}

// The low word of high:low >> (n mod 32).
INLINE uint funnel_right(uint high, uint low, uint n)
{
#if ISA_PTX
    uint result;
    __asm__("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(n));
    return result;
#elif ISA_AMDGCN
    return __builtin_amdgcn_alignbit(high, low, n);
#else
    return n % 32 ? low >> n | high << (32 - n) : low;
#endif
}

// Rotates by a constant. Every compiler finds its own instruction for that, and folds constants.
INLINE uint rotate_right(uint x, uint n)
{
    return rotate(x, 32 - n);
}

// Rotates by n mod 32, where n is known only at run time.
INLINE uint rotate_right_by(uint x, uint n)
{
#if ISA_PTX || ISA_AMDGCN
    return funnel_right(x, x, n);
#else
    return rotate(x, -n);
#endif
}

// Byte i of the result is the byte of high:low that hex digit i of the selector names, from 0 to 7.
INLINE uint permute_bytes(uint high, uint low, uint selector)
{
#if ISA_PTX
    uint result;
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
#elif ISA_AMDGCN
    uint spread = (selector & 7) | (selector & 0x70) << 4 | (selector & 0x700) << 8 | (selector & 0x7000) << 12;
    return __builtin_amdgcn_perm(high, low, spread);
#else
    uint result = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        uint from = selector >> 4 * i & 7;
        result |= ((from < 4 ? low : high) >> 8 * (from % 4) & 0xff) << 8 * i;
    }
    return result;
#endif
}

// a * b + c. NVIDIA runs it on a second pipe, beside the one for logic, shifts and plain additions,
// unless b is a constant that lets the compiler turn it into one of those.
INLINE uint multiply_add(uint a, uint b, uint c)
{
#if ISA_PTX
    uint result;
    __asm__("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    return a * b + c;
#endif
}

// An adder says where additions run. Hashes keep the first pipe full of logic and shifts, so on
// NVIDIA an addition is free as a multiply-add by a 1 that the compiler does not know.
typedef struct {
    bool second_pipe;
    uint one;
} adder_t;

INLINE adder_t plain_adder(void)
{
    return (adder_t){false, 1};
}

// `one` must come from a kernel argument. Other vendors have one pipe, and get the plain adder.
INLINE adder_t second_pipe_adder(uint one)
{
    return (adder_t){ISA_PTX, one};
}

INLINE uint add(adder_t adder, uint x, uint y)
{
    return adder.second_pipe ? multiply_add(x, adder.one, y) : x + y;
}
