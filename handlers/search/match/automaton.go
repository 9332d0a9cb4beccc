package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is named by the offset of its row in the table. Row 0 is unused, which
// leaves the values below rowSize free for other meanings.
type state = uint32

const (
	rowSize = 256

	unknown   state = 0
	matched   state = 1
	lineStart state = rowSize

	maxStates       = 2048
	maxThreadBytes  = 4 << 20
	maxRuneShortcut = 1 << 16
)

// What came before a position, as far as ^ and \b care.
const (
	afterNothing byte = iota
	afterWord
	afterOther

	// justMatched is added where a match ended before the last character.
	justMatched = 0x80
)

// automaton tells which lines match at one table look-up a byte. It is a DFA
// whose states are made when first reached, and forgotten when there are too many.
type automaton struct {
	program *program
	stopped func() bool
	// goesOn says that a match does not end the line.
	goesOn bool
	table  []state
	// keys describes each state: what came before, then the instructions that wait for a character.
	keys     []string
	keyBytes int
	byKey    map[string]state
	// byRune holds the steps that the table cannot: CR, and characters beyond ASCII.
	byRune map[uint64]state

	visited        []uint32
	visit          uint32
	stack, stepped []uint32
	key            []byte
}

func newAutomaton(p *program, stopped func() bool) *automaton {
	a := &automaton{program: p, stopped: stopped, visited: make([]uint32, len(p.Inst)), table: make([]state, 0, 16*rowSize)}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.table = append(a.table[:0], make([]state, rowSize)...)
	a.keys, a.keyBytes = append(a.keys[:0], ""), 0
	a.byKey, a.byRune = map[string]state{}, map[uint64]state{}
	a.intern([]byte{afterNothing})
}

func (a *automaton) intern(key []byte) state {
	if known, ok := a.byKey[string(key)]; ok {
		return known
	}
	made, kept := state(len(a.table)), string(key)
	a.table = append(a.table, make([]state, rowSize)...)
	a.keys, a.keyBytes, a.byKey[kept] = append(a.keys, kept), a.keyBytes+len(kept), made
	return made
}

// find returns an offset in the first matching line of text, or -1.
func (a *automaton) find(text []byte) int {
	current := lineStart
	for at := 0; at < len(text); {
		if current, at = follow(a.table, current, text, at); at == len(text) {
			break
		}
		if current = a.makeRoom(current); current == unknown {
			return -1
		}
		r, size := utf8.DecodeRune(text[at:])
		if r == '\r' && at+1 < len(text) && text[at+1] == '\n' {
			r, size = '\n', 2
		}
		if current = a.next(current, r); current == matched {
			return at
		}
		at += size
	}
	if len(text) > 0 && text[len(text)-1] != '\n' && a.next(current, '\n') == matched {
		return len(text) - 1
	}
	return -1
}

// follow takes known steps until it meets a byte that needs more thought.
func follow(table []state, current state, text []byte, at int) (state, int) {
	for ; at < len(text); at++ {
		next := table[int(text[at]):][current]
		if next < rowSize {
			break
		}
		current = next
	}
	return current, at
}

// leftmost reads a matching line from its end, with a reversed program, and returns where the first match starts.
func (a *automaton) leftmost(line []byte) (start int) {
	current := lineStart
	for at := len(line); at > 0; {
		if current = a.makeRoom(current); current == unknown {
			return start
		}
		r, size := utf8.DecodeLastRune(line[:at])
		if current = a.next(current, r); a.keys[current/rowSize][0]&justMatched != 0 {
			start = at
		}
		at -= size
	}
	if a.next(current, '\n') == matched {
		return 0
	}
	return start
}

// makeRoom forgets all states but current if there are too many, and returns its
// new name. Only such work is slow, so this is where a search that was stopped gets unknown.
func (a *automaton) makeRoom(current state) state {
	if len(a.keys) <= maxStates && a.keyBytes <= maxThreadBytes && len(a.byRune) <= maxRuneShortcut {
		return current
	}
	if a.stopped != nil && a.stopped() {
		return unknown
	}
	key := a.keys[current/rowSize]
	a.forget()
	return a.intern([]byte(key))
}

func (a *automaton) next(current state, r rune) state {
	if r >= utf8.RuneSelf || r == '\r' {
		shortcut := uint64(current)<<32 | uint64(r)
		next, ok := a.byRune[shortcut]
		if !ok {
			next = a.step(current, r)
			a.byRune[shortcut] = next
		}
		return next
	}
	next := a.table[current+state(r)]
	if next == unknown {
		next = a.step(current, r)
		for b, class := range a.program.classes {
			if class == a.program.classes[r] && b != '\r' {
				a.table[current+state(b)] = next
			}
		}
	}
	return next
}

// step works out where r leads from current, or that a match ends just before r.
func (a *automaton) step(current state, r rune) state {
	key := a.keys[current/rowSize]
	before, after := [...]rune{afterNothing: -1, afterWord: 'a', afterOther: ' '}[key[0]&^justMatched], r
	if r == '\n' {
		after = -1
	}
	a.stack = append(a.stack[:0], uint32(a.program.Start))
	for i := 1; i < len(key); i += 2 {
		a.stack = append(a.stack, uint32(key[i])|uint32(key[i+1])<<8)
	}
	isMatch := a.advance(syntax.EmptyOpContext(before, after), r)
	if isMatch && (!a.goesOn || r == '\n') {
		return matched
	}
	if r == '\n' {
		return lineStart
	}
	a.key = append(a.key[:0], afterOther)
	if syntax.IsWordChar(r) {
		a.key[0] = afterWord
	}
	if isMatch {
		a.key[0] |= justMatched
	}
	slices.Sort(a.stepped)
	for _, pc := range slices.Compact(a.stepped) {
		a.key = binary.LittleEndian.AppendUint16(a.key, uint16(pc))
	}
	return a.intern(a.key)
}

// advance runs the instructions on the stack up to r and over it, into stepped.
func (a *automaton) advance(holds syntax.EmptyOp, r rune) (isMatch bool) {
	a.visit++
	a.stepped = a.stepped[:0]
	for len(a.stack) > 0 {
		pc := a.stack[len(a.stack)-1]
		a.stack = a.stack[:len(a.stack)-1]
		if a.visited[pc] == a.visit {
			continue
		}
		a.visited[pc] = a.visit
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			isMatch = true
		case syntax.InstAlt, syntax.InstAltMatch:
			a.stack = append(a.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			a.stack = append(a.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				a.stack = append(a.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				a.stepped = append(a.stepped, inst.Out)
			}
		}
	}
	return isMatch
}
