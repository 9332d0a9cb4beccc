package journal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"stet/guard"
	"stet/guard/fault"
)

func mount(t *testing.T, source, target, kind string, flags uintptr, options string) {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		t.Skipf("cannot mount (%v); run the tests under `unshare -Urm`", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(target, unix.MNT_DETACH) })
}

func mountVolume(t *testing.T, dir string, bytes int) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	mount(t, "tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%d", bytes))
}

func TestMoveAcrossVolumesKeepsModeAndTime(t *testing.T) {
	f := newFixture(t, tree{"a": "A"})
	mountVolume(t, f.abs("v"), 1<<20)
	then := time.Unix(1e9, 0)
	f.must(os.Chmod(f.abs("a"), 0o550))
	f.must(os.Chtimes(f.abs("a"), then, then))
	change := f.mustCommit(f.move("a", "v/a"))
	f.expect(tree{"v/a": "A"})
	info, _ := os.Stat(f.abs("v/a"))
	if !change.CrossVolume || info.Mode() != 0o550 || !info.ModTime().Equal(then) || change.Steps[0].Stamp != guard.StampOf(info) {
		t.Fatalf("%+v left mode %v and time %v", change, info.Mode(), info.ModTime())
	}
}

func TestSourceWrittenDuringACopyIsKept(t *testing.T) {
	f := newFixture(t, tree{"a": "A"})
	mountVolume(t, f.abs("v"), 1<<20)
	f.before("set time", 1, func() error { f.appendOutside("a", " and more"); return nil })
	_, err := f.commit(f.move("a", "v/a"))
	f.expectCode(err, fault.Stale)
	f.expect(tree{"a": "A and more", "v/": ""})
}

// The disk is given one more page each time, so it fills at every stage of the commit in turn.
func TestFullDisk(t *testing.T) {
	page := os.Getpagesize()
	text := func(letter string, pages int) string { return strings.Repeat(letter, pages*page) }
	for _, volume := range []string{"ws", "state", "."} {
		t.Run(volume, func(t *testing.T) {
			base := guard.RealPath(t.TempDir())
			mountVolume(t, filepath.Join(base, volume), 128*page)
			f := openFixture(t, base)
			mountVolume(t, f.abs("v"), 16*page)
			f.populate(tree{"a": text("a", 3), "log": "1\n", "linked": "l", "twin": "= linked", "v/far": text("f", 3), "t": "t"})
			before := f.snapshot()
			filler := filepath.Join(base, volume, "filler")
			_ = os.WriteFile(filler, []byte(text("x", 128)), 0o666)
			for failures := 0; ; failures++ {
				info, _ := os.Stat(filler)
				f.must(os.Truncate(filler, min(info.Size(), info.Size()-int64(min(failures, 1)*page))))
				_, err := f.commit(
					f.write("a", text("a", 3), "small"), f.write("a", "small", text("b", 4)), f.create("d/new", text("n", 2)), f.trash(1, "t"),
					f.write("linked", "l", text("l", 3)), f.move("v/far", "near"), f.append("log", text("2", 3)),
				)
				if err == nil {
					if failures < 10 {
						t.Fatalf("only %d commits met a full disk", failures)
					}
					break
				}
				if f.expectCode(err, fault.IO); !strings.Contains(err.Error(), "no space left") {
					t.Fatal(err)
				}
				if volume == "ws" {
					content, _ := os.ReadFile(filler)
					before["filler"] = string(content)
				}
				f.expect(before)
				f.expectNothingPending()
			}
			f.must(os.Remove(filler))
			f.recover()
			f.expect(tree{
				"a": text("b", 4), "d/new": text("n", 2), "linked": text("l", 3), "twin": text("l", 3), "near": text("f", 3),
				"log": "1\n" + text("2", 3), "v/": "", trashed(1, "t"): "t", ".trash/.gitignore": "*\n",
			})
		})
	}
}

func TestReadOnlyVolumeChangesNothing(t *testing.T) {
	f := newFixture(t, tree{"a": "A"})
	mountVolume(t, f.abs("v"), 1<<20)
	f.populate(tree{"v/b": "B"})
	f.must(unix.Mount("", f.abs("v"), "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	for _, step := range []Step{f.write("v/b", "B", "b"), f.create("v/d/c", "c"), f.append("v/b", "b"), f.remove("v/b"), f.move("v/b", "b")} {
		_, err := f.commit(f.write("a", "A", "a"), step)
		f.expectCode(err, fault.PermissionDenied)
		f.expect(tree{"a": "A", "v/b": "B"})
		f.expectNothingPending()
	}
}

func TestFileThatIsAMountPoint(t *testing.T) {
	f := newFixture(t, tree{"real": "old", "mounted": ""})
	mount(t, f.abs("real"), f.abs("mounted"), "", unix.MS_BIND, "")
	f.mustCommit(f.write("mounted", "old", "new"))
	f.expect(tree{"real": "new", "mounted": "new"})
}

// Shutting ext4 down without flushing its log loses what a power cut would.
func TestPowerCutAtEveryPoint(t *testing.T) {
	if os.Getenv("STET_STRESS") == "" || os.Geteuid() != 0 {
		t.Skip("needs root, mkfs.ext4 and STET_STRESS=1")
	}
	const shutDown, withoutFlush = 0x8004587d, 2
	// A child that another test is starting briefly holds our open files, which blocks unmounting.
	var alone sync.Mutex
	atEveryPoint(t, func(t *testing.T, name string, n int) bool {
		alone.Lock()
		defer alone.Unlock()
		s := scenarios[name]
		run := func(command ...string) {
			if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %v: %s", command, err, output)
			}
		}
		// The workspace, the state and a second volume each lose their own last writes.
		base := guard.RealPath(t.TempDir())
		volumes := []string{filepath.Join(base, "state"), filepath.Join(base, "ws")}
		if s.mounted != "" {
			volumes = append(volumes, filepath.Join(base, "ws", s.mounted))
		}
		image := func(i int) string { return fmt.Sprintf("%s/%d.img", base, i) }
		mountAll := func() {
			for i, dir := range volumes {
				_ = os.Mkdir(dir, 0o777)
				run("mount", "-o", "loop", image(i), dir)
				_ = os.Remove(filepath.Join(dir, "lost+found"))
			}
		}
		unmountAll := func() { run("umount", "--recursive", volumes[0], volumes[1]) }
		for i := range volumes {
			run("mkfs.ext4", "-q", image(i), "8M")
		}
		mountAll()
		defer unmountAll()
		f := openFixture(t, base)
		f.populate(s.before)
		before := f.snapshot()
		run(append([]string{"sync", "--file-system"}, volumes...)...)
		cutPower := func() error {
			for _, dir := range volumes {
				if file, err := os.Open(dir); err == nil {
					_ = unix.IoctlSetPointerInt(int(file.Fd()), shutDown, withoutFlush)
					file.Close()
				}
			}
			return unix.EIO
		}
		var reached atomic.Bool
		f.beforeMutation = counting(anyOperation, n, func() error { reached.Store(true); return cutPower() })
		_, err := f.commit(s.steps(f)...)
		_ = cutPower()
		unmountAll()
		mountAll()
		report := f.recover()
		if whole := s.expectWholeOrAbsent(f, before); err == nil && !whole {
			t.Fatalf("a change that was reported as committed is gone: %s", report)
		}
		return reached.Load()
	})
}
