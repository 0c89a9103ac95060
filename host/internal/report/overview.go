package report

import "slices"

// maxColumns is more than there are algorithms. It keeps a file of nonsense from making a table of millions of cells.
const maxColumns = 40

// An overview is one table of the cards' rates by algorithm. Whichever there are more of run down the page.
type overview struct {
	Columns []heading
	Rows    []overviewRow
}

// A heading names a card or an algorithm. An algorithm's has the number of its section, from 1.
type heading struct {
	Name, File string
	Section    int
}

type overviewRow struct {
	Heading heading
	// Cells is nil where a card has no result.
	Cells []*row
}

func (c *Comparison) overview() (o overview) {
	var cards, algorithms []heading
	results := map[[2]heading]*row{}
	for i, g := range c.groups {
		algorithm := heading{Name: g.Algorithm, Section: i + 1}
		algorithms = append(algorithms, algorithm)
		for _, r := range g.Rows {
			card := heading{Name: r.Device}
			if len(c.sources) > 1 {
				card.File = r.File
			}
			if !slices.Contains(cards, card) {
				cards = append(cards, card)
			}
			// Of a card's several results, the fastest comes first.
			if results[[2]heading{card, algorithm}] == nil {
				results[[2]heading{card, algorithm}], results[[2]heading{algorithm, card}] = &r, &r
			}
		}
	}
	down, across := cards, algorithms
	if len(algorithms) > len(cards) {
		down, across = algorithms, cards
	}
	o.Columns = across[:min(len(across), maxColumns)]
	for _, h := range down {
		line := overviewRow{Heading: h}
		for _, column := range o.Columns {
			line.Cells = append(line.Cells, results[[2]heading{h, column}])
		}
		o.Rows = append(o.Rows, line)
	}
	return o
}
