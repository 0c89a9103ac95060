package config

import (
	"cmp"
	"errors"

	"adit/host/internal/algo"
	"adit/host/internal/search"
	"adit/host/internal/work"
)

// A Coin is what is mined.
type Coin struct {
	// Name is the coin's full name, if --coin gave one.
	Name string
	// Algorithm is nil if none was named, or all were.
	Algorithm *search.Algorithm
	// Personal is the personalization to start with. With AutoPersonal a pool's replaces it.
	Personal     work.Personal
	AutoPersonal bool
	// FixedPersonal is what --pers itself gave, as against --coin.
	FixedPersonal work.Personal
}

// PersonalFor gives the personalization to use with an algorithm until a pool names one.
func (c *Coin) PersonalFor(a *search.Algorithm) work.Personal {
	return cmp.Or(c.Personal, a.Protocol.Personal)
}

// OneAlgorithm is for a command that runs just one. If none is named, that is `fallback`, unless that is empty.
func (c *Config) OneAlgorithm(fallback string) (*search.Algorithm, error) {
	switch {
	case c.All:
		return nil, Errorf("this command runs one algorithm, not all; `adit algos` lists them")
	case c.Algorithm != nil:
		return c.Algorithm, nil
	case fallback == "":
		return nil, Errorf("no algorithm is named; give one with -a, or a coin with --coin; `adit algos` lists them")
	}
	return algo.Lookup(fallback)
}

// refined gives the coin of a group or a pool with some settings. What those leave out is as in c.
func (c Coin) refined(settings []Setting) (Coin, error) {
	if settings = named(settings, coinOptions...); len(settings) == 0 {
		return c, nil
	}
	if c.Name != "" && len(named(settings, "algo", "coin")) == 0 {
		settings = append([]Setting{{Name: "coin", Value: c.Name}}, settings...)
	}
	var own Config
	if err := own.apply(settings); err != nil {
		return c, err
	}
	if own.All {
		return c, named(settings, "algo")[0].refuse(errors.New("a group or a pool mines one algorithm, not all; `adit algos` lists them"))
	}
	own.Algorithm = cmp.Or(own.Algorithm, c.Algorithm)
	own.settlePersonal()
	return own.Coin, nil
}

var coinOptions = []string{"algo", "coin", "pers"}

func (c *Config) settlePersonal() {
	if c.coin != nil {
		c.Name, c.Personal = c.coin.Name, c.coin.Personal
	}
	switch c.pers {
	case "":
		c.AutoPersonal = c.Personal == work.Personal{}
	case auto:
		c.AutoPersonal = true
	default:
		c.FixedPersonal = work.Personal([]byte(c.pers))
		c.Personal = c.FixedPersonal
	}
}
