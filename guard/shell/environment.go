package shell

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"stet/guard/fault"
)

// environment is a command's variables by name.
type environment map[string]string

// socketVariables name sockets through which a program can drive an editor or its terminal.
var socketVariables = strings.Fields(`STET_SOCKET NVIM NVIM_LISTEN_ADDRESS VSCODE_IPC_HOOK VSCODE_IPC_HOOK_CLI
	VSCODE_GIT_IPC_HANDLE EMACS_SOCKET_NAME TMUX KITTY_LISTEN_ON WEZTERM_UNIX_SOCKET`)

var controlVariables = strings.Fields(`VIM_SERVERNAME EMACS_SERVER_FILE TMUX_PANE STY ZELLIJ ZELLIJ_SESSION_NAME
	ELECTRON_RUN_AS_NODE GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS`)

// unattended turns off pagers, prompts and colour.
var unattended = strings.Fields(`PAGER=cat GIT_PAGER=cat MANPAGER=cat GH_PAGER=cat SYSTEMD_PAGER=cat AWS_PAGER=
	GIT_TERMINAL_PROMPT=0 GIT_EDITOR=false GIT_SEQUENCE_EDITOR=true GIT_MERGE_AUTOEDIT=no EDITOR=false VISUAL=false
	GCM_INTERACTIVE=never GH_PROMPT_DISABLED=1 SSH_ASKPASS_REQUIRE=never PIP_NO_INPUT=1 DEBIAN_FRONTEND=noninteractive
	TERM=dumb NO_COLOR=1 PYTHONUNBUFFERED=1`)

var (
	credentialParts = strings.Fields("TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL APIKEY ACCESSKEY PRIVATEKEY")
	credentialWords = strings.Fields("KEY KEYS PASS PAT AUTH AUTHORIZATION COOKIE DSN JWT SESSION WEBHOOK")
)

// credentialInValue finds a URL with a user, user:password@host, and the password of a query or a connection string.
var credentialInValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://[^/\s]*@|://[^/\s:]+:[^/\s]*[^/\s\d]\S*@|(^|[\s,;=])[\w.-]+:[^/\\\s]\S*@|(password|passwd|pwd|token|secret|(api|access|account)[-_]?key)\s*=`)
})

func newEnvironment(added map[string]string, strict bool) (environment, error) {
	env := environment{}
	env.setAll(os.Environ())
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasPrefix(name, "VSCODE_") || slices.Contains(socketVariables, name) || slices.Contains(controlVariables, name)
	})
	env.setAll(unattended)
	if env["GIT_CONFIG_COUNT"] == "" {
		// A detached git gc would be killed with the command, and could leave its locks behind.
		env.setAll([]string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=gc.autoDetach", "GIT_CONFIG_VALUE_0=false"})
	}
	if runtime.GOOS == "windows" {
		env.set("PYTHONIOENCODING", "utf-8")
	}
	for name, value := range added {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return nil, fault.New(fault.InvalidArgument, "the env setting has %q, which cannot be a variable", name).
				WithHint("Ask the user to correct the env setting.")
		}
		env.set(name, value)
	}
	if strict {
		env.tighten()
	}
	return env, nil
}

func (e environment) set(name, value string) {
	if runtime.GOOS == "windows" {
		name = strings.ToUpper(name)
	}
	e[name] = value
}

func (e environment) setAll(assignments []string) {
	for _, assignment := range assignments {
		if name, value, ok := strings.Cut(assignment, "="); ok && name != "" {
			e.set(name, value)
		}
	}
}

// tighten removes credentials, and whatever could make a judged word mean another program.
func (e environment) tighten() {
	maps.DeleteFunc(e, func(name, value string) bool {
		return isCredential(name, value) || name == "BASH_ENV" || strings.HasPrefix(name, "BASH_FUNC_")
	})
	if !e.gitConfigIsOwn() {
		maps.DeleteFunc(e, func(name, _ string) bool { return name == "GIT_CONFIG_COUNT" || isGitConfigPair(name) })
	}
	if dirs := slices.DeleteFunc(filepath.SplitList(e["PATH"]), func(dir string) bool { return !filepath.IsAbs(dir) }); len(dirs) > 0 {
		e["PATH"] = strings.Join(dirs, string(filepath.ListSeparator))
	} else {
		e["PATH"] = "/usr/bin:/bin" // an empty PATH means the current directory
	}
	if runtime.GOOS == "windows" {
		e.set("NoDefaultCurrentDirectoryInExePath", "1")
	}
}

func isGitConfigPair(name string) bool {
	return strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
}

// gitConfigIsOwn reports whether git's numbered variables are only stet's own.
// Others often carry tokens, and git refuses to start if a part of them is missing.
func (e environment) gitConfigIsOwn() bool {
	return e["GIT_CONFIG_COUNT"] == "1" && e["GIT_CONFIG_KEY_0"] == "gc.autoDetach"
}

func isCredential(name, value string) bool {
	name = strings.ToUpper(name)
	if isGitConfigPair(name) {
		return false
	}
	if credentialInValue().MatchString(value) {
		return true
	}
	return strings.HasSuffix(name, "_PWD") ||
		slices.ContainsFunc(credentialParts, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(credentialWords, word) })
}

func (e environment) list() []string {
	assignments := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		assignments = append(assignments, name+"="+e[name])
	}
	return assignments
}
