package progpow

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"adit/internal/testenv"
)

type vector struct {
	Name          string
	Height, Epoch uint64
	HeaderHash    testenv.Hex `json:"header_hash"`
	Nonce         testenv.Hex
	MixHash       testenv.Hex `json:"mix_hash"`
	FinalHash     testenv.Hex `json:"final_hash"`
}

func TestPublicVectors(t *testing.T) {
	var file struct{ Cases []vector }
	testenv.ReadShared(t, "vectors/kawpow.json", &file)
	byEpoch := map[uint64][]vector{}
	for _, v := range file.Cases {
		byEpoch[v.Epoch] = append(byEpoch[v.Epoch], v)
	}
	if len(file.Cases) < 25 {
		t.Fatalf("there are only %d vectors", len(file.Cases))
	}
	for _, number := range slices.Sorted(maps.Keys(byEpoch)) {
		t.Run(fmt.Sprint("epoch ", number), func(t *testing.T) {
			t.Parallel()
			cache := NewCache(KawPow.Epoch(KawPow.EpochAt(byEpoch[number][0].Height)))
			for _, v := range byEpoch[number] {
				header, nonce := [32]byte(v.HeaderHash), binary.BigEndian.Uint64(v.Nonce)
				mix := KawPow.Mix(cache, KawPow.PeriodAt(v.Height), header, nonce)
				if final := KawPow.Final(header, nonce, mix); !bytes.Equal(mix[:], v.MixHash) || !bytes.Equal(final[:], v.FinalHash) {
					t.Errorf("%s: the mix is %x and the hash %x", v.Name, mix, final)
				}
			}
		})
	}
}

func TestEpochs(t *testing.T) {
	var file struct {
		Epochs []struct {
			Epoch        uint64
			Seed         testenv.Hex
			CacheBytes   uint64 `json:"cache_bytes"`
			DatasetBytes uint64 `json:"dataset_bytes"`
		}
	}
	testenv.ReadShared(t, "vectors/kawpow.json", &file)
	if len(file.Epochs) == 0 {
		t.Fatal("the vectors list no epoch")
	}
	for _, want := range file.Epochs {
		for _, height := range []uint64{7500 * want.Epoch, 7500*want.Epoch + 7499} {
			got := KawPow.Epoch(KawPow.EpochAt(height))
			if got.Number != want.Epoch || Seed(got.Number) != [32]byte(want.Seed) || 64*got.CacheItems != want.CacheBytes || 256*got.Rows != want.DatasetBytes {
				t.Errorf("height %d: %+v, seed %x; want %+v", height, got, Seed(got.Number), want)
			}
		}
	}
}

// The npm package foundation-multi-hashing has Firo's own code, which refuses a mix that is wrong.
func TestFiroPoWAgreesWithFirosCode(t *testing.T) {
	t.Parallel()
	const script = `const [library, height, ...fields] = process.argv.slice(1), hash = Buffer.alloc(32);
		const [header, nonce, mix] = fields.map((field) => Buffer.from(field, "hex"));
		console.log(require(library).firopow(header, nonce.reverse(), Number(height), mix, hash), hash.toString("hex"));`
	library := testenv.Extra(t, "counterparts/node_modules/foundation-multi-hashing")
	// The last block of one epoch, and the first of the next.
	for _, height := range []uint64{1299, 1300} {
		header, nonce := Seed(height), height*0x9e3779b97f4a7c15
		mix := FiroPoW.Mix(NewCache(FiroPoW.Epoch(FiroPoW.EpochAt(height))), FiroPoW.PeriodAt(height), header, nonce)
		arguments := strings.Fields(fmt.Sprintf("%d %x %016x %x", height, header, nonce, mix))
		got, err := exec.Command(testenv.Tool(t, "node"), append([]string{"-e", script, library}, arguments...)...).CombinedOutput()
		if want := fmt.Sprintf("true %x\n", FiroPoW.Final(header, nonce, mix)); err != nil || string(got) != want {
			t.Errorf("at height %d it answers %s and not %s: %v", height, got, want, err)
		}
	}
}

// Firo's chainparams.cpp has the last epoch that grows, 926, and the one that holds from then on.
func TestFirosDatasetStopsGrowing(t *testing.T) {
	for height, want := range map[uint64]uint64{1_205_099: 926, 1_205_100: 650, 9_000_000: 650} {
		if got := FiroPoW.EpochAt(height); got != want {
			t.Errorf("height %d is in epoch %d, want %d", height, got, want)
		}
	}
}
