package rpc

import "os"

// polled returns file as it is: Go's poller does not take an anonymous pipe on Windows.
func polled(file *os.File) (_ *os.File, restore func(), ok bool) { return file, func() {}, false }
