package shell

import (
	"context"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const zombieState = 5 // SZOMB in sys/proc.h

func (c *Command) run(ctx context.Context, stdout, stderr io.Writer, started func()) (int, error) {
	return c.runSupervised(ctx, nil, stdout, stderr, started)
}

func ownExecutable() (string, error) { return os.Executable() }

func spawnSupervised(_ string, arguments []string, attributes *syscall.ProcAttr) (int, error) {
	return syscall.ForkExec(arguments[0], arguments, attributes)
}

func livingChildren() map[int][]int {
	children := map[int][]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, process := range processes {
		if parent := int(process.Eproc.Ppid); process.Proc.P_stat != zombieState {
			children[parent] = append(children[parent], int(process.Proc.P_pid))
		}
	}
	return children
}
