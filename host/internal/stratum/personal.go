package stratum

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"adit/host/internal/work"
)

// rejectsEach is how many invalid solutions rule a personalization out.
const rejectsEach = 2

// A personalSearch holds the personalization in use: the user's, the one that the pool names, or
// else each known one in turn, until the pool accepts a share.
type personalSearch struct {
	config *Config
	remark remarker
	// current is zero for an algorithm that has none. named is the last that the pool named.
	current, named work.Personal
	// candidates are gone through again and again, since the pool may have had a fault of its own.
	candidates []work.Personal
	rejects    int
	found      bool
}

func newPersonalSearch(config *Config, remark remarker) personalSearch {
	p := personalSearch{config: config, remark: remark, current: cmp.Or(config.Personal, config.Protocol.Personal)}
	if config.AutoPersonal {
		for _, known := range append([]work.Personal{p.current}, config.Protocol.Personals...) {
			if !slices.Contains(p.candidates, known) {
				p.candidates = append(p.candidates, known)
			}
		}
	}
	return p
}

// guessing says that nobody has named the personalization, and that there is a choice.
func (p *personalSearch) guessing() bool { return len(p.candidates) > 1 && p.named == work.Personal{} }

func (p *personalSearch) searching() bool { return p.guessing() && !p.found }

// dropped says that a personalization was a guess that has been given up.
func (p *personalSearch) dropped(personal work.Personal) bool {
	return p.guessing() && personal != p.current
}

// recall begins with the one that an earlier run found, unless the user has named a coin.
func (p *personalSearch) recall(name string) {
	at := slices.IndexFunc(p.candidates, func(known work.Personal) bool { return string(known[:]) == name })
	if at >= 0 && p.config.Personal == (work.Personal{}) {
		p.current = p.candidates[at]
	}
}

// hearName takes the personalization that a job names, if any.
func (p *personalSearch) hearName(name string) error {
	if len(name) != len(work.Personal{}) {
		if name != "" && p.config.AutoPersonal {
			return refuse("the pool's personalization %q is not 8 bytes; give the coin's with --pers", name)
		}
		return nil
	}
	named := work.Personal([]byte(name))
	switch {
	case named == p.current:
	case p.config.AutoPersonal:
		p.current = named
		p.remark(logrus.InfoLevel, "the pool's personalization is %q", name)
	case named != p.named:
		p.remark(logrus.WarnLevel, "the pool names the personalization %q, but %q is set; if shares are rejected, use --pers auto", name, p.current[:])
	}
	p.named = named
	return nil
}

// learn takes the answer to a share, and says whether it is a reject of the search's first round.
func (p *personalSearch) learn(personal work.Personal, a answer) (probed bool) {
	if !p.searching() {
		return false
	}
	firstRound := p.rejects < rejectsEach*len(p.candidates)
	switch {
	case a == accepted:
		p.current, p.found = personal, true
		p.remark(logrus.InfoLevel, "the pool names no personalization, and accepts %q", personal[:])
	case a == invalid && personal == p.current:
		if p.rejects++; p.rejects%rejectsEach == 0 {
			p.current = p.candidates[(slices.Index(p.candidates, personal)+1)%len(p.candidates)]
		}
	}
	return a == invalid && firstRound
}

// advice says what to do about invalid solutions, if the personalization may be their cause.
func (p *personalSearch) advice(someAccepted bool) string {
	switch {
	case p.current == work.Personal{}, p.current == p.named:
		return ""
	case someAccepted && p.config.AutoPersonal:
		return ""
	case someAccepted:
		return "the solutions are right for some jobs only; if the pool switches coins, use --pers auto"
	case p.searching():
		return fmt.Sprintf("the pool takes no personalization that Adit knows; give the coin's with --pers, and check that -a %s is the pool's algorithm",
			p.config.Protocol.Algorithm)
	default:
		return fmt.Sprintf("the personalization %q is likely not this coin's; set --coin or --pers (or --pers auto), and check that -a %s is the pool's algorithm",
			p.current[:], p.config.Protocol.Algorithm)
	}
}
