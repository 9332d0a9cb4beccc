package handlers

import (
	"errors"
	"os"
	"testing"

	"stet/guard"
	"stet/guard/fault"
)

// FuzzArguments gives the file tools any arguments. They answer, plan or fail with a hint, and change nothing.
func FuzzArguments(f *testing.F) {
	tools := []string{"read_file", "file_info", "list_directory", "write_file", "patch_file", "append_file", "rename_file", "delete_file", "apply_changes"}
	for i := range tools {
		for _, seed := range []string{
			`{"path":"f","offset":"1","maxBytes":1,"line_numbers":"TRUE"}`, `{"path":"f","tail":1e30,"max_bytes":2}`, `{"path":"f","cursor":"3-ff"}`,
			`{"path":"f","search":"é","cursor":"1"}`, `{"path":"f","content":"x","encoding":"utf-16be","line_endings":"CRLF"}`, `{"path":".","cursor":"AGY"}`,
			`{"path":"f","old_text":"\n","new_text":"\r","replace_all":true}`, `{"from":"f","to":"d/g"}`, `{"path":"f"}`, `[]`, `{"path":null}`,
			`{"changes":"[{\"tool\":\"delete_file\",\"arguments\":{\"path\":\"f\"}},{\"tool\":\"append_file\",\"arguments\":{\"path\":\"f\",\"content\":1}}]"}`,
		} {
			f.Add(uint8(i), seed)
		}
	}
	call := newTestCall(f)
	const content = "one\r\né two\nthree"
	putFile(f, call, "f", content)
	f.Fuzz(func(t *testing.T, tool uint8, arguments string) {
		result, plan, err := call.Run(t.Context(), Lookup(tools[int(tool)%len(tools)]), []byte(arguments))
		if known, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || known.Hint == "") {
			t.Fatalf("%v has no code or no hint", err)
		}
		if err == nil && plan == nil && !EncodeResult(result, guard.Inside).IsValid() {
			t.Fatalf("%+v is not valid JSON", result)
		}
		if now, _ := os.ReadFile(call.Scope.Root() + "/f"); string(now) != content {
			t.Fatalf("the file became %q", now)
		}
	})
}

func TestEveryToolIsDescribed(t *testing.T) {
	for _, tool := range Catalogue(false) {
		if tool.Description == "" || tool.Returns == "" || tool.Risk == "" || !tool.InputSchema().IsValid() {
			t.Errorf("%s is incomplete", tool.Name)
		}
		for _, parameter := range tool.Parameters() {
			if parameter.Description == "" {
				t.Errorf("%s of %s has no description", parameter.Name, tool.Name)
			}
		}
	}
}
