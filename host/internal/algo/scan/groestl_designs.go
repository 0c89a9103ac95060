package scan

import (
	"adit/cl"
	"adit/host/internal/hash/groestl"
	"adit/host/internal/search"
)

// The designs of Grøstl-512, which are the variants of myr-gr and groestl.
// docs/developers/kernels-groestl.md compares them.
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
	groestlKnobs    = []search.Knob{
		noncesPerItem,
		{Name: "packed_columns", Help: "columns that the variant mixed looks up in the S-box alone", Choices: []string{"4", "8", "12"}},
	}
)

// From Hopper on, NVIDIA's assembler takes local arrays past the 48 KiB that the driver reports. No manual
// promises that the driver does too, so the variant mixed always has others behind it.
const hopperCapability = 90

func groestlFits(d *cl.DeviceInfo, variant string) bool {
	switch variant {
	case groestlMixed:
		return d.LocalBytes >= 2*groestlTableBytes || search.SpeaksPTX(d) && d.ComputeCapability >= hopperCapability
	case groestlTable, groestlPacked:
		return d.LocalBytes >= groestlTableBytes
	default:
		return true
	}
}

// planGroestl plans a kernel that includes lib/groestl_header.cl.
func planGroestl(file string) func(planner) pipeline {
	return func(p planner) pipeline {
		preferred := p.Algorithm.PreferredVariants(p.Card)
		search.Try(p.Plan, "variant", preferred...)
		if !groestlFits(p.Card, p.Variant) {
			p.Refuse("variant", "this device has too little local memory, %d KiB; try %s", p.Card.LocalBytes>>10, preferred[0])
		}
		if p.Variant == groestlSliced || p.Variant == groestlQuad {
			return p.groestlByPlanes(file)
		}
		return p.groestlByTables(file)
	}
}

func (p planner) groestlByTables(file string) pipeline {
	packed := 0
	switch p.Variant {
	case groestlPacked:
		packed = groestlColumns
	case groestlMixed:
		packed = p.Number("packed_columns", 12)
		search.Try(p.Plan, "packed_columns", 4, 8, 12)
	}
	only := p.searchStage(file, 256, 16, search.Defines{"GROESTL_PACKED": packed})
	p.takeLargeRegisters(only)
	return pipeline{
		prepare: func(header []byte) (words []uint32) {
			for _, permutation := range groestl.Fold(header) {
				for _, round := range permutation {
					words = append(words, groestlWords(&round, packed)...)
				}
			}
			return words
		},
		stages: []stage{only},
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

func (p planner) groestlByPlanes(file string) pipeline {
	p.useArcGates()
	only := p.searchStage(file, 128, 2, search.Defines{
		"GROESTL_QUAD":   p.Variant == groestlQuad,
		"GROESTL_SLICED": p.Variant == groestlSliced,
	})
	switch {
	case p.Variant == groestlSliced:
		// A work-item hashes nonces in pairs.
		only.noncesPerGroup += only.noncesPerGroup % (2 * only.localSize)
		p.takeLargeRegisters(only)
	case only.localSize%4 != 0:
		p.Refuse("search.local_size", "the variant quad needs a multiple of 4; try 128")
	case p.Lanes == search.LanesLocal && uint64(only.localSize)*quadBytesPerItem > p.Card.LocalBytes:
		p.Refuse("search.local_size", "the variant quad has local memory for at most %d", p.Card.LocalBytes/quadBytesPerItem)
	}
	return pipeline{prepare: groestlPlanes, stages: []stage{only}}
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
