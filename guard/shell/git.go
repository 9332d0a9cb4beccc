package shell

import (
	"os"
	"path/filepath"
	"strings"

	"stet/guard"
)

const maxPointerBytes = 4096

// gitDirOf finds where git keeps the repository that holds folder, or "". That is
// outside the folder for a subdirectory, a linked worktree or a submodule.
func gitDirOf(folder string) string {
	for dir := folder; !guard.TooBroad(dir); dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		info, err := os.Lstat(dotGit)
		if err != nil {
			continue
		}
		if info.IsDir() {
			return dotGit
		}
		// A command can write a .git file, so the place that it names must vouch for it.
		target := readPointer(dotGit)
		if shared := filepath.Dir(filepath.Dir(target)); filepath.Base(filepath.Dir(target)) == "worktrees" &&
			isGitDir(shared) && readPointer(filepath.Join(target, "gitdir")) == dotGit {
			return shared
		}
		if parent, _, isSubmodule := strings.Cut(target, "/.git/modules/"); isSubmodule && guard.Within(parent, dir) && !guard.TooBroad(parent) {
			return target
		}
		break
	}
	return ""
}

func isGitDir(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && isDir(filepath.Join(dir, "objects"))
}

// readPointer resolves the path in one of git's one-line files, or gives "".
func readPointer(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerBytes {
		return ""
	}
	line, _ := os.ReadFile(file)
	target := strings.TrimSpace(strings.TrimPrefix(string(line), "gitdir:"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return guard.RealPath(target)
}

func (p *policy) addGitDir(dir string, c *Command) {
	if p.accessAt(dir) == readOnly {
		p.add(dir, writable)
	}
	if c.Sandbox == Bubblewrap && !withinAny(p.workspace, dir) {
		p.guardGitDir(dir, c)
	}
}

// guardGitDir leaves objects, refs and the index writable, if the command may need them.
func (p *policy) guardGitDir(dir string, c *Command) {
	if p.accessAt(dir) != writable {
		return
	}
	if c.ByRule && !c.writesGit {
		p.guard(dir)
		return
	}
	if isGitDir(dir) {
		_ = os.Mkdir(filepath.Join(dir, "hooks"), 0o755) // only what exists can be made read-only
	}
	for _, name := range []string{"hooks", "config", "config.worktree", "commondir"} {
		p.guard(filepath.Join(dir, name))
	}
	p.guardGitDirsIn(filepath.Join(dir, "modules"), c)
	p.guardGitDirsIn(filepath.Join(dir, "worktrees"), c)
}

// guardGitDirsIn descends, because a submodule's name may have slashes in it.
func (p *policy) guardGitDirsIn(parent string, c *Command) {
	if info, err := os.Lstat(parent); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		switch dir := filepath.Join(parent, entry.Name()); {
		case !entry.IsDir() || len(p.guarded) >= maxGuardedPaths:
		case exists(filepath.Join(dir, "HEAD")):
			p.guardGitDir(dir, c)
		default:
			p.guardGitDirsIn(dir, c)
		}
	}
}
