package attach

import (
	"net"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A sidecar answers a small call within this time.
const eagerPeriod = 150 * time.Microsecond

// eagerConn stays awake for a moment after each request, because waking an idle
// processor for the answer takes about as long as the call itself.
type eagerConn struct {
	net.Conn
	raw syscall.RawConn
}

func eager(conn net.Conn) net.Conn {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil || runtime.NumCPU() < 2 {
		return conn
	}
	return eagerConn{conn, raw}
}

func (c eagerConn) Write(data []byte) (int, error) {
	written, err := c.Conn.Write(data)
	// With more threads, another is already waiting for the answer.
	if err != nil || runtime.GOMAXPROCS(0) > 1 {
		return written, err
	}
	_ = c.raw.Control(func(fd uintptr) {
		answer := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		for start := time.Now(); time.Since(start) < eagerPeriod; {
			if ready, _ := unix.Poll(answer, 0); ready != 0 {
				return
			}
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the sidecar may be waiting for this processor
		}
	})
	return written, nil
}
