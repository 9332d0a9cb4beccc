package shell

import (
	"slices"
	"strings"
)

var (
	fileDenials = []string{
		"read-only file system", "permission denied", "operation not permitted", "device or resource busy",
		"invalid cross-device link", "erofs", "eacces", "eperm", "no new privileges", "unsupported file type",
		"can only add regular files", "host key verification failed", "docker.sock", ".s.pgsql.",
	}
	networkDenials = []string{
		"network is unreachable", "could not resolve", "name resolution", "name or service not known", "no such host",
		"connection refused", "couldn't connect", "failed to connect", "dial tcp", "dial udp",
		"enotfound", "eai_again", "enetunreach", "econnrefused",
	}
)

// Hint explains the output of a failed run if confinement looks like the cause. Otherwise it is "".
func (c *Command) Hint(output string) string {
	if c.policy == nil {
		return ""
	}
	lowered := strings.ToLower(output)
	says := func(phrase string) bool { return strings.Contains(lowered, phrase) }
	names := func(path string) bool { return strings.Contains(output, path) }
	lacksNetwork := !c.hasNetwork() && slices.ContainsFunc(networkDenials, says)
	if !lacksNetwork && !slices.ContainsFunc(fileDenials, says) &&
		!slices.ContainsFunc(c.policy.pathsWith(hidden), names) && !slices.ContainsFunc(c.policy.concealed, names) {
		return ""
	}
	cause := "The sandbox (" + c.Sandbox + ") may have caused this. "
	switch {
	case c.ByRule:
		return cause + "A command that allow_commands covers has no network, cannot read secrets, and can write only to the workspace " +
			"and to temporary and cache directories. Run it again with review: true for the ordinary sandbox, or with unsandboxed: true for none."
	case lacksNetwork:
		cause += "The network setting is off."
	default:
		cause += "Commands can write only to the workspace, allow_paths, and temporary and cache directories. Keys and other programs' sockets are closed"
		if c.Sandbox == Bubblewrap {
			cause += ", and git's hooks and config and other code-running files are read-only"
		}
		cause += "."
	}
	return cause + " If the command needs more, run it again with unsandboxed: true, which a person must approve."
}
