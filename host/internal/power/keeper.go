package power

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"adit/host/internal/reexec"
)

// maxWishes bounds what a caller without privileges can have the service do.
const maxWishes = 64

var service = reexec.Service{Role: "limits-process"}

// ServeIfChild returns at once, unless this process was started as a keeper. Then it serves until its miner has gone or it
// is told to stop, lifts its limits, and exits. It keeps its records in a folder.
func ServeIfChild(records string) {
	link := service.Accept()
	if link == nil {
		return
	}
	k := &keeper{folder: records, boot: bootID(), controls: systemControls, held: map[string]*record{}}
	end := make(chan os.Signal, 1)
	signal.Notify(end, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		link.Serve(k)
		end <- syscall.SIGHUP
	}()
	<-end
	// The lock is never given back, so that a late call sets nothing anew.
	k.mutex.Lock()
	for _, r := range k.set(nil).Remarks {
		fmt.Fprintln(os.Stderr, r.Text)
	}
	os.Exit(0)
}

// A keeper changes the cards. It may run as root for a caller that does not, so it trusts no wish.
type keeper struct {
	folder, boot string
	controls     func(Card) [len(quantities)]control

	mutex sync.Mutex
	// held has a record for each card that the keeper has changed, by PCI address.
	held map[string]*record
}

// A state is the keeper's answer. It is an alias because package rpc takes no private types.
type state = struct {
	Remarks []remark
	// Holding says that some card is not as it was found.
	Holding bool
}

// Set holds the cards to these wishes, and puts every other card back as it was found.
func (k *keeper) Set(wishes []wish, answer *state) error {
	if len(wishes) > maxWishes {
		return fmt.Errorf("there are more than %d cards", maxWishes)
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	*answer = k.set(wishes)
	return nil
}

func (k *keeper) set(wishes []wish) (answer state) {
	for _, pci := range slices.AppendSeq(recorded(k.folder), maps.Keys(k.held)) {
		if !slices.ContainsFunc(wishes, func(w wish) bool { return w.PCI == pci }) {
			wishes = append(wishes, wish{Card: Card{PCI: pci}, Name: "the card at " + pci})
		}
	}
	for _, w := range wishes {
		for _, r := range k.grant(w) {
			answer.Remarks = append(answer.Remarks, remark{w.Name + ": " + r.Text, r.Warning})
		}
	}
	answer.Holding = len(k.held) > 0
	return answer
}

// pciAddress allows one spelling of each. With two records of a card, the second would put back what the first had set.
var pciAddress = regexp.MustCompile(`^([1-9a-f][0-9a-f]{0,3})?[0-9a-f]{4}:[0-9a-f]{2}:[01][0-9a-f]\.[0-7]$`)

func (k *keeper) grant(w wish) (remarks []remark) {
	r, err := k.record(w.Card)
	if errors.Is(err, errHeldElsewhere) && w.Limits == (Limits{}) {
		return nil
	} else if err != nil {
		return []remark{{"no limit is set: " + err.Error(), true}}
	}
	for i, c := range k.controls(r.Card) {
		q := quantities[i]
		said, err := r.hold(q, c, q.of(w.Limits))
		if errors.Is(err, fs.ErrPermission) {
			err = errors.New("Adit lacks the right to; " + howToGrant)
		}
		if err != nil {
			said = remark{fmt.Sprintf("cannot set the %s: %v", q.name, err), true}
		}
		if said.Text != "" {
			remarks = append(remarks, said)
		}
	}
	if len(r.Found) == 0 {
		delete(k.held, w.PCI)
		r.release()
	}
	return remarks
}

func (k *keeper) record(card Card) (r *record, err error) {
	if !pciAddress.MatchString(card.PCI) {
		return nil, errors.New("it is no card, or its driver gives no PCI address")
	}
	if r = k.held[card.PCI]; r != nil {
		return r, nil
	}
	// A record's lock file stays, so a caller must not get one for each address that it can think of.
	controls := k.controls(card)
	if none, is := controls[0].(lacking); is && controls[1] == none && !slices.Contains(recorded(k.folder), card.PCI) {
		return nil, none.error
	}
	if r, err = openRecord(k.folder, k.boot, card); err == nil {
		k.held[card.PCI] = r
	}
	return r, err
}
