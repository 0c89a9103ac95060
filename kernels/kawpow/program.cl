// The period's program as straight code. The host draws it, and defines STEPS and ROW_STEPS as lists of the
// three macros below. Their arguments are constants, so each becomes a few instructions.

#include "kawpow/lane.cl"

#define FROM_L1(to, selector, a) mix[to] = merge(selector, mix[to], look_up(l1, one, mix[a]));
#define FROM_OPERATION(to, selector, operation, a, b) mix[to] = merge(selector, mix[to], operate(operation, mix[a], mix[b]));
#define FROM_ROW(to, selector, word) mix[to] = merge(selector, mix[to], row.s##word);

// `l1` is the lane's copy, and `one` is 1, which the compiler does not know.
INLINE uint look_up(local const uint *l1, uint one, uint number)
{
#if ISA_PTX && PTX_ARCH >= 90 // whose loads cannot scale an index, so the second pipe does; see multiply_add
    uint value, address = multiply_add(number % L1_WORDS, 4 * L1_COPIES * one, (uint)(size_t)l1);
    __asm__ volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(address));
    return value;
#else
    return l1[number % L1_WORDS * L1_COPIES];
#endif
}

INLINE void run_steps(uint mix[REGISTERS], local const uint *l1, uint one)
{
    STEPS
}

// A round's last four steps take the lane's four words of its row.
INLINE void merge_row(uint mix[REGISTERS], uint4 row)
{
    ROW_STEPS
}
