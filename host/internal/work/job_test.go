package work

import (
	"bytes"
	"encoding/hex"
	"math/big"
	"slices"
	"strings"
	"testing"
)

func TestZcashPositionsFillTheFreeBytes(t *testing.T) {
	for _, c := range []struct {
		free     int
		position uint64
		space    uint64
		nonce    string
	}{
		{0, 0, 1, strings.Repeat("00", 32)},
		{1, 0xff, 256, strings.Repeat("00", 31) + "ff"},
		{3, 0x010203, 1 << 24, strings.Repeat("00", 29) + "030201"},
		{24, 1<<61 | 1, 1 << 62, strings.Repeat("00", 8) + "0100000000000020" + strings.Repeat("00", 16)},
	} {
		job := &Job{Header: make([]byte, ZcashHeaderSize), FreeBytes: c.free}
		header := job.HeaderAt(&Protocol{Dialect: Zcash}, c.position)
		if got := hex.EncodeToString(header[ZcashNonceOffset:]); got != c.nonce || job.Space() != c.space {
			t.Errorf("%d free bytes: nonce %s in a space of %d", c.free, got, job.Space())
		}
		if !bytes.Equal(job.Header, make([]byte, ZcashHeaderSize)) {
			t.Error("the job was changed")
		}
	}
}

func TestBitcoinPositionsRollTheExtranonce(t *testing.T) {
	p := &Protocol{CoinbaseHash: SHA256, BranchHash: SHA256d}
	for size, extranonce := range map[int]string{1: "07", 4: "00000007", 8: "0000000000000007"} {
		job := &Job{Header: make([]byte, BitcoinHeaderSize), Coinbase: &Coinbase{Before: []byte{1}, ExtranonceSize: size, After: []byte{2}, Branch: []Hash{{9}}}}
		coinbase, _ := hex.DecodeString("01" + extranonce + "02")
		leaf, sibling := SHA256(coinbase), Hash{9}
		root := SHA256d(slices.Concat(leaf[:], sibling[:]))
		want := slices.Concat(make([]byte, RootOffset), root[:], make([]byte, 8), []byte{0xfe, 0xff, 0xff, 0xff})
		if got := job.HeaderAt(p, 8<<32-2); !bytes.Equal(got, want) {
			t.Errorf("size %d: got %x, want %x", size, got, want)
		}
	}
	for size, want := range map[int]uint64{0: 1 << 32, 1: 1 << 40, 8: 1 << 62} {
		if got := (&Job{Coinbase: &Coinbase{ExtranonceSize: size}}).Space(); got != want {
			t.Errorf("size %d: a space of %d", size, got)
		}
	}
}

func TestTargetsCompareOnEveryByte(t *testing.T) {
	target := Target(bytes.Repeat([]byte{0x80}, 32))
	if !target.MetBy(Hash(target)) {
		t.Error("a hash equal to the target loses")
	}
	for i := range target {
		// Whatever the lower bytes hold, the highest that differs decides.
		above, below := Hash(target), Hash(target)
		above[i], below[i] = 0x81, 0x7f
		for j := range i {
			above[j], below[j] = 0, 0xff
		}
		if target.MetBy(above) || !target.MetBy(below) || target.NearlyMetBy(above) != (i < 28) {
			t.Errorf("byte %d is misjudged", i)
		}
	}
}

func TestTargetsFromNumbers(t *testing.T) {
	one := new(big.Int).Lsh(big.NewInt(0xffff), 208)
	for got, want := range map[Target]*big.Int{
		TargetFromDifficulty(1, 1):       one,
		TargetFromDifficulty(0.5, 256):   new(big.Int).Lsh(one, 9),
		TargetFromDifficulty(3, 1):       new(big.Int).Quo(one, big.NewInt(3)),
		TargetFromDifficulty(1e-12, 256): EasiestTarget().Int(),
		TargetFromWork(1 << 20):          new(big.Int).Lsh(big.NewInt(1), 236),
	} {
		if got.Int().Cmp(want) != 0 {
			t.Errorf("got %x, want %x", got.Int(), want)
		}
	}
	if top, work := TargetFromDifficulty(1, 1<<16).Top(), EasiestTarget().Work(); top != 0xffff || work != 1 {
		t.Errorf("top %x, work %v", top, work)
	}
}

func TestSolutionsTakeTheirCompactSize(t *testing.T) {
	for size, want := range map[int]string{36: "24", 100: "64", 252: "fc", 253: "fdfd00", 400: "fd9001", 1344: "fd4005"} {
		if got := hex.EncodeToString(WithLength(make([]byte, size))); got != want+strings.Repeat("00", size) {
			t.Errorf("%d bytes begin %s", size, got[:6])
		}
	}
}
