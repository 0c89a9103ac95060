package tune

import (
	"time"

	"adit/host/internal/worker"
)

// results are the batches of one run, in order.
type results []*worker.Result

func (r results) took() (total time.Duration) {
	for _, batch := range r {
		total += batch.Took
	}
	return total
}

// rate gives the nonces a second of a run in full swing: the slope of nonces against time. It leaves
// out the first fifth, when batches and clocks still grow, and the last batch, which has no next
// nonce to hash for. A line through all the rest evens out when each was seen to end.
func (r results) rate() float64 {
	type point struct{ seconds, nonces float64 }
	var points []point
	var end point
	for _, batch := range r {
		end = point{end.seconds + batch.Took.Seconds(), end.nonces + float64(batch.Count)}
		points = append(points, end)
	}
	if len(points) < fewestNonces {
		return end.nonces / max(end.seconds, 1e-9)
	}
	points = points[len(points)/5 : len(points)-1]

	var mean point
	for _, p := range points {
		mean.seconds += p.seconds / float64(len(points))
		mean.nonces += p.nonces / float64(len(points))
	}
	// The nonces are exact and the times are not, so time is fitted to nonces.
	var square, product float64
	for _, p := range points {
		square += (p.nonces - mean.nonces) * (p.nonces - mean.nonces)
		product += (p.nonces - mean.nonces) * (p.seconds - mean.seconds)
	}
	return square / max(product, 1e-9)
}
