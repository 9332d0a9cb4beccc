package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Contenders of several sections. The bare one is the system calls alone.
const (
	stet = "stet"
	bare = "bare"
)

// trial does a piece of work once, checks the answer, and returns the time of the work alone.
type trial func() (time.Duration, error)

// field is the contenders of a race, by name.
type field map[string]trial

// medians has no entry for a contender that did not run.
type medians map[string]time.Duration

// pace says how many samples a race takes.
type pace struct {
	rounds int
	// turn is how long a contender repeats its trial in a round. It always runs once.
	turn time.Duration
	// patience is the total time after which a slow contender sits out the remaining rounds.
	patience time.Duration
}

// race gives the contenders turns, in the random order of a map, so that a change
// in the machine's load falls on all of them. One wrong answer ends it.
func (p pace) race(contenders field) (medians, error) {
	samples, spent := map[string][]time.Duration{}, map[string]time.Duration{}
	for range p.rounds {
		for name, try := range contenders {
			if spent[name] > p.patience {
				continue
			}
			start := time.Now()
			for again := true; again; again = time.Since(start) < p.turn {
				took, err := try()
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				samples[name] = append(samples[name], took)
			}
			spent[name] += time.Since(start)
		}
	}
	result := medians{}
	for name, times := range samples {
		result[name] = median(times)
	}
	return result, nil
}

// warmRace first runs the named contenders once, if they take part, so that a
// cost that only a first call pays cannot use up their patience and become the median.
func (p pace) warmRace(contenders field, warm ...string) (medians, error) {
	for _, name := range warm {
		if try := contenders[name]; try != nil {
			if _, err := try(); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return p.race(contenders)
}

// everyRound is for the few races whose slow contenders are the point.
func (p pace) everyRound(rounds int) pace {
	return pace{rounds: rounds, turn: p.turn, patience: math.MaxInt64}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// geometricMeans sums up several races, for the contenders that ran in all of them.
func geometricMeans(races []medians) medians {
	logSums, counts := map[string]float64{}, map[string]int{}
	for _, race := range races {
		for name, took := range race {
			logSums[name] += math.Log(float64(took))
			counts[name]++
		}
	}
	means := medians{}
	for name, sum := range logSums {
		if counts[name] == len(races) {
			means[name] = time.Duration(math.Round(math.Exp(sum / float64(len(races)))))
		}
	}
	return means
}
