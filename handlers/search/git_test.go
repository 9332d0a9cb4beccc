package search

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func randomIgnoreFile(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var rules strings.Builder
	for range random.IntN(5) {
		rules.WriteString(pick("", "", "", "!", "!", "#", `\!`) + pick("", "", "/", "**/"))
		for range random.IntN(3) / 2 {
			rules.WriteString(pick("a/", "b/", "*/", "**/"))
		}
		rules.WriteString(pick("a", "b", "*", "**", "*.c", "x.*", "?.c", "[xy].[ch]", "[!x]*", `x\.c`, "*x*", `e\ `, "x.c", "[", "é*"))
		rules.WriteString(pick("", "", "", "/", "  ", "/ ") + pick("\n", "\n", "\r\n"))
	}
	return rules.String()
}

func TestIgnoresWhatGitDoes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dirs, contents := []string{"", "a/", "a/b/", "b/", "b/a/a/"}, files{}
	for _, dir := range dirs {
		for _, name := range []string{"x.c", "y.h", "!x.c", "e ", "é.txt"} {
			contents[dir+name] = ""
		}
	}
	f := open(t, newRoot(t, contents), modes["watch"])
	git := func(args ...string) string {
		output, err := exec.Command("git", append([]string{"-C", f.root}, args...)...).Output()
		must(t, err)
		return string(output)
	}
	git("init", "--quiet")
	random := rand.New(rand.NewPCG(4, 4))
	for range stress(200, 3000) {
		written := files{".git/info/exclude": randomIgnoreFile(random)}
		for _, dir := range dirs[:3] {
			written[dir+".gitignore"] = randomIgnoreFile(random)
		}
		for name, rules := range written {
			f.write(name, rules)
		}
		want := strings.FieldsFunc(git("ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
		if got := pathsOf(f.names(NameQuery{Recursive: true})); !slices.Equal(got, want) {
			t.Fatalf("under %q:\ngot  %q\nwant %q", written, got, want)
		}
	}
}
