package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The classes of queries.
const (
	rare            = "rare"
	absent          = "absent"
	common          = "common"
	caseInsensitive = "case-insensitive"
	regexpClass     = "regexp"
	chinese         = "Chinese"
	noLiteral       = "regexp with no literal"
	names           = "file names"
)

const sampledFiles = 1000

// corpus draws queries from a tree. What it draws depends on the tree and the seed alone.
type corpus struct {
	*rand.Rand
	b     *bench
	at    place
	paths []string
	// Words are identifiers. A lone one is in one sampled file, and a frequent one in over 1% of them.
	loneWords, frequentWords, chineseWords []string
	// stems are the starts of file names, with nothing in them that a glob would read.
	stems []string
}

func (b *bench) newCorpus(at place) (*corpus, error) {
	c := &corpus{Rand: rand.New(rand.NewPCG(b.seed, 0)), b: b, at: at}
	listed, _, err := b.readHits(at, math.MaxInt, parsePathLine, b.ripgrep, append([]string{"--files"}, ripgrepWalk...)...)
	if err != nil {
		return nil, err
	}
	if len(listed) < sampledFiles {
		return nil, fmt.Errorf("%s has only %d files that are not ignored: does its .gitignore have a /* rule?", at.root, len(listed))
	}
	for _, file := range listed {
		c.paths = append(c.paths, file.Path)
	}
	slices.Sort(c.paths)
	stem := regexp.MustCompile(`^[\w-]{5,}`)
	for _, name := range c.paths {
		c.stems = append(c.stems, stem.FindAllString(path.Base(name), 1)...)
	}
	return c, errors.Join(c.collectWords(), c.collectChinese())
}

func (c *corpus) collectWords() error {
	// Each file offers one lone word at most, or huge generated headers would supply them all.
	identifier, filesWith := regexp.MustCompile(`\b[A-Za-z_]\w{4,39}\b`), map[string]int{}
	var offered []string
	for _, i := range c.Perm(len(c.paths))[:sampledFiles] {
		content, err := c.at.head(c.paths[i], 64<<10)
		if err != nil {
			return err
		}
		words := slices.Compact(slices.Sorted(slices.Values(identifier.FindAllString(string(content), -1))))
		for _, word := range words {
			filesWith[word]++
		}
		if len(words) > 0 && !isBinary(content) {
			offered = append(offered, c.pick(words))
		}
	}
	c.loneWords = slices.DeleteFunc(offered, func(word string) bool { return filesWith[word] > 1 || len(word) < 8 })
	c.frequentWords = slices.DeleteFunc(slices.Sorted(maps.Keys(filesWith)), func(word string) bool { return filesWith[word] <= sampledFiles/100 })
	if len(c.loneWords) == 0 || len(c.frequentWords) == 0 || len(c.stems) == 0 {
		return fmt.Errorf("%s does not look like source code", c.at.root)
	}
	return nil
}

// collectChinese takes phrases from the kernel's translated documentation.
func (c *corpus) collectChinese() error {
	phrase := regexp.MustCompile(`\p{Han}{4}`)
	for _, name := range c.paths {
		if strings.Contains(name, "/zh_CN/") {
			content, err := c.at.head(name, 8<<10)
			if err != nil {
				return err
			}
			c.chineseWords = append(c.chineseWords, phrase.FindAllString(string(content), -1)...)
		}
	}
	return nil
}

func (at place) head(name string, sizeBytes int64) ([]byte, error) {
	file, err := os.Open(at.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, sizeBytes))
}

func (c *corpus) pick(among []string) string { return among[c.IntN(len(among))] }

// candidate returns the i-th query of a class, and the range of hits that puts it in the class.
func (c *corpus) candidate(class string, i int) (q query, fewest, most int) {
	word := c.pick(c.loneWords)
	head, tail := word[:len(word)/2], word[len(word)/2:]
	switch class {
	case rare:
		return query{text: word}, 1, textLimit - 1
	case absent:
		other := c.pick(c.loneWords)
		return query{text: head + other[len(other)/2:]}, 0, 0
	case common:
		return query{text: c.pick(c.frequentWords)}, textLimit + 1, math.MaxInt
	case caseInsensitive:
		return query{text: strings.ToLower(word), ignoreCase: true}, 1, textLimit - 1
	case regexpClass:
		shapes := []string{head + "[A-Za-z0-9_]+" + tail[1:], "(" + word + "|" + c.pick(c.loneWords) + ")", head + ".*" + tail, word + "[^A-Za-z0-9_]"}
		return query{text: shapes[i%len(shapes)], regexp: true}, 1, textLimit - 1
	case chinese:
		return query{text: c.pick(c.chineseWords)}, 1, textLimit - 1
	case noLiteral:
		shapes := []string{"[A-Z]{%d}[0-9]{%d}[g-z]{3}", "[g-z]{%d}[0-9]{%d}[G-Z]{3}", "[0-9]{%d}[g-z]{%d}[0-9]{3}"}
		return query{text: fmt.Sprintf(shapes[i%len(shapes)], 5+c.IntN(4), 4+c.IntN(4)), regexp: true}, 0, textLimit - 1
	}
	return query{text: c.pick(c.stems), ofNames: true}, 1, math.MaxInt
}

// draw returns n queries of a class, each with its right answer.
func (c *corpus) draw(class string, n int) ([]*query, error) {
	var drawn []*query
	for tries := 0; len(drawn) < n; tries++ {
		if tries > 20*n {
			return nil, fmt.Errorf("%s does not yield %d queries of the class %q", c.at.root, n, class)
		}
		q, fewest, most := c.candidate(class, len(drawn))
		if err := c.solve(&q); err != nil {
			return nil, err
		}
		if fewest <= len(q.want) && len(q.want) <= most {
			drawn = append(drawn, &q)
		}
	}
	return drawn, nil
}

// solve fills in the right answer, which is ripgrep's.
func (c *corpus) solve(q *query) (err error) {
	var hits []hit
	if q.ofNames {
		for _, name := range c.paths {
			if strings.Contains(path.Base(name), q.text) {
				hits = append(hits, hit{Path: name})
			}
		}
	} else if hits, _, err = c.b.readHits(c.at, math.MaxInt, parseRipgrepLine, c.b.ripgrep, q.ripgrepArguments("--text", "--max-columns=1")...); err != nil {
		return err
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })

	q.exists = map[hit]bool{}
	excluded := false
	for i, found := range hits {
		if !q.ofNames && (i == 0 || found.Path != hits[i-1].Path) {
			if excluded, err = c.excludes(found.Path); err != nil {
				return err
			}
		}
		if q.exists[found] = true; !excluded {
			q.want = append(q.want, found)
		}
	}
	return nil
}

// excludes reports whether stet's documentation says that it does not search a file.
// Of the names of secrets, the two trees have only these.
func (c *corpus) excludes(name string) (bool, error) {
	content, err := c.at.head(name, 8<<10)
	return isBinary(content) || path.Ext(name) == ".pem" || path.Ext(name) == ".key", err
}

func isBinary(head []byte) bool {
	isUTF16 := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	return !isUTF16 && bytes.IndexByte(head, 0) >= 0
}
