//go:build unix

package exact

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// The walk is what macOS and Windows use, so it is held to the same results here.
func TestALinkAnywhereIsRefused(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.Mkdir(root+"/d", 0o755), os.WriteFile(root+"/d/f", nil, 0o644), os.Symlink("d", root+"/l"), os.Symlink("f", root+"/d/l")); err != nil {
		t.Fatal(err)
	}
	for way, open := range map[string]func(string, int, fs.FileMode) (*os.File, error){"native": Open, "walk": walkAndOpen} {
		for name, want := range map[string]error{"d/f": nil, "d": nil, "l/f": syscall.ELOOP, "d/l": syscall.ELOOP, "d/x": fs.ErrNotExist, "d/f/x": syscall.ENOTDIR} {
			file, err := open(root+"/"+name, os.O_RDONLY, 0)
			if !errors.Is(err, want) {
				t.Errorf("%s %s: got %v, want %v", way, name, err, want)
			}
			file.Close()
		}
	}
	for _, lstat := range []func(string) (fs.FileInfo, error){Lstat, walkAndLstat} {
		if info, err := lstat(root + "/d/l"); err != nil || !isLink(info) {
			t.Errorf("a link in the last place: %v", err)
		}
	}
	if _, err := OpenDir(root + "/l"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("OpenDir of a link: %v", err)
	}
}
