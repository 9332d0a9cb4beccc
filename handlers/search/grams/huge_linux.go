package grams

import "golang.org/x/sys/unix"

// preferHugePages spares a query a page-table walk for each row that it reads.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
