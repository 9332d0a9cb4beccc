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

// absences are how programs report the files that the strict profile takes out of the home directory.
var absences = []string{"no such file", "enoent", "command not found", "does not exist"}

// refusedWrites are reported by programs, git above all, that then go on and exit with 0.
var refusedWrites = []string{"Read-only file system", "Device or resource busy", "could not write config file", "unable to unlink"}

// HintAfterSuccess warns if a run that exited with 0 was refused a write. Otherwise it is "".
func (c *Command) HintAfterSuccess(stderr string) string {
	if c.policy == nil || !slices.ContainsFunc(refusedWrites, func(phrase string) bool { return strings.Contains(stderr, phrase) }) {
		return ""
	}
	hint := "The exit code is 0, but the sandbox (" + c.Sandbox + ") seems to have refused a write, so the work may be only partly done. "
	if strings.Contains(stderr, "unable to unlink") {
		return hint + "Git left the files that stderr names as they were, and a commit would now record that as a change. " +
			"Run `git checkout -- PATH` for each, or remove it if the new commit lacks it, with unsandboxed: true."
	}
	return hint + "See stderr, and finish it with unsandboxed: true, which a person must approve."
}

// Hint explains the output of a failed run if confinement looks like the cause. Otherwise it is "".
func (c *Command) Hint(output string) string {
	if c.policy == nil {
		return ""
	}
	lowered := strings.ToLower(output)
	says := func(phrase string) bool { return strings.Contains(lowered, phrase) }
	names := func(path string) bool { return strings.Contains(output, path) }
	lacksNetwork := !c.hasNetwork() && slices.ContainsFunc(networkDenials, says)
	lacksFile := c.ByRule && slices.ContainsFunc(absences, says)
	if !lacksNetwork && !lacksFile && !slices.ContainsFunc(fileDenials, says) &&
		!slices.ContainsFunc(c.policy.pathsWith(hidden), names) && !slices.ContainsFunc(c.policy.concealed, names) {
		return ""
	}
	cause := "The sandbox (" + c.Sandbox + ") may have caused this. "
	switch {
	case c.ByRule:
		return cause + "A command that allow_commands covers has no network, cannot read secrets or most of the home directory, and can write only to the workspace " +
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
