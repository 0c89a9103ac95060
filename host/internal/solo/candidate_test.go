package solo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/btcsuite/btcd/wire/v2"
	"pgregory.net/rapid"

	"adit/host/internal/work"
	"adit/internal/testenv"
)

func chainOf(name string) *chain {
	n := named(name)
	return &chain{network: n, protocol: protocolOf(n.algorithm), pay: must(hex.DecodeString(anyoneScript))}
}

func candidateOf(on string, fields object) (*candidate, error) {
	all := object{"version": 4, "previousblockhash": shownHash{1}, "height": 1, "curtime": 1, "bits": "1d00ffff", "coinbasevalue": 5, "weightlimit": 1}
	maps.Copy(all, fields)
	var t template
	if err := decodeAnswer(http.StatusOK, must(json.Marshal(object{"result": all})), &t); err != nil {
		return nil, err
	}
	return newCandidate(&t, chainOf(on))
}

// plainRoot builds the whole merkle tree, level by level.
func plainRoot(level []work.Hash) work.Hash {
	for len(level) > 1 {
		var above []work.Hash
		for i := 0; i < len(level); i += 2 {
			above = append(above, work.SHA256d(slices.Concat(level[i][:], level[min(i+1, len(level)-1)][:])))
		}
		level = above
	}
	return level[0]
}

func serialized(tx *wire.MsgTx, encoding wire.MessageEncoding) []byte {
	var raw bytes.Buffer
	if err := tx.BtcEncode(&raw, 0, encoding); err != nil {
		panic(err)
	}
	return raw.Bytes()
}

// A block is read back with btcd's parser, and its roots are worked out afresh by the coin's rules.
func TestBlocksHoldTogether(t *testing.T) {
	families := map[string]func([]byte) work.Hash{"Bitcoin mainnet": work.SHA256d, "Groestlcoin mainnet": work.SHA256, "Bitcoin Gold mainnet": work.SHA256d}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(families))).Draw(t, "network")
		hash, witnesses := families[name], rapid.SliceOfN(rapid.Bool(), 0, 300).Draw(t, "witnesses")
		var listed []object
		for i, witness := range witnesses {
			tx := &wire.MsgTx{TxIn: []*wire.TxIn{{Sequence: uint32(i)}}}
			if witness {
				tx.TxIn[0].Witness = wire.TxWitness{{1}}
			}
			data := serialized(tx, wire.WitnessEncoding)
			listed = append(listed, object{"data": hexBytes(data), "hash": shownHash(hash(data)), "txid": shownHash(hash(serialized(tx, wire.BaseEncoding)))})
		}
		c := must(candidateOf(name, object{"transactions": listed}))
		block := must(c.block(rapid.Uint64Max(c.job.Space()-1).Draw(t, "position"), make([]byte, 100)))

		body := block[work.BitcoinHeaderSize:]
		if c.chain.protocol.Dialect == work.Zcash {
			body = block[work.ZcashHeaderSize+1+100:]
		}
		var parsed wire.MsgBlock
		rest := bytes.NewReader(slices.Concat(block[:work.BitcoinHeaderSize], body))
		if err := parsed.Deserialize(rest); err != nil || rest.Len() != 0 || len(parsed.Transactions) != 1+len(listed) {
			t.Fatalf("%v, with %d bytes left", err, rest.Len())
		}
		var ids, witnessIDs []work.Hash
		for _, tx := range parsed.Transactions {
			ids, witnessIDs = append(ids, hash(serialized(tx, wire.BaseEncoding))), append(witnessIDs, hash(serialized(tx, wire.WitnessEncoding)))
		}
		coinbase := parsed.Transactions[0]
		if plainRoot(ids) != work.Hash(parsed.Header.MerkleRoot) || coinbase.TxOut[0].Value != 5 || !bytes.Equal(coinbase.TxOut[0].PkScript, c.chain.pay) {
			t.Fatal("wrong merkle root or payment")
		}
		if coinbase.HasWitness() != slices.Contains(witnesses, true) {
			t.Fatal("the coinbase has a witness if and only if another transaction has")
		}
		if witnessIDs[0] = (work.Hash{}); coinbase.HasWitness() {
			root := plainRoot(witnessIDs)
			want := work.SHA256d(slices.Concat(root[:], coinbase.TxIn[0].Witness[0]))
			if hex.EncodeToString(coinbase.TxOut[1].PkScript) != "6a24aa21a9ed"+hex.EncodeToString(want[:]) {
				t.Fatal("wrong witness commitment")
			}
		}
	})
}

func TestTheCoinbaseStartsWithTheHeight(t *testing.T) {
	for height, want := range map[int]string{
		1: "51", 16: "60", 17: "0111", 127: "017f", 128: "028000", 32767: "02ff7f", 32768: "03008000", 8388608: "0400008000",
	} {
		c := must(candidateOf("Bitcoin mainnet", object{"height": height, "coinbaseaux": object{"flags": "01aa", "huge": strings.Repeat("bb", 90)}}))
		script := c.coinbase.TxIn[0].SignatureScript
		if !strings.HasPrefix(hex.EncodeToString(script), want+"01aa0c") || len(script) > maxCoinbaseScript {
			t.Errorf("height %d: script %x", height, script)
		}
	}
}

func TestNoTwoJobsShareHeaders(t *testing.T) {
	for _, n := range networks {
		fields := object{"version": 0x404, "coinbasetxn": object{"data": "04"}, "finalsaplingroothash": shownHash{}}
		a, b := must(candidateOf(n.String(), fields)), must(candidateOf(n.String(), fields))
		if bytes.Equal(a.job.HeaderAt(a.chain.protocol, 0), b.job.HeaderAt(b.chain.protocol, 0)) {
			t.Errorf("%s: two jobs of one template start at the same header", n)
		}
	}
}

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		network string
		fields  object
		want    string
	}{
		{"Bitcoin mainnet", nil, "00000000ffff00"},
		{"Groestlcoin mainnet", object{"bits": "1e0fffff"}, "00000fffff0000"},
		{"Bitcoin mainnet", object{"target": shownHash{26: 9}}, "00000000000900"},
		{"Bitcoin regtest", object{"bits": "207fffff"}, "00004000000000"},
		{"Bitcoin Gold regtest", object{"bits": "207fffff"}, "7fffff00000000"},
	} {
		if got := shownHash(must(candidateOf(c.network, c.fields)).job.Target).String(); got != c.want+strings.Repeat("0", 50) {
			t.Errorf("%s with %v: target %s", c.network, c.fields, got)
		}
	}
}

// Each real header is taken apart into the template that its node would have sent, and built again.
func TestRealEquihashHeaders(t *testing.T) {
	seen := map[string]int{}
	for _, file := range []string{"vectors/equihash-144-5.json", "vectors/equihash-200-9.json"} {
		var vectors struct {
			Cases []struct {
				Name, Personal string
				Header, Mined  testenv.Hex
			}
		}
		testenv.ReadShared(t, file, &vectors)
		for _, v := range vectors.Cases {
			name := map[string]string{"btg": "Bitcoin Gold", "btcz": "BitcoinZ", "zcash": "Zcash"}[strings.Split(v.Name, "-mainnet-")[0]]
			if name == "" {
				continue
			}
			seen[name]++
			h, word := v.Header, binary.LittleEndian.Uint32
			root, reserved := shownHash(h[36:68]), shownHash(h[68:100])
			fields := object{
				"version": word(h), "previousblockhash": shownHash(h[4:36]), "curtime": word(h[100:]),
				"bits": hexBytes(binary.BigEndian.AppendUint32(nil, word(h[104:]))), "coinbasetxn": object{"data": "c01b", "hash": root},
			}
			switch name {
			case "Bitcoin Gold":
				fields["height"] = json.Number(strings.Split(v.Name, "-")[2])
			case "BitcoinZ":
				fields["finalsaplingroothash"], fields["merkleroot"] = reserved, root
			case "Zcash":
				fields["finalsaplingroothash"], fields["defaultroots"] = shownHash{1}, object{"blockcommitmentshash": reserved, "merkleroot": root}
			}
			c := must(candidateOf(name+" mainnet", fields))
			copy(c.job.Header[work.ZcashNonceOffset:], h[work.ZcashNonceOffset:])
			want := slices.Concat([]byte(h), work.WithLength(v.Mined))
			hash := work.SHA256d(want)
			if name == "Bitcoin Gold" {
				copy(c.job.Header[work.RootOffset:], root[:])
			} else {
				want = append(want, 1, 0xc0, 0x1b)
			}
			block := must(c.block(0, v.Mined))
			if !bytes.HasPrefix(block, want) || !c.job.Target.MetBy(hash) || string(c.job.Personal[:]) != v.Personal || len(must(c.proposal())) != len(block) {
				t.Errorf("%s: built %x", v.Name, block[:work.ZcashHeaderSize])
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("real blocks seen: %v", seen)
	}
}

func TestRecordedTemplatesGiveTheirNodesCommitments(t *testing.T) {
	for file, name := range map[string]string{"solo-btcd.json": "Bitcoin regtest", "solo-litecoind.json": "Litecoin regtest"} {
		var transcript struct{ Lines []struct{ Text string } }
		testenv.ReadShared(t, "transcripts/"+file, &transcript)
		withWitness := 0
		for _, line := range transcript.Lines {
			var tmpl template
			if !strings.Contains(line.Text, "default_witness_commitment") || decodeAnswer(http.StatusOK, []byte(line.Text), &tmpl) != nil {
				continue
			}
			withWitness += len(tmpl.Transactions)
			if c, err := newCandidate(&tmpl, chainOf(name)); err != nil || !bytes.HasSuffix(c.coinbase.TxOut[1].PkScript, tmpl.Commitment) {
				t.Errorf("%s, block %d: %v", file, tmpl.Height, err)
			}
		}
		if withWitness == 0 {
			t.Errorf("%s has no template with a transaction", file)
		}
	}
}

func TestBrokenTemplates(t *testing.T) {
	own := object{"data": "04"}
	for _, c := range []struct {
		network string
		fields  object
		want    string
	}{
		{"Bitcoin mainnet", object{"previousblockhash": nil}, "previousblockhash"},
		{"Bitcoin mainnet", object{"previousblockhash": "00"}, "2 digits"},
		{"Bitcoin mainnet", object{"height": -1}, "height"},
		{"Bitcoin mainnet", object{"bits": "1d00ff"}, "bits"},
		{"Bitcoin mainnet", object{"bits": "00000000"}, "bits"},
		{"Bitcoin mainnet", object{"coinbasevalue": nil, "coinbasetxn": own}, "coinbasevalue"},
		{"Bitcoin mainnet", object{"transactions": []object{{}}}, `no "data"`},
		{"Bitcoin mainnet", object{"rules": []string{"!segwit"}, "default_witness_commitment": shownHash{1}}, "witness commitment"},
		{"Zcash mainnet", nil, "coinbasetxn"},
		{"Zcash mainnet", object{"coinbasetxn": own}, "finalsaplingroothash"},
		{"Zcash mainnet", object{"coinbasetxn": own, "finalsaplingroothash": shownHash{}, "merkleroot": shownHash{1}}, "merkle root"},
	} {
		if _, err := candidateOf(c.network, c.fields); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.fields, err, c.want)
		}
	}
}

// Whatever a node sends is refused in one printable line, or gives a job whose blocks can be built.
func FuzzTemplate(f *testing.F) {
	hash := `"` + strings.Repeat("1f", 32) + `"`
	common := `{"result":{"version":1028,"height":17,"curtime":9,"bits":"1d00ffff","weightlimit":1,"previousblockhash":` + hash
	for i := range networks {
		for _, rest := range []string{
			`,"coinbasevalue":5,"coinbaseaux":{"flags":"00"},"rules":["!segwit"],"transactions":[{"data":"01","txid":` + hash + `},{"data":"02"}],"target":` + hash,
			`,"coinbasetxn":{"data":"04","hash":` + hash + `},"defaultroots":{"blockcommitmentshash":` + hash + `,"merkleroot":` + hash + `},"equihashn":144,"equihashk":5`,
			`},"error":{"code":-8,"message":"\u001b[2J"`,
		} {
			f.Add([]byte(common+rest+"}}"), uint8(i), uint64(i)<<31)
		}
	}
	f.Fuzz(func(t *testing.T, answer []byte, which uint8, position uint64) {
		on := chainOf(networks[int(which)%len(networks)].String())
		var tmpl template
		var c *candidate
		err := decodeAnswer(http.StatusOK, answer, &tmpl)
		if err == nil {
			c, err = newCandidate(&tmpl, on)
		}
		if err != nil {
			if strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
				t.Fatalf("the error %q is not printable", err)
			}
			return
		}
		position %= c.job.Space()
		header := c.job.HeaderAt(on.protocol, position)
		if block, err := c.block(position, nil); err != nil || len(header) != on.protocol.HeaderSize() || !bytes.HasPrefix(block, header) {
			t.Fatalf("header %x, block %x: %v", header, block, err)
		}
	})
}
