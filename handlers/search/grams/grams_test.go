package grams

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"stet/handlers/search/match"
)

func randomText(random *rand.Rand, words int) []rune {
	vocabulary := strings.Fields("static int Return ÉTÉ été 中文 ſ s K Привет _ ( ) ; 0 1 2 3 x y z q w 7 9")
	var text []rune
	for range words {
		text = append(text, []rune(vocabulary[random.IntN(len(vocabulary))])...)
	}
	return text
}

func holding(table *Table, literal string) Set {
	return table.Select(NewQuery([]match.Clause{{string(match.AppendFolded(nil, []byte(literal)))}}))
}

func TestABlockIsNeverMissedAndSeldomNamedInVain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	table := Table{Reserve: func(int64) bool { return true }}
	defer table.Close()
	var signer Signer
	texts := map[Column][]rune{}
	for round := range 3000 {
		text := randomText(random, 1+random.IntN(1<<random.IntN(11)))
		signature := signer.AppendSignatures(nil, []byte(string(text)))[0]
		if round%5 == 0 {
			signature.Squeeze()
		}
		column, _ := table.Add(signature)
		if texts[column] = text; round%3 == 0 {
			table.Remove(column)
			delete(texts, column)
		}
	}
	for _, column := range slices.Collect(holding(&table, "x").All()) {
		text := texts[column]
		start := random.IntN(len(text))
		part := string(text[start:min(len(text), start+1+random.IntN(12))])
		if !holding(&table, strings.ToUpper(part)).Has(column) {
			t.Fatalf("%q was missed", part)
		}
	}
	if all, vain := holding(&table, "x").Count, holding(&table, "nowhere at all").Count; all != len(texts) || vain > all/100 {
		t.Fatalf("%d of %d blocks are live, and %d were named in vain", all, len(texts), vain)
	}
}

func TestACrowdedBlockIsFoundByItsPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	line := make([]byte, 100_000)
	for i := range line {
		line[i] = 'A' + byte(random.IntN(26))
	}
	table := Table{Reserve: func(int64) bool { return true }}
	defer table.Close()
	for _, signature := range new(Signer).AppendSignatures(nil, line) {
		table.Add(signature)
	}
	for at := 0; at < len(line); at += 61 {
		part := string(line[at:min(len(line), at+300)])
		if table.Select(NewQuery([]match.Clause{{part}, {string(line[:20])}})).Count == 0 {
			t.Fatalf("the text at %d was missed", at)
		}
	}
	if count := holding(&table, "nowhereatallinthere").Count; count != 0 {
		t.Fatalf("%d pieces were named in vain", count)
	}
}

func TestEveryGramIsMarkedAndNoOther(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 140 {
		text := make([]byte, size+40)[:size]
		_, _ = random.Read(text[:cap(text)])
		var got, want [1 << maxWidthLog]byte
		for at := 0; at+gramBytes <= size; at++ {
			want[hashAt(text[at:])] = 1
		}
		if mark(&got, text); got != want {
			t.Fatalf("wrong for %d bytes", size)
		}
	}
}

func BenchmarkSignAndAdd(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var blocks [][]byte
	for range 64 {
		blocks = append(blocks, []byte(strings.Map(func(r rune) rune { return r % 128 }, string(randomText(random, 12_000))))[:16<<10])
	}
	table := Table{Reserve: func(int64) bool { return true }}
	defer table.Close()
	var signer Signer
	b.SetBytes(16 << 10)
	for i := 0; b.Loop(); i++ {
		signer.Reset()
		if table.Add(signer.AppendSignatures(nil, blocks[i%len(blocks)])[0]); i%10_000 == 0 {
			table.Close()
		}
	}
}
