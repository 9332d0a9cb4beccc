package search

import (
	"math"
	"path"
	"testing"
	"time"
)

// These time the engine alone, on STET_TREE or on Go's source. `make bench` times the whole program.

func BenchmarkBuild(b *testing.B) {
	root := realTree(b, ".")
	for b.Loop() {
		open(b, root, modes["watch"]).engine.Close()
	}
}

func BenchmarkSearch(b *testing.B) {
	root := realTree(b, ".")
	for _, mode := range []string{"watch", "stamps", "scan"} {
		b.Run(mode, func(b *testing.B) {
			f := open(b, root, modes[mode])
			draw := newSampler(f, 1)
			words, names := make([]string, 200), make([]string, 200)
			for i := range words {
				name := path.Base(draw.paths[draw.IntN(len(draw.paths))])
				words[i], names[i] = draw.word(), name[:min(len(name), 3+i%6)]
			}
			for class, query := range map[string]func(word string) TextQuery{
				"word":       func(word string) TextQuery { return TextQuery{Query: word} },
				"absent":     func(word string) TextQuery { return TextQuery{Query: word[:5] + "qz" + word[5:]} },
				"common":     func(string) TextQuery { return TextQuery{Query: "return"} },
				"regexp":     func(word string) TextQuery { return TextQuery{Query: word[:len(word)-2] + `\w*\(`, Regexp: true} },
				"no literal": func(string) TextQuery { return TextQuery{Query: `\b\w{31}\s+\w{29}\s+\d\b`, Regexp: true} },
			} {
				b.Run(class, func(b *testing.B) {
					timeEach(b, words, func(word string) {
						asked := query(word)
						asked.Limit = 100
						f.text(asked)
					})
				})
			}
			b.Run("names", func(b *testing.B) {
				timeEach(b, names, func(name string) { f.names(NameQuery{Pattern: name, CaseSensitive: true, Recursive: true}) })
			})
		})
	}
}

// timeEach adds the geometric mean, because a few slow queries decide the plain one.
func timeEach(b *testing.B, inputs []string, search func(string)) {
	logSum := 0.0
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		search(inputs[i%len(inputs)])
		logSum += math.Log(float64(time.Since(began)))
	}
	b.ReportMetric(math.Exp(logSum/float64(b.N)), "geomean-ns")
}
