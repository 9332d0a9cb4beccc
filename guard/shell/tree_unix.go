//go:build unix

package shell

import (
	"syscall"
	"time"
)

const (
	// cleanUpGrace lets a stopped program remove its locks and temporary files.
	cleanUpGrace = 300 * time.Millisecond
	// killPatience bounds the wait for a process that is stuck in the kernel or belongs to another user.
	killPatience = 600 * time.Millisecond
	pollInterval = 2 * time.Millisecond
)

// descendants lists the living processes below root.
func descendants(root int) []int {
	children := livingChildren()
	found := children[root]
	delete(children, root)
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // a reused id could close a loop
	}
	return found
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended already
	}
}

// askToEnd sends SIGTERM to everything below root, and gives it a moment.
func askToEnd(root int) {
	signalAll(descendants(root), syscall.SIGTERM)
	pollUntil(cleanUpGrace, func() bool { return len(descendants(root)) == 0 })
}

// killUntil kills everything below root again and again, since a process may fork as it is listed.
func killUntil(childless <-chan struct{}, root int) {
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); {
		select {
		case <-childless:
			return
		case <-time.After(pollInterval):
			signalAll(descendants(root), syscall.SIGKILL)
		}
	}
}

func pollUntil(patience time.Duration, done func() bool) {
	for deadline := time.Now().Add(patience); !done() && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
}
