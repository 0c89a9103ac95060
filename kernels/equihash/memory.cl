// Where things are. A solver's arrays lie in up to four arenas, and arrays that are never needed at
// the same time share their space. A place is an array's address: its arena in the top two bits,
// and below them its offset in units of 32 words.

#include "lib/lanes.cl"

#if SEVERAL_ARENAS
#define ARENAS global uint *arena0, global uint *arena1, global uint *arena2, global uint *arena3
#define MEMORY {arena0, arena1, arena2, arena3}
#else
#define ARENAS global uint *arena
#define MEMORY {arena, arena, arena, arena}
#endif

typedef struct {
    global uint *arena0, *arena1, *arena2, *arena3;
} memory_t;

typedef uint place_t;

INLINE global uint *array_at(memory_t memory, place_t place)
{
    uint number = SEVERAL_ARENAS ? place >> 30 : 0;
    global uint *low = number & 1 ? memory.arena1 : memory.arena0;
    global uint *high = number & 1 ? memory.arena3 : memory.arena2;
    return (number & 2 ? high : low) + (size_t)(place & 0x3fffffff) * 32;
}

// NVIDIA's compiler likes to put work off to its last use. It then holds both halves of an XOR over
// a barrier, or adds an array's offset again at each access. These make it work a value out now.
INLINE uint settled(uint value)
{
#if ISA_PTX
    __asm__ volatile("" : "+r"(value));
#endif
    return value;
}

INLINE global uint *settled_pointer(global uint *pointer)
{
#if ISA_PTX
    __asm__("" : "+l"(pointer));
#endif
    return pointer;
}

// Buckets of equal capacity, end to end. A counter goes on past its bucket's capacity; the records do not.
// Runs reserve room in neighbouring buckets at once, so their counters lie together, and a sub-group's
// atomics travel as one request. Other counters lie apart, or their atomics would wait for each other.
typedef struct {
    place_t records;
    place_t sides; // a byte or word beside each record, if the layer is split by position
    place_t counters;
} buckets_t;

// What a step reads and writes.
typedef struct {
    buckets_t coarse;   // the layer that it reads, as it was written
    buckets_t fine;     // the same layer in its buckets; a split writes these
    buckets_t next;     // the layer that a round writes, or the last round's candidates
    buckets_t hashed;   // layer 0 of the next nonce
    place_t pairs;      // a round's table of pairs
    place_t references; // where a round copies the references that it reads, if it does
} places_t;

// A launch's share of the hashing: the numbers first to end-1, by density/2^32 of its work-groups.
typedef struct {
    uint first, end, density;
} hashing_t;

// The work-item's number in its work-group. Neighbours in a sub-group have neighbouring numbers.
INLINE uint me(void)
{
    return lane_ordered_id();
}

// A work-group deals a list out in turns: at each, every work-item takes one entry.
#define TURNS(entries) DIV_UP(entries, LOCAL_SIZE)

INLINE uint entry_at(uint turn)
{
    return turn * LOCAL_SIZE + me();
}

// Says whether a list of `count` reaches this work-item at a turn. The list is known to have at
// least `sure` entries, a constant, so that most turns need no test.
INLINE bool reaches(uint turn, uint count, uint sure)
{
    return (turn + 1) * LOCAL_SIZE <= sure || entry_at(turn) < count;
}
