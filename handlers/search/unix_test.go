//go:build unix

package search

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestLinksAndPipesAreNotFollowed(t *testing.T) {
	inEveryMode(t, needles("real ../outside/file", files{".env": "needle", "../rules": "real\n"}), func(f *fixture) {
		for link, target := range map[string]string{"dir": "../outside", "file": "../outside/file", "alias": ".env", "loop": ".", ".gitignore": "../rules"} {
			must(f, os.Symlink(target, f.path(link)))
		}
		must(f, syscall.Mkfifo(f.path("pipe"), 0o644))
		f.expectFiles(Where{}, "real")
		f.same(pathsOf(f.names(NameQuery{Recursive: true})), []string{".env", "real"})
	})
}

func TestSwappingADirectoryForALinkLeaksNothing(t *testing.T) {
	contents := files{"../outside/sub/leaked-name": ""}
	for i := range 20 {
		contents[fmt.Sprint("dir/sub/f", i)], contents[fmt.Sprint("../outside/sub/f", i)] = "needle", "needle leaked"
	}
	inEveryMode(t, contents, func(f *fixture) {
		must(f, os.Symlink("../outside", f.path("link")))
		var swapper sync.WaitGroup
		done := make(chan struct{})
		defer swapper.Wait()
		defer close(done)
		swapper.Go(func() {
			for {
				for _, move := range [][2]string{{"dir", "aside"}, {"link", "dir"}, {"dir", "link"}, {"aside", "dir"}} {
					_ = os.Rename(f.path(move[0]), f.path(move[1]))
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
		for range 150 {
			if seen := fmt.Sprint(f.text(TextQuery{Query: "needle"}), f.names(NameQuery{Recursive: true})); strings.Contains(seen, "leaked") {
				f.Fatal(seen)
			}
		}
	})
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	inEveryMode(t, needles("a closed/b locked", nil), func(f *fixture) {
		setModes := func(mode os.FileMode) {
			must(f, os.Chmod(f.path("closed"), mode))
			must(f, os.Chmod(f.path("locked"), mode))
		}
		setModes(0)
		f.same(f.expect(TextQuery{Query: "needle"}, "a:1:1:needle").Skipped, []string{"closed", "locked"})
		f.same(f.names(NameQuery{Recursive: true}).Skipped, []string{"closed"})
		setModes(0o755)
		f.expectFiles(Where{}, "a closed/b locked")
	})
}

func TestAWriteIsSeenUnderEveryHardLink(t *testing.T) {
	inEveryMode(t, files{"a/first": "plain hay"}, func(f *fixture) {
		must(f, os.Link(f.path("a/first"), f.path("second")))
		f.write("second", "needle")
		f.expectFiles(Where{}, "a/first second")
	})
}

func TestTheFolderItselfCanBeReplaced(t *testing.T) {
	inEveryMode(t, needles("old", nil), func(f *fixture) {
		must(f, os.Rename(f.root, f.root+".old"))
		f.write("new", "needle")
		f.expectFiles(Where{}, "new")
		f.write("newer", "needle")
		f.expectFiles(Where{}, "new newer")
	})
}
