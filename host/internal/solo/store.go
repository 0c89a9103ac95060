package solo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"adit/internal/wholefile"
)

// blockFormat is the version of a saved block's file.
const blockFormat = 1

// A block is one that was found, as it is saved.
type block struct {
	Format  int       `json:"format"`
	Network string    `json:"network"`
	Height  uint32    `json:"height"`
	ID      shownHash `json:"id"`
	WorkID  string    `json:"workid,omitempty"`
	// Data is what submitblock takes.
	Data hexBytes `json:"data"`
}

func (b *block) String() string { return fmt.Sprintf("block %d (%v)", b.Height, b.ID) }

// A store is a folder of blocks, named NETWORK-HEIGHT-ID.STATE.json. A block is pending until the
// node has judged it.
type store struct{ dir string }

const pending = "pending"

func slug(network string) string { return strings.ToLower(strings.ReplaceAll(network, " ", "-")) }

func (s store) path(b *block, state string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%s-%d-%v.%s.json", slug(b.Network), b.Height, b.ID, state))
}

func (s store) save(b *block) (path string, err error) {
	data, err := json.Marshal(b)
	if err != nil {
		return "", err
	}
	path = s.path(b, pending)
	return path, wholefile.Write(path, append(data, '\n'), 0o600)
}

// mark gives a pending block its verdict. A miner that shares the folder may have done so first.
func (s store) mark(b *block, state string) error {
	if err := os.Rename(s.path(b, pending), s.path(b, state)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// pending reads a network's blocks that have no verdict. The error names those that it left out.
func (s store) pending(on *network) ([]*block, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var blocks []*block
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, slug(on.String())+"-") || !strings.HasSuffix(name, "."+pending+".json") {
			continue
		}
		switch b, fault := readBlock(filepath.Join(s.dir, name), on); {
		case fault == nil:
			blocks = append(blocks, b)
		case !errors.Is(fault, fs.ErrNotExist):
			err = errors.Join(err, fmt.Errorf("%w: %s", fault, name))
		}
	}
	return blocks, err
}

func readBlock(path string, on *network) (*block, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var b block
	switch err := json.Unmarshal(data, &b); {
	case b.Format > blockFormat:
		return nil, errors.New("written by a newer Adit")
	case err != nil || b.Network != on.String() || len(b.Data) == 0:
		return nil, errors.New("damaged")
	default:
		return &b, nil
	}
}
