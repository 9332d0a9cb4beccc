package attach

import (
	"context"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"

	"stet/guard/fault"
)

// SocketVariable names the sidecar of the editor whose terminal a process runs in.
const SocketVariable = "STET_SOCKET"

// Find returns the sockets of the live sidecars whose workspace holds the
// resolved directory root: the one in STET_SOCKET, then the one focused last.
// It clears away what crashed sidecars left.
func Find(root string) []string {
	preferred := os.Getenv(SocketVariable)
	var sockets []string
	focused := map[string]time.Time{}
	for _, entry := range entries() {
		if entry.sweep() {
			continue
		}
		switch record, ok := entry.read(); {
		case ok && record.holdsAny(root):
			sockets, focused[record.Socket] = append(sockets, record.Socket), entry.focused()
		case ok && record.Socket == preferred:
			preferred = ""
		}
	}
	slices.SortStableFunc(sockets, func(a, b string) int { return focused[b].Compare(focused[a]) })
	// It has no record here if the editor runs with another home directory; the handshake then judges the root.
	if _, recorded := focused[preferred]; recorded || isSocket(preferred) {
		sockets = slices.Insert(slices.DeleteFunc(sockets, func(socket string) bool { return socket == preferred }), 0, preferred)
	}
	return sockets
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeSocket != 0
}

// Around returns the sockets, other than except, of the live sidecars whose
// workspace holds any of the resolved paths.
func Around(paths []string, except string) []string {
	var sockets []string
	for _, entry := range entries() {
		if record, ok := entry.read(); ok && record.Socket != except && record.holdsAny(paths...) && !entry.sweep() {
			sockets = append(sockets, record.Socket)
		}
	}
	return sockets
}

// Dial connects to a sidecar of this user.
func Dial(ctx context.Context, socket string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fault.From(fault.About("the sidecar at "+socket, err)).WithHint("Its editor may have closed. `stet doctor` shows what is running.")
	}
	if err := requireSameUser(conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return eager(conn), nil
}
