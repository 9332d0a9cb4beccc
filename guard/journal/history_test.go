package journal

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"stet/guard/fault"
)

func (f *fixture) note(workspace, undoes string, size int) string {
	change, err := f.commitAll(Transaction{Workspace: workspace, Undoes: undoes, Steps: []Step{{Kind: Buffer, Path: f.at("a"), New: make([]byte, size)}}})
	f.must(err)
	return change.ID
}

func (f *fixture) expectHistory(limit int, want ...string) {
	f.Helper()
	changes, err := f.History([]string{f.root}, limit)
	f.must(err)
	var ids []string
	for _, change := range changes {
		if ids = append(ids, change.ID); change.Steps[0].New != nil {
			f.Error("a listing carries bytes")
		}
	}
	if !slices.Equal(ids, want) {
		f.Fatalf("the history is %v, want %v", ids, want)
	}
}

func TestHistoryCoversRelatedWorkspaces(t *testing.T) {
	f := newFixture(t, nil)
	f.expectHistory(0)
	same, inside, above := f.note(f.root, "", 1), f.note(f.abs("sub"), "", 1), f.note(f.base, "", 1)
	f.note(f.root+"-other", "", 1)
	f.expectHistory(0, above, inside, same)
	f.expectHistory(2, above, inside)
}

func TestUndoneFollowsAChainOfUndos(t *testing.T) {
	f := newFixture(t, nil)
	first := f.note(f.root, "", 1)
	for i, last := 0, first; i < 4; i++ {
		last = f.note(f.root+"-other", last, 1)
		loaded, err := f.Load(first)
		if f.must(err); loaded.Undone != (i%2 == 0) || f.history()[0].Undone != loaded.Undone {
			t.Fatalf("after %d undos, Undone is %v", i+1, loaded.Undone)
		}
	}
}

func TestUndoRemovesOnlyEmptyMadeDirectories(t *testing.T) {
	f := newFixture(t, tree{"old/": ""})
	change := f.mustCommit(f.create("old/d/e/a", "A"), f.create("used/b", "B"))
	f.populate(tree{"used/theirs": "T"})
	_, err := f.commitAll(Transaction{Undoes: change.ID, Steps: []Step{f.remove("old/d/e/a"), f.remove("used/b")}})
	f.must(err)
	f.expect(tree{"old/": "", "used/theirs": "T"})
}

func TestLoadDistrustsItsID(t *testing.T) {
	f := newFixture(t, nil)
	id := f.note(f.root, "", 1)
	for _, bad := range []string{"", ".", "../history/" + id, "../pruned", "0000000/../000", "00000000000000", id + "\x00", strings.Repeat("a", 1<<20)} {
		_, err := f.Load(bad)
		if f.expectCode(err, fault.NotFound); len(err.Error()) > 200 {
			t.Errorf("the message has %d bytes", len(err.Error()))
		}
	}
}

func TestPruning(t *testing.T) {
	f := newFixture(t, nil)
	var ids []string
	for range 5 {
		ids = slices.Insert(ids, 0, f.note(f.root, "", 10_000))
	}
	f.prune(time.Now())
	f.expectHistory(0, ids...)
	f.keep.changes = 4
	f.prune(time.Now())
	f.expectHistory(0, ids[:4]...)
	f.keep.bytes = 25_000
	f.prune(time.Now())
	f.expectHistory(0, ids[:2]...)

	// A commit starts the pruning, and the newest change stays whatever its size.
	huge := f.note(f.root, "", 30_000)
	f.Close()
	f.expectHistory(0, huge)
	f.prune(time.Now().Add(31 * day))
	_, err := f.Load(huge)
	f.expectCode(err, fault.NotFound)
}

func TestPruningIsDueHourlyAcrossRestarts(t *testing.T) {
	f := newFixture(t, nil)
	f.note(f.root, "", 1)
	f.must(os.Chtimes(f.path(prunedMarker), time.Time{}, time.Now().Add(-2*time.Hour)))
	f.restart()
	f.keep.changes = 1
	second := f.note(f.root, "", 1)
	f.Close()
	third := f.note(f.root, "", 1)
	f.Close()
	f.expectHistory(0, third, second)
}

func (f *fixture) trashedPaths() (paths []string) {
	entries, err := f.Trash(f.at("."))
	f.must(err)
	for _, entry := range entries {
		paths = append(paths, filepath.ToSlash(entry.Path[len(f.root)+1:]))
	}
	return paths
}

func TestTrashRemembersOrigins(t *testing.T) {
	f := newFixture(t, tree{"d/a": "A", "e/b": "B", "e/c": "C"})
	expect := func(want ...string) {
		t.Helper()
		if got := f.trashedPaths(); !slices.Equal(got, want) {
			t.Fatalf("the trash lists %v, want %v", got, want)
		}
	}
	expect()
	f.mustCommit(f.trash(1, "d/a"))
	f.mustCommit(f.trash(2, "e/b"), f.trash(3, "e/c"))
	f.populate(tree{".trash/by hand": "H"})
	f.must(os.Chtimes(f.abs(".trash/by hand"), time.Time{}, time.Unix(1e9, 0)))
	expect("e/b", "e/c", "d/a", "by hand")

	f.must(os.Remove(f.abs(trashed(3, "c"))))
	f.prune(time.Now().Add(100 * day))
	f.expectHistory(0)
	expect("e/b", "d/a", "by hand")
	if origins, _ := f.list(originsDir); len(origins) != 2 {
		t.Errorf("kept the origins %v", origins)
	}

	moved := openFixture(t, filepath.Join(f.base, "moved"))
	f.must(os.Rename(f.abs(".trash"), moved.abs(".trash")))
	moved.Journal, f = f.Journal, moved
	expect("e/b", "d/a", "by hand")
}

func TestGitDoesNotSeeTheTrash(t *testing.T) {
	for name, files := range map[string]tree{
		"new": {}, "without an ignore file": {".trash/": ""}, "with an empty one": {".trash/.gitignore": ""},
		"with the user's own": {".trash/.gitignore": ".gitignore\n# not *"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files)
			f.populate(tree{"a": "A"})
			git := func(args ...string) string {
				command := exec.Command("git", append([]string{"-C", f.root}, args...)...)
				command.Env = []string{"HOME=" + f.base}
				output, err := command.Output()
				if err != nil {
					t.Skipf("git: %v", err)
				}
				return string(output)
			}
			git("init")
			f.mustCommit(f.trash(1, "a"))
			if status := git("status", "--porcelain"); status != "" {
				t.Fatalf("git sees %s", status)
			}
		})
	}
}

func TestTrashThatIsALinkIsRefused(t *testing.T) {
	f := newFixture(t, tree{"a": "A", "elsewhere/x": "X", ".trash": "-> elsewhere"})
	_, err := f.commit(Step{Kind: Trash, Path: f.at("a"), To: f.scope.TrashEntry(f.root, TrashPath(f.root, "a"))})
	f.expectCode(err, fault.NotADirectory)
	if listed := f.trashedPaths(); listed != nil {
		t.Errorf("listed %v", listed)
	}
}

func TestShortenedNamesKeepBothEnds(t *testing.T) {
	for _, letter := range []string{"a", "é", "语", "😀"} {
		for count := range 250 / len(letter) {
			name := filepath.Base(TrashPath("/ws", ".env."+strings.Repeat(letter, count)+".k"))
			if _, original := splitTrashName(name); len(name) > 255 || !utf8.ValidString(name) || !strings.HasPrefix(original, ".env.") || !strings.HasSuffix(name, ".k") {
				t.Fatalf("%d bytes: %q", len(name), name)
			}
		}
	}
}
