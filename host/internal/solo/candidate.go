package solo

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"

	"github.com/btcsuite/btcd/wire/v2"

	"adit/host/internal/work"
)

// leastWork is the fewest hashes that a job's target asks for. On regtest every other hash is a
// block, and the CPU would have to check them all. Public networks start at 2^20.
const leastWork = 1 << 18

// A candidate is a block that lacks only its proof of work.
type candidate struct {
	*template
	chain *chain
	job   *work.Job
	// coinbase is the miner's own, or nil if the template's is used.
	coinbase *wire.MsgTx
	round    *round
}

// newCandidate turns a template into a job.
func newCandidate(t *template, on *chain) (*candidate, error) {
	if err := t.check(on); err != nil {
		return nil, err
	}
	c := &candidate{template: t, chain: on}
	c.job = &work.Job{ID: strconv.FormatUint(uint64(t.Height), 10), Serial: work.NextSerial(), Target: t.target()}
	var ids, witnessIDs []work.Hash
	for _, tx := range t.Transactions {
		id := on.idOf(&tx)
		ids, witnessIDs = append(ids, id), append(witnessIDs, cmp.Or(work.Hash(tx.Hash), id))
	}
	if on.coin.nodePays {
		return c, c.takeCoinbase(ids)
	}

	var err error
	if c.coinbase, err = newCoinbase(t, on.pay, ids, witnessIDs); err != nil {
		return nil, err
	}
	coinbase, err := withGap(c.coinbase)
	if err != nil {
		return nil, err
	}
	if on.protocol.Dialect == work.Zcash {
		// Bitcoin Gold keeps the height in the reserved field.
		var reserved work.Hash
		binary.LittleEndian.PutUint32(reserved[:], t.Height)
		c.setEquihashHeader(rootOf(work.SHA256d(coinbase.TransactionAt(0)), ids), reserved)
		return c, nil
	}
	coinbase.Branch = branchOf(ids)
	c.job.Coinbase, c.job.Header = coinbase, t.header(work.Hash{}, nil, make([]byte, 4))
	if c.job.Target.Work() < leastWork {
		c.job.Target = work.TargetFromWork(leastWork)
	}
	return c, nil
}

// idOf prefers the node's word: a Zcash id is not a plain hash of the data.
func (c *chain) idOf(tx *transaction) work.Hash {
	switch {
	case tx.ID != shownHash{} || tx.Hash != shownHash{}:
		return work.Hash(cmp.Or(tx.ID, tx.Hash))
	case c.protocol.Dialect == work.Zcash:
		return work.SHA256d(tx.Data)
	default:
		return c.protocol.CoinbaseHash(tx.Data)
	}
}

// takeCoinbase uses the node's unchanged: it pays what consensus demands, and Zcash's commitments
// depend on it.
func (c *candidate) takeCoinbase(ids []work.Hash) error {
	root := rootOf(c.chain.idOf(c.Coinbase), ids)
	if given := cmp.Or(c.Roots.MerkleRoot, c.MerkleRoot); given != (shownHash{}) && work.Hash(given) != root {
		return errors.New("the template's merkle root is not that of its transactions")
	}
	c.setEquihashHeader(root, work.Hash(*c.reserved()))
	return nil
}

// setEquihashHeader starts the nonce at random, since every rig of a node may get the same coinbase.
func (c *candidate) setEquihashHeader(root, reserved work.Hash) {
	const freeBytes = 8
	nonce := make([]byte, work.ZcashHeaderSize-work.ZcashNonceOffset)
	fillRandom(nonce[:len(nonce)-freeBytes])
	c.job.Header, c.job.FreeBytes = c.header(root, reserved[:], nonce), freeBytes
	copy(c.job.Personal[:], c.chain.personal)
}

func (t *template) header(root work.Hash, reserved, nonce []byte) []byte {
	word := func(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }
	return slices.Concat(word(uint32(t.Version)), t.Previous[:], root[:], reserved, word(t.Time), word(binary.BigEndian.Uint32(t.Bits)), nonce)
}

// block serializes the whole block at one of the job's positions.
func (c *candidate) block(position uint64, solution []byte) ([]byte, error) {
	block := bytes.NewBuffer(c.job.HeaderAt(c.chain.protocol, position))
	if c.chain.protocol.Dialect == work.Zcash {
		block.Write(work.WithLength(solution))
	}
	err := wire.WriteVarInt(block, 0, uint64(1+len(c.Transactions)))
	if c.coinbase == nil {
		block.Write(c.Coinbase.Data)
	} else {
		tx := c.coinbase.Copy()
		if script := tx.TxIn[0].SignatureScript; c.job.Coinbase != nil {
			copy(script[len(script)-extranonceSize:], c.job.Coinbase.ExtranonceAt(position))
		}
		err = errors.Join(err, tx.Serialize(block))
	}
	for _, tx := range c.Transactions {
		block.Write(tx.Data)
	}
	return block.Bytes(), err
}

// proposal is the block with a blank proof of work, of the right length.
func (c *candidate) proposal() ([]byte, error) {
	p := c.chain.protocol
	return c.block(0, make([]byte, (1<<p.K)*(p.N/(p.K+1)+1)/8))
}
