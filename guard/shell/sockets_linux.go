package shell

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"stet/guard"
)

// A socket is a way out of confinement: through one, a program can type in an
// editor, start a service or run a container. So commands reach only their own,
// those in the workspace, and the system's that look up names or take log lines.
func (c *Command) openSocketDirs() []string {
	dirs := []string{"/run/systemd/userdb", "/run/systemd/journal", "/var/lib/sss/pipes"}
	if c.hasNetwork() {
		dirs = append(dirs, "/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon")
	}
	return append(dirs, c.policy.workspace...)
}

// controlSockets are closed even if they lie in the workspace.
func controlSockets() []string {
	var sockets []string
	for _, name := range socketVariables {
		path, _, _ := strings.Cut(strings.TrimPrefix(os.Getenv(name), "unix:"), ",")
		if isSocket(path) {
			sockets = append(sockets, guard.RealPath(path))
		}
	}
	return sockets
}

// sessionDirs are where editors, terminals and the desktop put sockets, now or while a command runs.
func sessionDirs() []string {
	uid := strconv.Itoa(os.Getuid())
	candidates := []string{os.Getenv("XDG_RUNTIME_DIR"), "/run/user/" + uid, "/tmp/.X11-unix", "/tmp/tmux-" + uid, "/tmp/emacs" + uid}
	name := uid
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	candidates = append(candidates, filepath.Join(os.TempDir(), "nvim."+name))
	var dirs []string
	for _, dir := range candidates {
		if filepath.IsAbs(dir) && isDir(dir) && !guard.TooBroad(guard.RealPath(dir)) {
			dirs = append(dirs, guard.RealPath(dir))
		}
	}
	return dirs
}

// boundSockets lists the sockets that programs in this network namespace have bound to a path.
func boundSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	// Containers are given the engine's socket without its namespace.
	paths := []string{"/run/docker.sock", "/run/podman/podman.sock", os.Getenv("SSH_AUTH_SOCK")}
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(line, " /"); ok && !strings.Contains(line[:len(line)-len(path)], "@") {
			paths = append(paths, "/"+strings.TrimSuffix(path, "\n"))
		}
	}
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !isSocket(path) })
	for i, path := range paths {
		paths[i] = guard.RealPath(path)
	}
	return paths
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && info.Mode()&fs.ModeSocket != 0
}
