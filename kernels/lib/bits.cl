// Single instructions of one vendor or another, each with a twin in plain OpenCL C.
//
// A compiler cannot see into inline PTX, so it folds no constants through these functions.
// Where the operands may be constants, plain operators are the better choice.

#include "lib/base.cl"

// Any function of three words, bit by bit. Its table is two bare hex digits, whose bit 4a + 2b + c
// is the result for those input bits: the function applied to f0, cc and aa.
//
// NVIDIA and Arc have it as one instruction. Arc's compiler finds that only for functions of two
// operators, and asking for it by name takes the sub-group's width: the host then sets ISA_BFN.
#define HAS_GATE (ISA_PTX || ISA_BFN)

#ifndef ISA_BFN
#define ISA_BFN 0
#endif

#if ISA_PTX

#define GATE(table, a, b, c)                                                                        \
    ({                                                                                              \
        uint gate_result;                                                                           \
        __asm__("lop3.b32 %0, %1, %2, %3, 0x" #table ";" : "=r"(gate_result) : "r"(a), "r"(b), "r"(c)); \
        gate_result;                                                                                \
    })

#elif ISA_BFN

#define QUOTE(text) #text
#define BFN_OPERANDS(width) " (M1, " QUOTE(width) ") %0(0,0)<1> %3(0,0)<1;1,0> %2(0,0)<1;1,0> %1(0,0)<1;1,0>"
#define GATE(table, a, b, c)                                                                               \
    ({                                                                                                     \
        uint gate_result;                                                                                  \
        __asm__("bfn.x" #table BFN_OPERANDS(LANE_WIDTH) : "=rw"(gate_result) : "rw"(a), "rw"(b), "rw"(c)); \
        gate_result;                                                                                       \
    })

#else

#define GATE(table, a, b, c) gate_by_products(0x##table, a, b, c)

// Writes the function as an XOR of products of its inputs, of which a constant table leaves few.
INLINE uint gate_by_products(uint table, uint a, uint b, uint c)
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
    return GATE(96, a, b, c);
#else
    return a ^ b ^ c;
#endif
}

// Gives x, as a value that the compiler has not met. That stops it from rewriting an expression,
// or from keeping a result that is cheaper to work out again. NVIDIA's needs no such help.
INLINE uint disguise(uint x)
{
#if ISA_BFN
    x = GATE(f0, x, x, x);
#elif ISA_AMDGCN
    __asm__("" : "+v"(x));
#endif
    return x;
}

// a ^ (b & ~c)
INLINE uint xor_and_not(uint a, uint b, uint c)
{
#if HAS_GATE
    return GATE(b4, a, b, c);
#elif ISA_AMDGCN
    // An XOR and a select, which the compiler would undo into three instructions.
    return bitselect(disguise(a ^ b), a, c);
#else
    return a ^ (b & ~c);
#endif
}

// The bits of `set` where the mask has ones, and those of `clear` elsewhere.
INLINE uint select_bits(uint mask, uint set, uint clear)
{
#if HAS_GATE
    return GATE(ca, mask, set, clear);
#else
    return bitselect(clear, set, mask);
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

// These two rotate by n mod 32, where n is known only at run time.
INLINE uint rotate_right_by(uint x, uint n)
{
#if ISA_PTX || ISA_AMDGCN
    return funnel_right(x, x, n);
#else
    return rotate(x, -n);
#endif
}

INLINE uint rotate_left_by(uint x, uint n)
{
#if ISA_PTX
    uint result;
    __asm__("shf.l.wrap.b32 %0, %1, %1, %2;" : "=r"(result) : "r"(x), "r"(n));
    return result;
#else
    return rotate(x, n);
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

// Shifts right by n mod 4 bytes.
INLINE uint shift_bytes_right(uint x, uint n)
{
#if ISA_PTX
    uint result;
    __asm__("prmt.b32.f4e %0, %1, 0, %2;" : "=r"(result) : "r"(x), "r"(n));
    return result;
#else
    return x >> 8 * (n % 4);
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

// The sum of c and the four products of a byte of a and the same byte of b. The bytes of b are
// signed. NVIDIA runs this on its second pipe too.
INLINE uint dot_bytes(uint a, uint b, uint c)
{
#if ISA_PTX && PTX_ARCH >= 61
    uint result;
    __asm__("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    int4 products = convert_int4(as_uchar4(a)) * convert_int4(as_char4(b));
    return c + products.s0 + products.s1 + products.s2 + products.s3;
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
