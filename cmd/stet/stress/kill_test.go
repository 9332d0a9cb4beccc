package stress

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"stet/cmd/stet/stettest"
)

// The workspace goes through numbered generations. An odd one changes a single
// file, and an even one is a batch with every kind of step.

func body(name string, n int) string {
	return strings.Repeat(fmt.Sprintf("%s %d\n", name, n), 200+n%3*300)
}

func changeTo(generation int) call {
	if generation%2 == 1 {
		return write("single", body("single", generation/2+1))
	}
	n := generation / 2
	return batch(
		write("a", body("a", n)),
		write("linked", body("linked", n)),
		patch("deep/er/b", fmt.Sprintf("b %d\n", n-1), fmt.Sprintf("b %d\n", n)),
		appendTo("log", fmt.Sprintf("%d\n", n)),
		patch(fmt.Sprint("token", n-1), fmt.Sprint("at ", n-1), fmt.Sprint("at ", n)),
		call{"rename_file", map[string]any{"from": fmt.Sprint("token", n-1), "to": fmt.Sprint("token", n)}},
		call{"delete_file", map[string]any{"path": "trashed"}},
		write("trashed", fmt.Sprint(n)),
		call{"delete_file", map[string]any{"path": fmt.Sprintf("dir%d/removed", n-1), "permanent": true}},
		write(fmt.Sprintf("dir%d/removed", n), "x"),
	)
}

// filesAt is the workspace at a generation, if it was last tidied at an earlier one.
func filesAt(generation, tidiedAt int) map[string]string {
	n := generation / 2
	var log strings.Builder
	for i := range n + 1 {
		fmt.Fprintf(&log, "%d\n", i)
	}
	files := map[string]string{
		"single": body("single", (generation+1)/2), "a": body("a", n), "linked": body("linked", n), "twin": body("linked", n),
		"deep/er/b": fmt.Sprintf("b %d\n", n), "log": log.String(), fmt.Sprint("token", n): fmt.Sprint("at ", n),
		"trashed": fmt.Sprint(n), fmt.Sprintf("dir%d/removed", n): "x",
	}
	for i := tidiedAt / 2; i < n; i++ {
		files[fmt.Sprint(".trash/", i)], files[fmt.Sprintf("dir%d/", i)] = fmt.Sprint(i), ""
	}
	return files
}

// snapshotAndTidy reads every file and empty directory, and then clears away what generations pile up.
func (m machine) snapshotAndTidy(t *testing.T) map[string]string {
	files := map[string]string{}
	stettest.Must(t, filepath.WalkDir(m.Root, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, m.Root+string(filepath.Separator)))
		if err != nil || name == ".trash/.gitignore" {
			return err
		}
		if entry.IsDir() {
			if name != ".trash" && os.Remove(path) == nil {
				files[name+"/"] = ""
				return fs.SkipDir
			}
			return nil
		}
		content, err := os.ReadFile(path)
		if err == nil && strings.HasPrefix(name, ".trash/") && strings.HasSuffix(name, "-trashed") {
			if name = ".trash/" + string(content); files[name] != "" {
				name += " again"
			}
			err = os.Remove(path)
		}
		files[name] = string(content)
		return err
	}))
	return files
}

func (m machine) hasUnfinishedChange() bool {
	pending, _ := filepath.Glob(filepath.Join(m.Home, "*", "*", "stet", "journal", "pending", "*"))
	return len(pending) > 0
}

func TestRandomKills(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	initial := filesAt(0, 0)
	delete(initial, "twin")
	m := newMachine(t, initial)
	stettest.Must(t, os.Link(filepath.Join(m.Root, "linked"), filepath.Join(m.Root, "twin")))

	kills, midCommit, whileStarting := stettest.Sized(25, 1000), 0, 0
	confirmed, tidiedAt := 0, 0
	for kill := 0; ; kill++ {
		started := time.Now()
		s := m.spawn()
		owner, err := s.own(nil)
		stettest.Must(t, err)
		stettest.Must(t, owner.Call(t.Context(), "stet/history", map[string]int{"limit": 1}, new(any)))
		startUp := time.Since(started)

		// The change that was under way may have landed unconfirmed. Nothing else is allowed.
		files := m.snapshotAndTidy(t)
		if maps.Equal(files, filesAt(confirmed+1, tidiedAt)) {
			confirmed++
		} else if want := filesAt(confirmed, tidiedAt); !maps.Equal(files, want) {
			s.kill()
			t.Fatalf("after kill %d, at generation %d, these differ: %v", kill, confirmed, differing(files, want))
		}
		if tidiedAt = confirmed; m.hasUnfinishedChange() {
			t.Errorf("after kill %d a change is still unfinished", kill)
		}
		if kill == kills {
			s.kill()
			break
		}

		// Timing two changes first spreads the kills over the next two, however fast the disk is.
		started = time.Now()
		for range 2 {
			stettest.Must(t, changeTo(confirmed+1).land(owner))
			confirmed++
		}
		var killed atomic.Bool
		dead := make(chan struct{})
		time.AfterFunc(time.Duration(random.Int64N(int64(time.Since(started)))), func() {
			killed.Store(true)
			s.kill()
			close(dead)
		})
		for err == nil {
			if err = changeTo(confirmed + 1).land(owner); err == nil {
				confirmed++
			} else if !killed.Load() {
				t.Errorf("generation %d failed by itself: %v", confirmed+1, err)
			}
		}
		<-dead
		owner.Close()
		if !m.hasUnfinishedChange() {
			continue
		}
		if midCommit++; random.IntN(3) == 0 {
			m.killWhileStarting(time.Duration(random.Int64N(int64(startUp))))
			whileStarting++
		}
	}
	t.Logf("%d kills over %d changes; %d fell inside a commit, and %d more hit the start that was to recover it", kills, confirmed, midCommit, whileStarting)
	if midCommit == 0 {
		t.Error("no kill fell inside a commit")
	}
}

func (m machine) killWhileStarting(after time.Duration) {
	s := m.spawn()
	go func() { _, _ = s.own(nil) }()
	time.Sleep(after)
	s.kill()
}

func differing(got, want map[string]string) (names []string) {
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		gotText, has := got[name]
		if wantText, wanted := want[name]; has != wanted || gotText != wantText {
			names = append(names, fmt.Sprintf("%s (%.20q, want %.20q)", name, gotText, wantText))
		}
	}
	return names
}
