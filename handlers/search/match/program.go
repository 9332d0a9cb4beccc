package match

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// program is a compiled expression, with the ASCII bytes grouped into classes that it cannot tell apart.
type program struct {
	*syntax.Prog
	classes [utf8.RuneSelf]uint8
}

func newProgram(tree *syntax.Regexp) *program {
	compiled, _ := syntax.Compile(tree) // It fails on nothing that Parse accepts.
	p := &program{Prog: compiled}
	p.splitClasses(syntax.IsWordChar)
	p.splitClasses(func(r rune) bool { return r == '\n' })
	for i := range p.Inst {
		if inst := &p.Inst[i]; inst.Op == syntax.InstRune || inst.Op == syntax.InstRune1 {
			p.splitClasses(inst.MatchRune)
		}
	}
	return p
}

func (p *program) splitClasses(test func(rune) bool) {
	var renamed [2 * utf8.RuneSelf]uint8
	count := uint8(0)
	for b, class := range p.classes {
		half := 2 * int(class)
		if test(rune(b)) {
			half++
		}
		if renamed[half] == 0 {
			count++
			renamed[half] = count
		}
		p.classes[b] = renamed[half] - 1
	}
}

// reversed returns an expression that matches the same strings, read from their end.
func reversed(tree *syntax.Regexp) *syntax.Regexp {
	mirror := *tree
	mirror.Sub = make([]*syntax.Regexp, len(tree.Sub))
	for i, sub := range tree.Sub {
		mirror.Sub[len(tree.Sub)-1-i] = reversed(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		mirror.Rune = slices.Clone(tree.Rune)
		slices.Reverse(mirror.Rune)
	case syntax.OpBeginLine, syntax.OpBeginText:
		mirror.Op = syntax.OpEndText
	case syntax.OpEndLine, syntax.OpEndText:
		mirror.Op = syntax.OpBeginText
	}
	return &mirror
}
