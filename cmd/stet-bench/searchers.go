package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The sizes of a first page.
const (
	textLimit = 100
	nameLimit = 50
)

// hit is a matching line, or with no line a matching file.
type hit struct {
	Path string
	Line int
}

// query is a search with its right answer.
type query struct {
	text string
	// ofNames looks for a part of a file's name. The others look for lines.
	ofNames, regexp, ignoreCase bool
	// want is every hit in path order, but for stet's documented exclusions.
	want []hit
	// exists has the excluded hits too, which a peer may give.
	exists map[hit]bool
}

func (q *query) limit() int {
	if q.ofNames {
		return nameLimit
	}
	return textLimit
}

// stetTrial accepts only exactly the first page of the right answer.
func (q *query) stetTrial(call toolCaller) trial {
	tool, arguments := "search_text", object{"query": q.text, "regex": q.regexp, "case_sensitive": !q.ignoreCase, "limit": textLimit}
	if q.ofNames {
		tool, arguments = "search_files", object{"pattern": q.text}
	}
	return func() (time.Duration, error) {
		var result struct {
			Matches, Results []hit
			Total            int
			Truncated        bool
		}
		took, err := call(tool, arguments, &result)
		if err != nil {
			return 0, err
		}
		got, want := append(result.Matches, result.Results...), q.want[:min(len(q.want), q.limit())]
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		switch {
		case same < max(len(got), len(want)):
			err = fmt.Errorf("wrong answer to %q: after %d right hits come %.200s, not %.200s", q.text, same, fmt.Sprint(got[same:]), fmt.Sprint(want[same:]))
		case result.Truncated != (len(q.want) > len(want)), q.ofNames && result.Total != len(q.want):
			err = fmt.Errorf("wrong answer to %q, which has %d hits: total %d, truncated %v", q.text, len(q.want), result.Total, result.Truncated)
		}
		return took, err
	}
}

// peerSearch returns a peer's first page, in the peer's own order.
type peerSearch func(*query) ([]hit, time.Duration, error)

// shortfalls holds, for each peer, the queries on which it missed hits. Peers
// leave out files by rules of their own, so that is reported and not an error.
type shortfalls map[string]map[*query]bool

// trial refuses a hit that does not exist, unless the peer is fuzzy.
func (s shortfalls) trial(peer string, search peerSearch, q *query) trial {
	return func() (time.Duration, error) {
		got, took, err := search(q)
		if err != nil {
			return 0, err
		}
		right := 0
		for _, found := range got {
			if q.exists[found] {
				right++
			} else if peer != fffFuzzy {
				return 0, fmt.Errorf("wrong answer to %q: %v", q.text, found)
			}
		}
		if right < min(len(q.want), q.limit()) {
			if s[peer] == nil {
				s[peer] = map[*query]bool{}
			}
			s[peer][q] = true
		}
		return took, nil
	}
}

// fffProcess is peers/fff.mjs, which times fff from inside its own process.
type fffProcess struct{ *process }

func (b *bench) startFFF(at place) (f fffProcess, indexing time.Duration, err error) {
	if f.process, err = b.start(b.command(at, b.node, b.fffScript), false); err == nil {
		_, indexing, err = f.ask("index", object{"root": at.root})
	}
	return f, indexing, err
}

func (f fffProcess) ask(method string, params object) ([]hit, time.Duration, error) {
	var result struct {
		Nanoseconds time.Duration
		Matches     []hit
	}
	_, err := f.call(method, params, &result)
	return result.Matches, result.Nanoseconds, err
}

func (f fffProcess) grep(q *query) ([]hit, time.Duration, error) {
	return f.ask("grep", object{"query": q.text, "regex": q.regexp, "case_sensitive": !q.ignoreCase, "limit": textLimit})
}

func (f fffProcess) files(fuzzy bool) peerSearch {
	return func(q *query) ([]hit, time.Duration, error) {
		return f.ask("files", object{"pattern": q.text, "fuzzy": fuzzy, "limit": nameLimit})
	}
}

// ripgrepWalk makes ripgrep choose the files that stet does.
var ripgrepWalk = []string{"--no-config", "--hidden", "--no-require-git", "--no-ignore-dot", "--glob=!.git", "--glob=!node_modules"}

func (q *query) ripgrepArguments(more ...string) []string {
	arguments := slices.Concat(ripgrepWalk, more, []string{"--line-number", "--null", "--regexp", q.text})
	if !q.regexp {
		arguments = append(arguments, "--fixed-strings")
	}
	if q.ignoreCase {
		arguments = append(arguments, "--ignore-case")
	}
	return arguments
}

func parseRipgrepLine(line string) (hit, bool) {
	path, rest, _ := strings.Cut(line, "\x00")
	digits, _, _ := strings.Cut(rest, ":")
	number, err := strconv.Atoi(digits)
	return hit{path, number}, err == nil
}

func parsePathLine(line string) (hit, bool) { return hit{Path: line}, true }

// readHits runs ripgrep or fd as `| head` would: the clock stops at the limit's last hit.
func (b *bench) readHits(at place, limit int, parse func(string) (hit, bool), program string, args ...string) ([]hit, time.Duration, error) {
	command := b.command(at, program, args...)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, 0, err
	}
	start := time.Now()
	if err := command.Start(); err != nil {
		return nil, 0, err
	}
	var hits []hit
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<30)
	for len(hits) < limit && lines.Scan() {
		if found, ok := parse(lines.Text()); ok {
			hits = append(hits, found)
		}
	}
	took := time.Since(start)
	if len(hits) == limit || lines.Err() != nil {
		_ = command.Process.Kill()
		_ = command.Wait() // It reports the kill.
		return hits, took, lines.Err()
	}
	const nothingFound = 1
	if err := command.Wait(); err != nil && (command.ProcessState.ExitCode() != nothingFound || complaints.Len() > 0) {
		return nil, 0, errors.Join(fmt.Errorf("%s: %s", command, &complaints), err)
	}
	return hits, took, nil
}

func (b *bench) ripgrepIn(at place) peerSearch {
	return func(q *query) ([]hit, time.Duration, error) {
		return b.readHits(at, textLimit, parseRipgrepLine, b.ripgrep, q.ripgrepArguments()...)
	}
}

func (b *bench) fdIn(at place) peerSearch {
	return func(q *query) ([]hit, time.Duration, error) {
		return b.readHits(at, nameLimit, parsePathLine, b.fd,
			"--hidden", "--no-require-git", "--exclude=.git", "--type=file", "--case-sensitive", "--fixed-strings", "--", q.text)
	}
}
