//go:build !linux

package attach

import "net"

func eager(conn net.Conn) net.Conn { return conn }
