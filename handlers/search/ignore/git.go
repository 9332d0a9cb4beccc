package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stet/guard"
	"stet/guard/settings"
)

// Around returns the rules that surround dir, to Enter it with. They start at
// its repository or, outside one, at folder, the workspace folder that holds it.
func Around(dir, folder string) *Rules {
	if folder == "" {
		folder = dir
	}
	lineage := []string{dir}
	for top := dir; !HoldsGit(top); lineage = append(lineage, top) {
		if top == filepath.Dir(top) {
			lineage = lineage[:slices.Index(lineage, folder)+1]
			return descend(lineage, folder, false)
		}
		top = filepath.Dir(top)
	}
	return descend(lineage, folder, true)
}

// descend enters each directory of a lineage, which lists the deepest first, except that one.
func descend(lineage []string, folder string, inRepository bool) *Rules {
	top := len(lineage) - 1
	rules := startAt(lineage[top], globalExcludes(), "")
	for i := top; i > 0; i-- {
		dir, child := lineage[i], lineage[i-1]
		rules = rules.Enter(dir, inRepository && i == top, true)
		// A workspace that an outer repository ignores, such as one for dotfiles, is no part of it.
		if len(child) <= len(folder) && rules.Ignores(Prefix(dir), filepath.Base(child), true) {
			return descend(lineage[:slices.Index(lineage, folder)+1], folder, false)
		}
	}
	return rules
}

// HoldsGit reports whether dir is the top of a work tree.
func HoldsGit(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil && (info.IsDir() || info.Mode().IsRegular())
}

// repositoryExcludes returns the text of info/exclude for the work tree at dir.
func repositoryExcludes(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	if text := guard.ReadGitFile(filepath.Join(gitDir, "info", "exclude")); text != "" {
		return text
	}
	// In a submodule or a linked work tree, .git is a file that points to the directory.
	target, isPointer := strings.CutPrefix(guard.ReadGitFile(gitDir), "gitdir:")
	if !isPointer {
		return ""
	}
	gitDir = resolveFrom(dir, target)
	if common := guard.ReadGitFile(filepath.Join(gitDir, "commondir")); common != "" {
		gitDir = resolveFrom(gitDir, common)
	}
	return guard.ReadGitFile(filepath.Join(gitDir, "info", "exclude"))
}

func resolveFrom(dir, path string) string {
	if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return guard.RealPath(filepath.Clean(path))
}

func globalExcludes() string {
	home := settings.Home()
	configDir := os.Getenv("XDG_CONFIG_HOME")
	if configDir == "" {
		configDir = filepath.Join(home, ".config")
	}
	path := filepath.Join(configDir, "git", "ignore")
	for _, config := range []string{filepath.Join(configDir, "git", "config"), filepath.Join(home, ".gitconfig")} {
		if named, ok := excludesFileIn(readUserFile(config)); ok {
			path = named
		}
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(home, rest)
	}
	return readUserFile(path)
}

// readUserFile follows links, which dotfile managers make of these files.
func readUserFile(path string) string {
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return guard.ReadGitFile(guard.RealPath(path))
}

// excludesFileIn finds core.excludesFile in the text of a git configuration file.
func excludesFileIn(config string) (path string, found bool) {
	inCore := false
	for line := range strings.Lines(config) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			var section string
			section, line, _ = strings.Cut(line[1:], "]")
			inCore = strings.EqualFold(section, "core")
		}
		key, value, _ := strings.Cut(line, "=")
		if !inCore || !strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(value), `"`); ok {
			value, _, _ = strings.Cut(quoted, `"`)
		} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
			value = value[:comment]
		}
		path, found = strings.ReplaceAll(strings.TrimSpace(value), `\\`, `\`), true
	}
	return path, found
}
