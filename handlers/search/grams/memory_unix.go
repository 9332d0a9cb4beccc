//go:build unix

package grams

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const rowBytes = int(unsafe.Sizeof(row{}))

// allocateRows goes around the collector, which would let garbage grow as large as the table before it ran.
func allocateRows(count int) ([]row, error) {
	memory, err := unix.Mmap(-1, 0, count*rowBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	preferHugePages(memory)
	return unsafe.Slice((*row)(unsafe.Pointer(&memory[0])), count), nil
}

func releaseRows(rows []row) {
	_ = unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&rows[0])), len(rows)*rowBytes))
}
