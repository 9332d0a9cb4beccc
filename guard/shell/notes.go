package shell

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const maxNamedPaths = 10

// Note says what a person should know now that c has ended, or is "".
func (c *Command) Note() string { return c.note }

// noteAftermath covers what mounts cannot: a path that did not exist, and git's view of a hidden one.
func (c *Command) noteAftermath(stderr io.Writer) {
	if c.Sandbox != Bubblewrap {
		return
	}
	var sentences []string
	if c.ByRule {
		made := slices.DeleteFunc(codeRunningPaths(survey(c)), func(path string) bool { return c.policy.ranCode[path] })
		if len(made) > 0 {
			sentences = append(sentences, "This unreviewed command created "+c.nameSome(made)+
				", which other programs may run with no sandbox. A person should look before they do.")
			fmt.Fprintf(stderr, "\nstet: %s\n", sentences[0]) // the output is all that a person sees of such a command
		}
	}
	if slices.Contains(strings.Fields(c.Text), "git") {
		if tracked := trackedFiles(c.policy.sensitive); len(tracked) > 0 {
			sentences = append(sentences, "Git tracks "+c.nameSome(slices.Collect(maps.Keys(tracked)))+
				", which commands cannot read, so git may fail or wrongly report a change there. Name other paths, or use unsandboxed: true.")
		}
	}
	c.note = strings.Join(sentences, " ")
}

// codeRunningPaths adds the files that would give a repository other hooks and config.
func codeRunningPaths(found findings) []string {
	paths := slices.Clone(found.runsCode)
	for _, path := range found.runsCode {
		for _, name := range []string{"commondir", "config.worktree"} {
			if inner := filepath.Join(path, name); filepath.Base(path) == ".git" && exists(inner) {
				paths = append(paths, inner)
			}
		}
	}
	return paths
}

func (c *Command) nameSome(paths []string) string {
	slices.Sort(paths)
	var names []string
	for _, path := range paths[:min(len(paths), maxNamedPaths)] {
		names = append(names, fmt.Sprintf("%q", c.Scope.Name(path)))
	}
	if more := len(paths) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}
