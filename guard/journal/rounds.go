package journal

import (
	"path/filepath"

	"stet/guard"
)

// schedule splits steps into rounds. A step comes after every earlier step that
// touches its path, a path above it or a path below it.
func schedule(steps []*step) [][]*step {
	lastAt := map[string]int{}    // the last round, from 1, that touches a path
	lastBelow := map[string]int{} // the same for anything below it
	lastRoundAround := func(key string) int {
		last := max(lastAt[key], lastBelow[key])
		for _, dir := range ancestors(key) {
			last = max(last, lastAt[dir])
		}
		return last
	}
	numbers := make([]int, len(steps))
	count := 0
	for i, s := range steps {
		if s.Kind == Buffer {
			continue
		}
		for _, path := range s.paths() {
			numbers[i] = max(numbers[i], lastRoundAround(guard.Fold(path))+1)
		}
		for _, path := range s.paths() {
			key := guard.Fold(path)
			lastAt[key] = numbers[i]
			for _, dir := range ancestors(key) {
				lastBelow[dir] = max(lastBelow[dir], numbers[i])
			}
		}
		count = max(count, numbers[i])
	}
	// An append cannot be taken back once another program has appended after it,
	// so it waits until everything else that could fail has been done.
	rounds, appends := make([][]*step, count), make([][]*step, count)
	for i, s := range steps {
		switch {
		case s.Kind == Buffer:
		case s.Kind != Append:
			rounds[numbers[i]-1] = append(rounds[numbers[i]-1], s)
		case lastRoundAround(guard.Fold(s.path())) == numbers[i]:
			appends[count-1] = append(appends[count-1], s)
		default:
			appends[numbers[i]-1] = append(appends[numbers[i]-1], s)
		}
	}
	for i := range rounds {
		rounds[i] = append(rounds[i], appends[i]...)
	}
	return rounds
}

func ancestors(abs string) []string {
	var dirs []string
	for dir := filepath.Dir(abs); dir != abs; abs, dir = dir, filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
