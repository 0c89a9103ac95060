package progpow

import "math/bits"

const (
	lookups    = 11
	operations = 18
	// StepCount is the length of every Program.
	StepCount = lookups + operations + RowWords/laneCount
)

// A Source is where a step gets its value.
type Source int

// The sources.
const (
	FromL1        Source = iota // the word of L1 that register A names
	FromOperation               // an operation on registers A and B
	FromRow                     // word A of the lane's four in the round's row
)

// A Step merges one value into a register.
type Step struct {
	Source          Source
	Operation, A, B uint32
	Destination     uint32
	// Selector chooses how to merge.
	Selector uint32
}

// A Program is what each lane runs in each round.
type Program []Step

// NewProgram draws a period's program.
func NewProgram(period uint64) (program Program) {
	random := newKISS99(uint32(period), uint32(period>>32), uint32(period), uint32(period>>32))
	var destinations, sources [registerCount]uint32
	for i := range uint32(registerCount) {
		destinations[i], sources[i] = i, i
	}
	for i := uint32(registerCount - 1); i > 0; i-- {
		for _, list := range []*[registerCount]uint32{&destinations, &sources} {
			other := random.draw() % (i + 1)
			list[i], list[other] = list[other], list[i]
		}
	}

	used := 0
	add := func(step Step) {
		// The row's first word goes to register 0, which names the next row.
		if step.Source != FromRow || step.A > 0 {
			step.Destination = destinations[used]
			used++
		}
		step.Selector = random.draw()
		program = append(program, step)
	}
	for i := range operations {
		if i < lookups {
			add(Step{Source: FromL1, A: sources[i]})
		}
		both := random.draw() % (registerCount * (registerCount - 1))
		a, b := both%registerCount, both/registerCount
		if b >= a {
			b++
		}
		add(Step{Source: FromOperation, Operation: random.draw() % 11, A: a, B: b})
	}
	for word := range uint32(RowWords / laneCount) {
		add(Step{Source: FromRow, A: word})
	}
	return program
}

func (p Program) run(registers *[registerCount]uint32, l1 *[L1Words]uint32, row []uint32) {
	for _, step := range p {
		var value uint32
		switch step.Source {
		case FromL1:
			value = l1[registers[step.A]%L1Words]
		case FromOperation:
			value = operate(step.Operation, registers[step.A], registers[step.B])
		case FromRow:
			value = row[step.A]
		}
		registers[step.Destination] = merge(step.Selector, registers[step.Destination], value)
	}
}

func operate(operation, a, b uint32) uint32 {
	high, low := bits.Mul32(a, b)
	return [...]uint32{
		a + b, low, high, min(a, b), bits.RotateLeft32(a, int(b%32)), bits.RotateLeft32(a, -int(b%32)), a & b, a | b, a ^ b,
		uint32(bits.LeadingZeros32(a) + bits.LeadingZeros32(b)), uint32(bits.OnesCount32(a) + bits.OnesCount32(b)),
	}[operation]
}

func merge(selector, register, value uint32) uint32 {
	turn := int(selector>>16%31 + 1)
	return [...]uint32{
		33*register + value, 33 * (register ^ value), bits.RotateLeft32(register, turn) ^ value, bits.RotateLeft32(register, -turn) ^ value,
	}[selector%4]
}

// kiss99 is Marsaglia's generator: two multiply-with-carry generators, a shift register and a congruence.
type kiss99 struct{ z, w, shifter, congruent uint32 }

func newKISS99(a, b, c, d uint32) kiss99 {
	return kiss99{fold(a), fold(a, b), fold(a, b, c), fold(a, b, c, d)}
}

func (k *kiss99) draw() uint32 {
	k.z = 36969*(k.z&0xffff) + k.z>>16
	k.w = 18000*(k.w&0xffff) + k.w>>16
	k.shifter ^= k.shifter << 17
	k.shifter ^= k.shifter >> 13
	k.shifter ^= k.shifter << 5
	k.congruent = 69069*k.congruent + 1234567
	return ((k.z<<16 + k.w) ^ k.congruent) + k.shifter
}
