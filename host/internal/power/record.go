package power

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"adit/internal/wholefile"
)

const recordFormat = 1

var errHeldElsewhere = errors.New("another Adit holds this card to its own limits")

// A record is the file that says how a card was set before it was changed. One keeper at a time has it open.
type record struct {
	Format int `json:"format"`
	// Boot tells one start of the machine from the next, which wipes every setting.
	Boot string `json:"boot"`
	Card Card   `json:"card"`
	// Found has the settings that were changed, by their quantities' names.
	Found map[string]setting `json:"found"`

	path string
	lock *flock.Flock
}

// recorded gives the PCI addresses of the records in a folder.
func recorded(folder string) (addresses []string) {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if name, isRecord := strings.CutSuffix(file.Name(), ".json"); isRecord {
			addresses = append(addresses, strings.ReplaceAll(name, "_", ":"))
		}
	}
	return addresses
}

// openRecord takes over what a keeper of the same boot has left.
func openRecord(folder, boot string, card Card) (*record, error) {
	if folder == "" {
		return nil, errors.New("there is no home folder in which to note the card's own settings")
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return nil, err
	}
	// Windows allows no colon in a name.
	name := filepath.Join(folder, strings.ReplaceAll(card.PCI, ":", "_"))
	r := &record{Format: recordFormat, Boot: boot, Card: card, Found: map[string]setting{}, path: name + ".json", lock: flock.New(name + ".lock")}
	if locked, err := r.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot note the card's own settings: %w", err)
	} else if !locked {
		return nil, errHeldElsewhere
	}
	var left record
	err := wholefile.ReadJSON(r.path, recordFormat, &left)
	if err == nil && left.Boot == boot && len(left.Found) > 0 {
		r.Card.NVIDIA, r.Found = left.Card.NVIDIA, left.Found
	} else if err == nil {
		err = r.save()
	}
	if err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// save leaves no file for a card that is as it was found.
func (r *record) save() error {
	if len(r.Found) == 0 {
		return os.RemoveAll(r.path)
	}
	return wholefile.WriteJSON(r.path, r)
}

func (r *record) forget(q quantity) error {
	delete(r.Found, q.name)
	return r.save()
}

func (r *record) release() { _ = r.lock.Unlock() }
