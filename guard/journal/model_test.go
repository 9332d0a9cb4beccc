package journal

import (
	"maps"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

// randomStep picks a step that suits files, and applies it to them.
func (f *fixture) randomStep(random *rand.Rand, files tree) (Step, bool) {
	names := []string{"a", "b", "c", "d/a", "d/e/a", "f/a"}
	name, other := names[random.IntN(len(names))], names[random.IntN(len(names))]
	text := strings.Repeat("xy"[random.IntN(2):][:1], random.IntN(3))
	old, exists := files[name]
	_, taken := files[other]
	switch choice := random.IntN(6); {
	case choice == 0:
		files[name] = old + text
		return f.append(name, text), true
	case !exists:
		files[name] = text
		return f.create(name, text), true
	case choice == 1:
		files[name] = text
		return f.write(name, old, text), true
	case choice == 2:
		files[name] = old[:len(old)/2]
		return f.truncate(name, int64(len(old)/2), old[len(old)/2:]), true
	case choice == 3:
		delete(files, name)
		return f.remove(name), true
	case !taken:
		delete(files, name)
		files[other] = old
		return f.move(name, other), true
	}
	return Step{}, false
}

// Few names and few contents make steps collide and states look alike. The disk
// dies at a random point, so recovery has only the record and the files to go by.
func TestRandomTransactionsAreWholeOrAbsent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f, files := newFixture(t, nil), tree{}
	commits := 0
	for range 300 {
		before, after := f.snapshot(), maps.Clone(files)
		var steps []Step
		for count := 1 + random.IntN(8); len(steps) < count; {
			if step, ok := f.randomStep(random, after); ok {
				steps = append(steps, step)
			}
		}
		f.beforeMutation = failingFrom(1+random.IntN(10*len(steps)+10), func() error { return syscall.EIO })
		_, err := f.commit(steps...)
		if report := f.recover(); strings.Contains(report, "Left") {
			t.Fatalf("%s\nfrom %q by %+v", report, before, steps)
		}
		f.expectNothingPending()
		if err != nil {
			f.expect(before)
			continue
		}
		got := f.snapshot()
		maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
		if files, commits = after, commits+1; !maps.Equal(got, after) {
			t.Fatalf("got %q, want %q", got, after)
		}
	}
	if commits < 50 || commits > 250 {
		t.Fatalf("%d of 300 committed, so one outcome is barely tested", commits)
	}
}
