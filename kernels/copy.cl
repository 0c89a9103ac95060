// A plain copy, whose speed is the floor for kernels that mostly move memory.

#include "lib/base.cl"

KERNEL(LOCAL_SIZE) copy(global const uint4 *restrict from, global uint4 *restrict to)
{
    to[get_global_id(0)] = from[get_global_id(0)];
}
