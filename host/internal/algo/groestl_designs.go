package algo

import (
	"slices"

	"adit/cl"
	"adit/host/internal/hash/groestl"
)

// The designs of Grøstl-512, which are the variants of myr-gr and groestl. docs/kernels-groestl.md
// compares them.
const (
	groestlTable  = "table"
	groestlPacked = "packed"
	groestlMixed  = "mixed"
	groestlSliced = "sliced"
	groestlQuad   = "quad"
)

const (
	groestlColumns    = 16
	groestlTableBytes = 32 << 10
	// quadBytesPerItem is the local memory in which a lane without shuffles offers two rows.
	quadBytesPerItem = 64
)

var (
	groestlVariants = []string{groestlTable, groestlPacked, groestlMixed, groestlSliced, groestlQuad}
	groestlKnobs    = []Knob{
		noncesPerItem,
		{Name: "packed_columns", Help: "columns that the variant mixed looks up in the S-box alone", Choices: []string{"4", "8", "12"}},
	}
)

// NVIDIA's compute capabilities at which the choice of design changes.
const (
	// From Volta on, multiplications run on a second pipe beside the logic.
	voltaCapability = 70
	// From Hopper on, the assembler takes local arrays past the 48 KiB that the driver reports. No
	// manual promises that the driver does too, so the variant mixed always has others behind it.
	hopperCapability = 90
)

func hasSecondPipe(d *cl.DeviceInfo) bool {
	return speaksPTX(d) && d.ComputeCapability >= voltaCapability
}

// isArc tells the Intel GPUs that have three-input logic and a large register mode. The matrix
// engines came with the same generation, and are what the driver lists.
func isArc(d *cl.DeviceInfo) bool {
	return speaksIntel(d) && d.Has("cl_intel_subgroup_matrix_multiply_accumulate")
}

// preferGroestl ranks by measurement on NVIDIA, and elsewhere by counts of instructions and lookups.
func preferGroestl(d *cl.DeviceInfo) []string {
	order := []string{groestlTable, groestlSliced, groestlPacked, groestlQuad, groestlMixed}
	switch {
	case speaksPTX(d) && d.ComputeCapability == hopperCapability:
		order = []string{groestlMixed, groestlPacked, groestlTable, groestlSliced, groestlQuad}
	case hasSecondPipe(d):
		order = []string{groestlPacked, groestlTable, groestlSliced, groestlQuad, groestlMixed}
	case isArc(d):
		order = []string{groestlSliced, groestlQuad, groestlTable, groestlPacked, groestlMixed}
	}
	return slices.DeleteFunc(order, func(variant string) bool { return !groestlFits(d, variant) })
}

func groestlFits(d *cl.DeviceInfo, variant string) bool {
	switch variant {
	case groestlMixed:
		return d.LocalBytes >= 2*groestlTableBytes || speaksPTX(d) && d.ComputeCapability >= hopperCapability
	case groestlTable, groestlPacked:
		return d.LocalBytes >= groestlTableBytes
	default:
		return true
	}
}

// planGroestl plans a kernel that includes lib/groestl_header.cl.
func planGroestl(file string) func(*Plan) error {
	return func(p *Plan) error {
		try(p, "variant", preferGroestl(p.device)...)
		if !groestlFits(p.device, p.variant) {
			p.refuse("variant", "this device has too little local memory, %d KiB; try %s", p.device.LocalBytes>>10, preferGroestl(p.device)[0])
		}
		if p.variant == groestlSliced || p.variant == groestlQuad {
			p.scan(p.groestlByPlanes(file))
		} else {
			p.scan(p.groestlByTables(file))
		}
		return nil
	}
}

func (p *Plan) groestlByTables(file string) scan {
	packed := 0
	switch p.variant {
	case groestlPacked:
		packed = groestlColumns
	case groestlMixed:
		packed = p.number("packed_columns", 12)
		try(p, "packed_columns", 4, 8, 12)
	}
	search := p.searchStage(file, 256, 16, defines{"GROESTL_PACKED": packed})
	p.takeLargeRegisters(search)
	return scan{
		prepare: func(header []byte) (words []uint32) {
			for _, permutation := range groestl.Fold(header) {
				for _, round := range permutation {
					words = append(words, groestlWords(&round, packed)...)
				}
			}
			return words
		},
		stages: []stage{search},
	}
}

// groestlWords lays a state out as kernels/lib/groestl_table.cl does.
func groestlWords(s *groestl.State, packed int) []uint32 {
	words := make([]uint32, 2*groestlColumns)
	for column := range groestlColumns {
		for row := range 8 {
			word, place := 2*column+row/4, row%4
			if column < packed {
				word, place = column/4*8+row, column%4
			}
			words[word] |= uint32(s.At(row, column)) << (8 * place)
		}
	}
	return words
}

func (p *Plan) groestlByPlanes(file string) scan {
	p.useArcGates()
	search := p.searchStage(file, 128, 2, defines{
		"GROESTL_QUAD":   p.variant == groestlQuad,
		"GROESTL_SLICED": p.variant == groestlSliced,
	})
	switch {
	case p.variant == groestlSliced:
		// A work-item hashes nonces in pairs.
		search.noncesPerGroup += search.noncesPerGroup % (2 * search.localSize)
		p.takeLargeRegisters(search)
	case search.localSize%4 != 0:
		p.refuse("search.local_size", "the variant quad needs a multiple of 4; try 128")
	case p.lanes == lanesLocal && uint64(search.localSize)*quadBytesPerItem > p.device.LocalBytes:
		p.refuse("search.local_size", "the variant quad has local memory for at most %d", p.device.LocalBytes/quadBytesPerItem)
	}
	return scan{prepare: groestlPlanes, stages: []stage{search}}
}

// groestlPlanes lays a header's block out as kernels/lib/groestl_planes.cl does, for both messages.
func groestlPlanes(header []byte) []uint32 {
	block := groestl.Block(header)
	planes := make([]uint32, 8*8)
	for i := range planes {
		for column := range groestlColumns {
			planes[i] |= 3 * uint32(block.At(i/8, column)>>(i%8)&1) << (2 * column)
		}
	}
	return planes
}

// takeLargeRegisters gives a stage twice the registers on Arc, for half the threads. Two whole
// states of Grøstl spill without that.
func (p *Plan) takeLargeRegisters(s stage) {
	if !isArc(p.device) || p.lanes == lanesLocal {
		return
	}
	p.Programs[s.program].Options += " -cl-intel-256-GRF-per-thread"
	// The driver then halves the largest work-group, unless a sub-group is 32 wide. Left to itself, it takes 16.
	if limit := p.device.MaxLocalSize / 2; s.localSize > limit && p.laneWidth < 32 {
		p.refuse(s.kernel+".local_size", "kernel %s takes the large registers, with which this device allows at most %d unless sub_group_size is 32", s.kernel, limit)
	}
}
