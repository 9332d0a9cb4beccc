package attach

import (
	"io/fs"
	"net"
)

// Windows tells neither an owner nor a peer this way. Both socket directories
// lie in the user's profile, whose access list keeps other users out.

func isOurs(fs.FileInfo) bool { return true }

func othersMayEnter(fs.FileInfo) bool { return false }

func requireSameUser(net.Conn) error { return nil }
