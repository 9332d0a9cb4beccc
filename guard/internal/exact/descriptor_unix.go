//go:build unix

package exact

import "golang.org/x/sys/unix"

func walkToDescriptor(abs string, flag int) (int, error) {
	file, err := walkAndOpen(abs, flag, 0)
	if err != nil {
		return -1, err
	}
	defer file.Close()
	return unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
}
