package handlers

import (
	"strings"
	"testing"

	"stet/guard"
	"stet/handlers/search"
)

func TestSearchResultsOnTheWire(t *testing.T) {
	call := newTestCall(t)
	engine := search.New(search.Config{Scope: call.Scope})
	call.Search = func() *search.Engine { return engine }
	putFile(t, call, "doc/README", "one\nNeedle\n\nneedle\n")
	putFile(t, call, ".env", "needle")

	for _, test := range []struct{ tool, arguments, want string }{
		{
			"search_text", `{"query":"needle","path":"doc","case_sensitive":true,"context":1}`,
			`{"root":"doc","query":"needle","matches":[{"path":"doc/README","line":4,"column":1,"content":"needle","before":[""]}],"count":1,"truncated":false,"skipped":[],"scope":"workspace"}`,
		},
		{"search_text", `{"query":"^$","regex":true}`, `"line":3,"column":1,"content":""}`},
		{"search_text", `{"query":"needle","files_only":true}`, `"matches":[{"path":"doc/README"}]`},
		{"search_text", `{"query":"needle","path":".env"}`, `"matches":[],"count":0,"truncated":false,"skipped":[".env"]`},
		{
			"search_files", `{"pattern":"READ"}`,
			`{"path":".","pattern":"READ","results":[{"path":"doc/README","size":19}],"total":1,"truncated":false,"skipped":[],"scope":"workspace"}`,
		},
		{"search_text", `{"query":"\\r$","regex":true}`, `line_endings`},
		{"search_text", `{"query":"\\bété\\b","regex":true}`, `only ASCII`},
		{"search_text", `{"query":"one|two"}`, `Set regex`},
		{"search_text", `{"query":"absent"}`, `include_ignored`},
		{"search_files", `{"glob":"doc/*"}`, `"total":1`},
		{"search_files", `{"pattern":"readme"}`, `"hint":"doc/README has it in another letter case.`},
		{"search_files", `{"pattern":"*.md"}`, `use glob`},
	} {
		result, plan, err := call.Run(t.Context(), Lookup(test.tool), []byte(test.arguments))
		if err != nil || plan != nil {
			t.Fatalf("%s: error %v, plan %v", test.arguments, err, plan)
		}
		if got := string(EncodeResult(result, guard.Inside)); !strings.Contains(got, test.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", test.arguments, got, test.want)
		}
	}
}
