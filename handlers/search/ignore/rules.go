// Package ignore applies git's ignore rules to a walk. It judges one entry at a
// time and trusts the walk to have judged the directories above it.
package ignore

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"stet/guard"
)

// FileName is the ignore file that any directory may hold.
const FileName = ".gitignore"

// Rules are those in force in one directory: a chain of ignore files, the
// strongest first. They are immutable. Nil Rules ignore nothing, at any depth.
type Rules struct {
	weaker *Rules
	// base is the directory that the patterns start from, as a Prefix.
	base     string
	text     string
	patterns func() []pattern
	// global is the text of the user's own ignore file, which starts again in each repository.
	global string
	// excludes is the text of the repository's own ignore file.
	excludes string
}

// Prefix spells a directory with slashes and a final slash, so that a name can follow it.
func Prefix(abs string) string { return strings.TrimSuffix(filepath.ToSlash(abs), "/") + "/" }

func startAt(dir, global, excludes string) *Rules {
	return (&Rules{global: global, excludes: excludes}).with(dir, global).with(dir, excludes)
}

func (r *Rules) with(dir, text string) *Rules {
	if text == "" {
		return r
	}
	patterns := sync.OnceValue(func() []pattern { return parse(text) })
	return &Rules{weaker: r, base: Prefix(dir), text: text, patterns: patterns, global: r.global, excludes: r.excludes}
}

// Enter returns the rules inside dir, given those around it and what it holds.
func (r *Rules) Enter(dir string, hasGit, hasIgnoreFile bool) *Rules {
	if r == nil {
		return nil
	}
	if hasGit {
		r = startAt(dir, r.global, repositoryExcludes(dir))
	}
	if hasIgnoreFile {
		r = r.with(dir, guard.ReadGitFile(filepath.Join(dir, FileName)))
	}
	return r
}

// Equal reports whether two chains come from the same texts in the same places.
func (r *Rules) Equal(other *Rules) bool {
	if r == other || r == nil || other == nil {
		return r == other
	}
	return r.base == other.base && r.text == other.text && r.global == other.global && r.weaker.Equal(other.weaker)
}

// Outdated reports whether the repository at dir, whose rules these are, has
// since changed its info/exclude. No walk goes there to notice.
func (r *Rules) Outdated(dir string) bool { return r.excludes != repositoryExcludes(dir) }

// Ignores judges the entry called name in the directory whose Prefix is dir.
func (r *Rules) Ignores(dir, name string, isDir bool) bool {
	for ; r != nil && r.patterns != nil; r = r.weaker {
		patterns := r.patterns()
		for i := len(patterns) - 1; i >= 0; i-- {
			if p := &patterns[i]; p.mayMatch(name) && p.matches(dir[len(r.base):], name, isDir) {
				return !p.negated
			}
		}
	}
	return false
}

// pattern is one line of an ignore file. The library decides what it matches;
// the other fields spare it nearly every name.
type pattern struct {
	// lastByte ends every name that matches, unless it is 0, and fragment lies in each.
	lastByte          byte
	fragment          string
	negated, anchored bool
	matcher           func() *gitignore.Matcher
}

func parse(text string) (patterns []pattern) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		glob, negated := strings.CutPrefix(line, "!")
		body := strings.TrimSuffix(strings.TrimRight(glob, " "), "/")
		if body == "" || line[0] == '#' {
			continue
		}
		p := pattern{negated: negated, anchored: strings.Contains(body, "/")}
		p.matcher = sync.OnceValue(func() *gitignore.Matcher {
			matcher := gitignore.New("")
			// The library lets an ignored parent decide for its children, unless the pattern is negated.
			matcher.AddPatterns([]byte("!"+glob), "")
			return matcher
		})
		if !strings.Contains(body, `\`) {
			p.findLiterals(body[strings.LastIndexByte(body, '/')+1:])
		}
		patterns = append(patterns, p)
	}
	return patterns
}

func (p *pattern) findLiterals(nameGlob string) {
	if nameGlob != "" && !strings.ContainsAny(nameGlob[len(nameGlob)-1:], "*?]") {
		p.lastByte = nameGlob[len(nameGlob)-1]
	}
	beforeClass, _, _ := strings.Cut(nameGlob, "[")
	for run := range strings.FieldsFuncSeq(beforeClass, func(r rune) bool { return r == '*' || r == '?' }) {
		if len(run) > len(p.fragment) {
			p.fragment = run
		}
	}
}

func (p *pattern) mayMatch(name string) bool {
	return p.lastByte == 0 || p.lastByte == name[len(name)-1]
}

func (p *pattern) matches(dir, name string, isDir bool) bool {
	if !strings.Contains(name, p.fragment) {
		return false
	}
	if p.anchored {
		name = dir + name
	}
	if isDir {
		name += "/"
	}
	return p.matcher().MatchDetail(name).Matched
}
