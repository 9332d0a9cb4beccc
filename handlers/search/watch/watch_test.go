package watch

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func start(t *testing.T) (*Watcher, string) {
	if !Supported {
		t.Skip("this system has no barrier")
	}
	w, err := New()
	must(t, err)
	t.Cleanup(w.Close)
	dir := t.TempDir()
	must(t, w.Add(dir))
	return w, dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTakeHasEveryEarlierWrite(t *testing.T) {
	w, dir := start(t)
	path := filepath.Join(dir, "file")
	for round := range 500 {
		must(t, os.WriteFile(path, []byte("text"), 0o644))
		changes, complete := w.Take()
		if moved, seen := changes[path]; !complete || !seen || moved != (round == 0) || len(changes) != 1 {
			t.Fatalf("round %d: got %v, complete %v", round, changes, complete)
		}
	}
	if _, err := os.Lstat(w.barrier.Name()); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the barrier's file is left behind: %v", err)
	}
}

func TestAnOverflowOfTheSystemsQueueIsReported(t *testing.T) {
	w, dir := start(t)
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queued, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil || queued > 100_000 {
		t.Skip("the queue is too long to fill")
	}
	from, to := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	must(t, os.WriteFile(from, nil, 0o644))
	w.mu.Lock() // stalls the listener
	for range queued {
		_ = os.Rename(from, to)
		from, to = to, from
	}
	w.mu.Unlock()
	if _, complete := w.Take(); complete {
		t.Fatal("lost events went unnoticed")
	}
}

func TestBudget(t *testing.T) {
	w, dir := start(t)
	w.room = 0
	if err := w.Add(t.TempDir()); !errors.Is(err, ErrOverBudget) {
		t.Fatalf("got %v", err)
	}
	w.Remove(dir)
	must(t, w.Add(t.TempDir()))
}
