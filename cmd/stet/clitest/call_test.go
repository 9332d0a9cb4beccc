//go:build unix

package clitest

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"stet/cmd/stet/stettest"
	"stet/guard/settings"
)

func TestArgumentForms(t *testing.T) {
	w := newWorld(t, "a=b é.txt", "one\ntwo\n")
	const object = `{"path": "a=b é.txt",` + "\r\n" + ` "limit": 1}`
	w.stet(0, "call", "read_file", "path=a=b é.txt", "limit=1").has("content", "one\n")
	w.stet(0, "call", "read_file", object).has("content", "one\n")
	utf16 := "\xff\xfe"
	for _, r := range object {
		utf16 += string([]byte{byte(r), 0})
	}
	for _, stdin := range []string{object, "\ufeff" + object, utf16} {
		command := w.command(stettest.Binary, "call", "read_file", "-")
		command.Stdin = strings.NewReader(stdin)
		w.launch(command).exits(0).has("content", "one\n")
	}
}

func TestValuesStayText(t *testing.T) {
	w := newWorld(t)
	for _, content := range []string{"null", "007", "[1]", `{"a":1}`, "", "$HOME `x` \\n"} {
		w.stet(0, "call", "write_file", "path=f", "content="+content, "allow_shrink=true", "--yes")
		w.Expect("f", content)
	}
	w.stet(0, "call", "apply_changes", `changes=[{"tool":"rename_file","arguments":{"from":"f","to":"g"}}]`, "--yes")
	w.expectNoFile("f")
}

func TestBadUsage(t *testing.T) {
	w := newWorld(t, "f", "")
	for message, words := range map[string][]string{
		"unknown command":       {"cal"},
		"unknown flag":          {"call", "read_file", "--bogus"},
		"name a tool":           {"call"},
		`no tool "read"`:        {"call", "read"},
		"is not key=value":      {"call", "read_file", "f"},
		"given twice":           {"call", "read_file", "path=f", "path=g"},
		"not valid JSON":        {"call", "read_file", `{"path":`},
		"stdin is empty":        {"call", "read_file", "-"},
		"not valid UTF-8":       {"call", "write_file", "path=f", "content=\xe9"},
		"takes a JSON array":    {"call", "apply_changes", "changes=x"},
		"does not exist":        {"call", "list_directory", "--root", "missing"},
		"is not a directory":    {"serve", "--root", "f"},
		"must be one of":        {"serve", "--scope-policy", "open"},
		"NAME=value":            {"serve", "--env", "A"},
		"not an absolute path":  {"serve", "--allow-paths", ""},
		"none of the others":    {"call", "list_directory", "--yes", "--auto-approve", "none"},
		"name a shell":          {"completion"},
		"needs a terminal":      {"review"},
		"accepts at most 1 arg": {"undo", "a", "b"},
		"change is empty":       {"undo", "", "--yes"},
		"so name none":          {"tools", "job", "--markdown"},
	} {
		if ended := w.stet(2, words...).prints(message); ended.stdout.Len() > 0 {
			t.Errorf("%q printed on stdout: %s", words, &ended.stdout)
		}
	}
}

func TestToolFailure(t *testing.T) {
	w := newWorld(t)
	if hint := w.stet(1, "call", "read_file", "path=missing").has("is_error", true, "code", "not_found").field("hint"); hint == "" {
		t.Error("no hint")
	}
	w.stet(1, "call", "read_file", "pth=x").has("code", "invalid_argument")
	w.stet(1, "call", "read_file", "path=missing", "--text").prints("not_found: missing does not exist")
	w.stet(0, "call", "run_command", "command=exit 7", "--yes").has("exit_code", 7)
	for _, background := range []string{"background=true", "Background=True"} {
		w.stet(1, "call", "run_command", "command=touch f", background, "--yes").has("code", "invalid_argument")
	}
	w.expectNoFile("f")
}

func TestWithoutAReviewer(t *testing.T) {
	w := newWorld(t, "f", "a\r\nb\r\n", ".env", "KEY=hidden\nMODE=a\n")
	refused := w.stet(3, patch("f", "a", "A")...).has("is_error", true, "code", "needs_review")
	if diff := refused.field("proposal", "diff").(string); !strings.Contains(diff, "-a\r\n+A\r\n") {
		t.Errorf("diff %q", diff)
	}
	w.Expect("f", "a\r\nb\r\n")
	w.stet(0, patch("f", "a", "A", "--yes")...).has("status", "committed")
	w.Expect("f", "A\r\nb\r\n")

	for _, words := range [][]string{
		{"call", "read_file", "path=.env", "--yes"},
		{"call", "delete_file", "path=.env", "--yes"},
		{"call", "write_file", "path=.env", "content=MODE=something else\n", "--yes"},
		{"call", "delete_file", "path=f", "permanent=true", "--yes"},
	} {
		if printed := w.stet(3, words...).stdout.String(); strings.Contains(printed, "hidden") {
			t.Errorf("%q leaked a secret: %s", words, printed)
		}
	}
	w.Expect(".env", "KEY=hidden\nMODE=a\n")
}

func TestEverySettingIsAFlag(t *testing.T) {
	w := newWorld(t)
	for _, command := range []string{"serve", "call", "review", "mcp"} {
		help := w.stet(0, command, "--help")
		for field := range reflect.TypeFor[settings.Settings]().Fields() {
			help.prints("--" + strings.ReplaceAll(field.Tag.Get("json"), "_", "-") + " ")
		}
	}
}

func TestFlagsLieOverTheConfigFile(t *testing.T) {
	w := newWorld(t, "f", "a\n", "../home/.config/stet/config.toml", "auto_approve = 'edits'\n", "../other/g", "g\n")
	w.stet(0, patch("f", "a", "b")...)
	w.stet(3, patch("f", "b", "c", "--auto-approve=none")...)
	w.stet(1, patch("f", "b", "c", "--read_only")...).has("code", "read_only")
	w.stet(1, "call", "write_file", "path=h", "content=abc", "--max-write-bytes=2").has("code", "too_large")
	w.stet(1, "call", "read_file", "path=f", "--deny-paths={e,f}").has("code", "sensitive_path")
	w.stet(1, "call", "read_file", "path=../other/g").has("code", "outside_workspace")
	w.stet(0, "call", "read_file", "path=../other/g", "--allow-paths=../other", "--index-memory=1MB").has("content", "g\n")
	w.stet(0, "call", "read_file", "path=g", "--root=../other").has("content", "g\n")
	w.stet(0, "call", "run_command", "command=printf %s $A", "--env=A=1,2=3", "--yes").has("stdout", "1,2=3")
}

func TestHomeIsAWorkspaceOnlyWhenNamed(t *testing.T) {
	w := newWorld(t)
	w.Root = w.Home
	w.stet(1, "call", "list_directory").prints("--root")
	w.stet(0, "call", "list_directory", "--root=.")
	w.stet(0, "doctor").prints("! workspace")
}

func TestPrompt(t *testing.T) {
	w := newWorld(t, "f", "one\ntwo\n")
	w.atTerminal(patch("f", "two", "2")...).answers(approval, "n").exits(1).sees("rejected")
	w.atTerminal(patch("f", "two", "2")...).answers(approval, "\x03").exits(130)
	w.Expect("f", "one\ntwo\n")
	person := w.atTerminal(patch("f", "two", "2")...).sees("-two", "+2").answers(approval, "y").exits(0).sees("committed")
	w.Expect("f", "one\n2\n")
	if !strings.Contains(person.raw(), "\x1b[32m+2") {
		t.Errorf("the diff has no colour: %q", person.raw())
	}
}

func TestPromptWithPipedStreams(t *testing.T) {
	w := newWorld(t)
	w.sitAt(w.command("sh", "-c", `stet call write_file path=f content=a > ../result`)).answers(approval, "y").exits(0)
	w.sitAt(w.command("sh", "-c", `echo '{"path":"g","content":"b"}' | stet call write_file -`)).answers(approval, "y").exits(0)
	w.sitAt(w.command("sh", "-c", `yes | stet call write_file path=h content=c`)).exits(3)
	w.sitAt(w.command("sh", "-c", `stet call write_file path=i content=d 2> ../errors`)).answers(approval, "y").exits(0)
	w.Expect("g", "b")
	w.expectNoFile("h")
	if result, _ := os.ReadFile(w.Path("../result")); !strings.HasPrefix(string(result), `{"status":"committed"`) {
		t.Errorf("stdout got %q", result)
	}
}

func TestTerminalIsRestored(t *testing.T) {
	w := newWorld(t)
	const script = `before=$(stty -g); stet call write_file path=f content=a; test "$before" = "$(stty -g)"`
	for _, key := range []string{"y", "\x03"} {
		stettest.Must(w, os.RemoveAll(w.Path("f")))
		w.sitAt(w.command("sh", "-c", script)).answers(approval, key).exits(0)
	}
}

func TestLiveOutputAndInterrupt(t *testing.T) {
	w := newWorld(t)
	w.atTerminal("call", "run_command", "command=expr 40 + 2; sleep 60").answers(approval, "y").answers("42\n", "\x03").exits(130)
	if shown := w.atTerminal("call", "run_command", "command=expr 40 + 2000002", "--yes").exits(0).text(); strings.Count(shown, "2000042") != 1 {
		t.Errorf("the output should show once:\n%s", shown)
	}
}

func TestTextCannotControlTheTerminal(t *testing.T) {
	const hostile, spelled = "\x1b]0;x\a\u202e\u009b", "<U+001B>]0;x<U+0007><U+202E><U+009B>"
	w := newWorld(t, "n"+hostile, "a"+hostile+"\n")
	for _, words := range [][]string{
		{"call", "read_file", "path=n" + hostile},
		{"call", "read_file", "path=missing" + hostile},
		{"call", "list_directory"},
		{"call", "search_text", "query=a"},
		patch("n"+hostile, "a", "b", "--yes"),
		{"history"},
		{"log"},
		{"call", "read_file", "path=n" + hostile, "--json"},
	} {
		person := w.atTerminal(words...)
		if words[len(words)-1] == "--json" {
			person.sees(`\u001b]0;x\u0007\u202e\u009b`)
		} else {
			person.sees(spelled)
		}
		_ = person.program.Wait()
		if strings.ContainsAny(person.text(), "\x1b\a\u202e\u009b") {
			t.Errorf("%q: %q", words, person.raw())
		}
	}
}
