//go:build unix

package attach

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stet/guard/fault"
	"stet/guard/settings"
)

func freshHome(t *testing.T, below ...string) {
	t.Setenv("HOME", filepath.Join(t.TempDir(), filepath.Join(below...)))
	t.Setenv(SocketVariable, "")
}

func listen(t *testing.T, folders ...string) *Listener {
	t.Helper()
	l, err := Listen(folders)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// crash leaves what a killed process leaves: every file, and no lock.
func crash(l *Listener) {
	l.listener.(*net.UnixListener).SetUnlinkOnClose(false)
	l.listener.Close()
	l.lock.Close()
}

func expect(t *testing.T, got []string, want ...*Listener) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(socket string, l *Listener) bool { return socket == l.Socket() }) {
		t.Errorf("got %v, want the sockets of %v", got, want)
	}
}

func TestFindMatchesWholeFolders(t *testing.T) {
	freshHome(t)
	expect(t, Find("/ws"))
	l := listen(t, "/ws", "/second")
	for _, root := range []string{"/ws", "/ws/a/b", "/second"} {
		expect(t, Find(root), l)
	}
	for _, root := range []string{"/", "/ws-other"} {
		expect(t, Find(root))
	}
	l.SetFolders([]string{"/third"})
	expect(t, Find("/ws"))
	expect(t, Find("/third"), l)
	l.Close()
	l.SetFolders([]string{"/third"})
	l.Focus()
	if left, _ := os.ReadDir(settings.RunDir()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFindPrefersTheTerminalsEditorThenTheFocusedOne(t *testing.T) {
	freshHome(t)
	first, second, elsewhere := listen(t, "/ws"), listen(t, "/ws"), listen(t, "/other")
	expect(t, Find("/ws"), second, first)
	first.Focus()
	second.SetFolders([]string{"/ws", "/more"})
	expect(t, Find("/ws"), first, second)
	t.Setenv(SocketVariable, second.Socket())
	expect(t, Find("/ws"), second, first)
	t.Setenv(SocketVariable, elsewhere.Socket())
	expect(t, Find("/ws"), first, second)
	t.Setenv(SocketVariable, second.Socket())
	second.Close()
	expect(t, Find("/ws"), first)

	freshHome(t)
	t.Setenv(SocketVariable, first.Socket())
	expect(t, Find("/ws"), first)
}

func TestAround(t *testing.T) {
	freshHome(t)
	self, nested, dead := listen(t, "/ws"), listen(t, "/ws/sub"), listen(t, "/ws")
	crash(dead)
	expect(t, Around([]string{"/ws/a"}, self.Socket()))
	expect(t, Around([]string{"/ws/a", "/ws/sub/b"}, self.Socket()), nested)
	expect(t, Around([]string{"/ws/a"}, ""), self)
}

func TestConnectAndCleanUpAfterACrash(t *testing.T) {
	for name, below := range map[string]string{"short": "", "long": strings.Repeat("h", 150)} {
		t.Run(name, func(t *testing.T) {
			freshHome(t, below)
			l := listen(t, "/ws")
			for path, mode := range map[string]os.FileMode{l.Socket(): 0o600, filepath.Dir(l.Socket()): 0o700} {
				if info, err := os.Stat(path); err != nil || info.Mode().Perm() != mode {
					t.Errorf("%s: %v, %v", path, info, err)
				}
			}
			dialled, err := Dial(t.Context(), Find("/ws")[0])
			if err != nil {
				t.Fatal(err)
			}
			accepted, err := l.Accept()
			if err != nil {
				t.Fatal(err)
			}
			defer accepted.Close()
			_, _ = io.WriteString(dialled, "hello")
			dialled.Close()
			if got, _ := io.ReadAll(accepted); string(got) != "hello" {
				t.Errorf("received %q", got)
			}

			crash(l)
			expect(t, Find("/ws"))
			if left, _ := os.ReadDir(settings.RunDir()); len(left) > 0 || isSocket(l.Socket()) {
				t.Errorf("left behind: %v, socket %v", left, isSocket(l.Socket()))
			}
			if _, err := Dial(t.Context(), l.Socket()); !fault.Is(err, fault.NotFound) {
				t.Errorf("dialling the dead: %v", err)
			}
		})
	}
}

func TestALiveRecordOfAnotherFormatIsLeftAlone(t *testing.T) {
	freshHome(t)
	l := listen(t, "/ws")
	if err := os.WriteFile(l.entry.recordPath(), []byte(`{"version":2,"socket":"/x","folders":["/ws"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, Find("/ws"))
	if !isSocket(l.Socket()) {
		t.Error("its socket was removed")
	}
}

func TestPrivateDir(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	err := makePrivateDir(dir)
	if info, _ := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("mode %v, %v", info.Mode(), err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	if err := makePrivateDir(link); !fault.Is(err, fault.PermissionDenied) {
		t.Errorf("a link: %v", err)
	}
	if os.Chown(dir, os.Geteuid()+1, -1) != nil {
		return // only root can give a directory away
	}
	if err := makePrivateDir(dir); !fault.Is(err, fault.PermissionDenied) {
		t.Errorf("another user's: %v", err)
	}
}
