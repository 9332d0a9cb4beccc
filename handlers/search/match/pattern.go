// Package match finds the lines of UTF-8 text that a query matches. The
// standard regexp package defines the answer; needles and automata reach it
// sooner, in time linear in the text.
package match

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"stet/guard/fault"
)

// MaxQueryBytes bounds a query, and so the work that each byte of text can cost.
const MaxQueryBytes = 8 << 10

// The automaton names an instruction in 16 bits.
const maxInstructions = 60_000

// Pattern is a compiled query. It is safe for concurrent use.
type Pattern struct {
	required []Clause
	// Every matching line holds one of the needles, unless it holds one of the
	// oddities: case variants, such as the Kelvin sign, of another byte length.
	needles  []needle
	oddities []needle
	// decisive says that a needle's hit is the match itself.
	decisive bool
	nonASCII bool
	// forward tells which lines match, and backward where the match starts.
	forward, backward func() *program
}

// Compile prepares a query, which is literal text unless isRegexp is set.
func Compile(query string, isRegexp, caseSensitive bool) (*Pattern, error) {
	if len(query) > MaxQueryBytes {
		return nil, fault.New(fault.InvalidArgument, "the query is longer than %d bytes", MaxQueryBytes).WithHint("Search for a distinctive part of it.")
	}
	source, flags := query, syntax.Perl
	if !isRegexp {
		source = literalSource(query)
	}
	if !caseSensitive {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(source, flags)
	if err != nil {
		return nil, badRegexp(err)
	}
	if anyLiteral(tree, func(r rune) bool { return r == '\n' }) {
		return nil, fault.New(fault.InvalidArgument, "the query has a line break in it, and a match lies within one line").
			WithHint("Search for one of its lines, and set context to see the others.")
	}
	tree = tree.Simplify()
	if budget := maxInstructions; !fits(tree, &budget) {
		return nil, badRegexp(errors.New("it is too large"))
	}
	pattern := &Pattern{
		required: requiredClauses(tree),
		nonASCII: anyLiteral(tree, func(r rune) bool { return r >= utf8.RuneSelf }),
		forward:  sync.OnceValue(func() *program { return newProgram(tree) }),
		backward: sync.OnceValue(func() *program { return newProgram(reversed(tree)) }),
	}
	if tree.Op == syntax.OpLiteral && !slices.Contains(tree.Rune, utf8.RuneError) {
		pattern.decisive = pattern.addNeedle(string(tree.Rune), tree.Flags&syntax.FoldCase != 0)
		return pattern, nil
	}
	for _, literal := range rarest(pattern.required) {
		pattern.addNeedle(literal, true)
	}
	return pattern, nil
}

// literalSource matches text in its composed and its decomposed form too. The
// two look the same, and macOS programs often write the second.
func literalSource(query string) string {
	forms := []string{query, norm.NFC.String(query), norm.NFD.String(query)}
	slices.Sort(forms)
	forms = slices.Compact(forms)
	for i, form := range forms {
		forms[i] = regexp.QuoteMeta(form)
	}
	return strings.Join(forms, "|")
}

func badRegexp(err error) error {
	return fault.New(fault.InvalidArgument, "the query is not a valid regular expression: %.300s", strings.TrimPrefix(err.Error(), "error parsing regexp: ")).
		WithHint("The syntax is RE2, with no look-around or back-references. To search for the text as it is, leave regex off.")
}

// fits counts down a bound on the tree's instructions, and stops when none are left.
func fits(tree *syntax.Regexp, budget *int) bool {
	*budget -= 2 + len(tree.Sub)
	if tree.Op == syntax.OpLiteral {
		*budget -= len(tree.Rune)
	}
	return *budget >= 0 && !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !fits(sub, budget) })
}

func anyLiteral(tree *syntax.Regexp, test func(rune) bool) bool {
	return tree.Op == syntax.OpLiteral && slices.ContainsFunc(tree.Rune, test) ||
		slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return anyLiteral(sub, test) })
}

func (p *Pattern) addNeedle(literal string, ignoreCase bool) (exact bool) {
	made, oddities, exact := newNeedle(literal, ignoreCase)
	p.needles = append(p.needles, made)
	for _, r := range oddities {
		odd, _, _ := newNeedle(string(r), false)
		if !slices.ContainsFunc(p.oddities, func(known needle) bool { return bytes.Equal(known.values, odd.values) }) {
			p.oddities = append(p.oddities, odd)
		}
	}
	return exact
}

// Required lists what the folded form of every matching line holds.
func (p *Pattern) Required() []Clause { return p.required }

// NonASCII reports whether the query spells out a character beyond ASCII.
func (p *Pattern) NonASCII() bool { return p.nonASCII }

// Hit is a matching line, as byte offsets. The line excludes its ending.
type Hit struct {
	LineStart, LineEnd int
	// Next is where the following line starts.
	Next int
	// start is negative until the match has been located.
	start int
}

// Scanner finds a pattern's lines in one text after another. It is not safe for concurrent use.
type Scanner struct {
	// Stopped, if set, is asked now and then during slow work. Once it says yes, lines may be missed.
	Stopped func() bool

	pattern           *Pattern
	forward, backward *automaton
	text              []byte
	// ahead holds each needle's next hit, so that no needle passes over a byte twice.
	ahead []int
}

// NewScanner makes a scanner for p.
func (p *Pattern) NewScanner() *Scanner { return &Scanner{pattern: p} }

// Reset starts on a text of whole lines.
func (s *Scanner) Reset(text []byte) {
	s.text, s.ahead = text, s.ahead[:0]
	if len(s.pattern.oddities) > 0 && !IsASCII(text) {
		for i := range s.pattern.oddities {
			if s.pattern.oddities[i].index(text, 0) < len(text) {
				return
			}
		}
	}
	for range s.pattern.needles {
		s.ahead = append(s.ahead, -1)
	}
}

// Next returns the first matching line at or after from, the start of a line.
func (s *Scanner) Next(from int) (Hit, bool) {
	if len(s.ahead) == 0 {
		at := s.run(s.text[from:])
		if at < 0 {
			return Hit{}, false
		}
		return s.lineAround(from, from+at), true
	}
	for {
		at := s.nextNeedle(from)
		if at == len(s.text) {
			return Hit{}, false
		}
		hit := s.lineAround(from, at)
		if s.pattern.decisive {
			hit.start = at
			return hit, true
		}
		if s.run(s.text[hit.LineStart:hit.Next]) >= 0 {
			return hit, true
		}
		from = hit.Next
	}
}

// Start returns the offset of the leftmost match in the line of a hit.
func (s *Scanner) Start(hit Hit) int {
	if hit.start >= 0 {
		return hit.start
	}
	if s.backward == nil {
		s.backward = newAutomaton(s.pattern.backward(), s.Stopped)
		s.backward.goesOn = true
	}
	return hit.LineStart + s.backward.leftmost(s.text[hit.LineStart:hit.LineEnd])
}

func (s *Scanner) nextNeedle(from int) int {
	first := len(s.text)
	for i := range s.ahead {
		if s.ahead[i] < from {
			s.ahead[i] = s.pattern.needles[i].index(s.text, from)
		}
		first = min(first, s.ahead[i])
	}
	return first
}

func (s *Scanner) run(text []byte) int {
	if s.forward == nil {
		s.forward = newAutomaton(s.pattern.forward(), s.Stopped)
	}
	return s.forward.find(text)
}

func (s *Scanner) lineAround(from, at int) Hit {
	hit := Hit{LineStart: from + bytes.LastIndexByte(s.text[from:at], '\n') + 1, LineEnd: len(s.text), Next: len(s.text), start: -1}
	if length := bytes.IndexByte(s.text[at:], '\n'); length >= 0 {
		hit.LineEnd, hit.Next = at+length, at+length+1
		if hit.LineEnd > hit.LineStart && s.text[hit.LineEnd-1] == '\r' {
			hit.LineEnd--
		}
	}
	return hit
}
