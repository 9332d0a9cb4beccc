package shell

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// auditArchitecture is 0 where the filter below would not be sound.
func auditArchitecture() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	}
	return 0
}

// refuseNetworkSockets leaves the calling thread only local kinds of socket.
// Landlock's own network rules miss Multipath TCP, and on most kernels UDP.
func refuseNetworkSockets() error {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifAbove = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		answer  = unix.BPF_RET | unix.BPF_K
		// Offsets in struct seccomp_data.
		callNumber, architecture, firstArgument = 0, 4, 16
		firstX32Call                            = 0x40000000
	)
	// Jt and Jf count the instructions to skip.
	filter := []unix.SockFilter{
		{Code: load, K: architecture},
		{Code: ifEqual, K: auditArchitecture(), Jf: 7},
		{Code: load, K: callNumber},
		{Code: ifAbove, K: firstX32Call, Jt: 5},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 4}, // a ring can open sockets unseen
		{Code: ifEqual, K: unix.SYS_SOCKET, Jf: 4},
		{Code: load, K: firstArgument},
		{Code: ifEqual, K: unix.AF_UNIX, Jt: 2},
		{Code: ifEqual, K: unix.AF_NETLINK, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENETUNREACH)},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
