package main

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	hugeLogBytes = 16_000_000
	tinyText     = "package sample\n"
)

func deepFiles() files {
	all := files{}
	for i := range 9 {
		maps.Copy(all, numbered(fmt.Sprintf("%s/part%d", deepDir, i), narrowDirFiles, tinyText))
	}
	return all
}

func (b *bench) newToolWorkspace(texts samples) (place, error) {
	at, err := b.newSampleWorkspace(texts, numbered(narrowDir, narrowDirFiles, tinyText), numbered(wideDir, wideDirFiles, tinyText), deepFiles())
	if err != nil {
		return at, err
	}
	return at, at.putLog(hugeLog, hugeLogBytes)
}

func baseNames(some files) (names []string) {
	for name := range some {
		names = append(names, path.Base(name))
	}
	return names
}

func readingCases(texts samples) []toolCase {
	// The reference server leaves the last newline off a head or a tail.
	lines := func(text string) []string { return []string{strings.TrimRight(text, "\n")} }
	plain := func(name, ours, theirs, path string, says []string, targets map[string]ratio) toolCase {
		arguments := object{"path": path}
		return toolCase{name: name, ours: request{ours, arguments}, theirs: request{theirs, arguments}, says: says, targets: targets}
	}
	size := func(text string) []string { return []string{strconv.Itoa(len(text))} }
	narrow, wide := baseNames(numbered(narrowDir, narrowDirFiles, "")), baseNames(numbered(wideDir, wideDirFiles, ""))
	return []toolCase{
		plain("`read_file` 4 KB", "read_file", "read_text_file", smallFile, []string{texts.small}, map[string]ratio{overLSP: 4, mcpAttached: 2}),
		{
			name: "`read_file` first 200 lines of 130 KB", says: lines(firstLines(texts.medium, 200)), targets: map[string]ratio{overLSP: 4},
			ours: request{"read_file", object{"path": mediumFile, "limit": 200}}, theirs: request{"read_text_file", object{"path": mediumFile, "head": 200}},
		},
		{
			name: "`read_file` first 2,000 lines of 900 KB", says: lines(firstLines(texts.large, 2000)),
			ours: request{"read_file", object{"path": largeFile, "limit": 2000}}, theirs: request{"read_text_file", object{"path": largeFile, "head": 2000}},
		},
		{
			name: "`read_file` last 100 lines of 16 MB", says: lines(strings.Repeat(logLine, 99)),
			ours: request{"read_file", object{"path": hugeLog, "tail": 100}}, theirs: request{"read_text_file", object{"path": hugeLog, "tail": 100}},
		},
		plain("`file_info` 4 KB", "file_info", "get_file_info", smallFile, size(texts.small), map[string]ratio{overLSP: 2}),
		plain("`file_info` 900 KB", "file_info", "get_file_info", largeFile, size(texts.large), nil),
		plain("`list_directory` 100 files", "list_directory", "list_directory", narrowDir, narrow, map[string]ratio{overLSP: 2}),
		plain("`list_directory` 100 files, sizes on both sides", "list_directory", "list_directory_with_sizes", narrowDir, narrow, nil),
		plain("`list_directory` 1,000 files", "list_directory", "list_directory", wideDir, wide, nil),
		{
			name: "`list_directory` tree of 900 files", says: append(narrow, "part0", "part8"),
			ours: request{"list_directory", object{"path": deepDir, "recursive": true}}, theirs: request{"directory_tree", object{"path": deepDir}},
		},
		searchFilesCase("100", narrowDir, narrowDir+"/file0042.go"),
		searchFilesCase("2,000", ".", narrowDir+"/file0042.go", wideDir+"/file0042.go", deepDir+"/part8/file0042.go"),
		{
			name: "`search_text` in 4 KB", says: []string{smallFile, strings.TrimSpace(markerLine)},
			ours: request{"search_text", object{"path": smallFile, "query": "benchmarkMarker"}},
		},
		{
			name: "`search_text` in 2,000 files", says: []string{smallFile, mediumFile, largeFile, strings.TrimSpace(markerLine)},
			ours: request{"search_text", object{"query": "benchmarkMarker"}},
		},
		{name: "`diagnostics`", ours: request{"diagnostics", object{"path": smallFile}}, says: []string{editorDiagnostic}, needsEditor: true},
	}
}

func searchFilesCase(among, dir string, found ...string) toolCase {
	return toolCase{
		name: "`search_files` in " + among + " files", says: found,
		ours:   request{"search_files", object{"path": dir, "pattern": "file0042"}},
		theirs: request{"search_files", object{"path": dir, "pattern": "**/*file0042*"}},
	}
}

func editRequest(path string) request {
	return request{"edit_file", object{"path": path, "edits": []object{{"oldText": markerLine, "newText": patchedLine}}}}
}

func batchRequest(some files) request {
	var changes []object
	for _, path := range slices.Sorted(maps.Keys(some)) {
		changes = append(changes, object{"tool": "patch_file", "arguments": patchArguments(path)})
	}
	return request{"apply_changes", object{"changes": changes}}
}

// carry makes a call, and passes one field of its answer on as an argument.
func carry(call request, field string) func(route) (object, error) {
	value := regexp.MustCompile(`\b` + field + `=(\S+)`)
	return func(via route) (object, error) {
		answer, _, err := via.ask(call.tool, call.arguments)
		if err != nil {
			return nil, err
		}
		found := value.FindStringSubmatch(answer)
		if found == nil {
			return nil, fmt.Errorf("wrong answer: %.300q has no %s", answer, field)
		}
		return object{field: found[1]}, nil
	}
}

func changingCases(texts samples) []toolCase {
	const file, other = "work/file.go", "work/other.go"
	var cases []toolCase
	for _, sample := range []struct{ size, text string }{{"4 KB", texts.small}, {"900 KB", texts.large}} {
		original, edited := files{file: sample.text}, files{file: patched(sample.text)}
		write := request{"write_file", object{"path": file, "content": patched(sample.text)}}
		patch, trash := request{"patch_file", patchArguments(file)}, request{"delete_file", object{"path": file}}
		for _, c := range []toolCase{
			{ours: write, theirs: write, before: original, after: edited},
			{ours: patch, theirs: editRequest(file), before: original, after: edited},
			{ours: request{"append_file", object{"path": file, "content": logLine}}, before: original, after: files{file: sample.text + logLine}},
			{
				ours: request{"rename_file", object{"from": file, "to": other}}, theirs: request{"move_file", object{"source": file, "destination": other}},
				before: files{file: sample.text, other: ""}, after: files{file: "", other: sample.text},
			},
			{ours: request{tool: "undo"}, prepare: carry(patch, "change_id"), before: original, after: original},
			{ours: request{tool: "restore_file"}, prepare: carry(trash, "backup_path"), before: original, after: original},
			{ours: trash, prepare: emptyTrash, before: original, after: files{file: ""}},
		} {
			c.name = fmt.Sprintf("`%s` %s", c.ours.tool, sample.size)
			cases = append(cases, c)
		}
	}
	slices.SortStableFunc(cases, func(a, b toolCase) int { return strings.Compare(a.ours.tool, b.ours.tool) })

	for _, n := range []int{2, 50} {
		original := numbered("work/batch", n, texts.small)
		cases = append(cases, toolCase{
			name: fmt.Sprintf("`apply_changes` %d patches", n), ours: batchRequest(original),
			before: original, after: numbered("work/batch", n, patched(texts.small)),
		})
	}
	return append(cases, listTrashCase(1), listTrashCase(100))
}

// emptyTrash keeps the trash from growing with the number of samples.
func emptyTrash(via route) (object, error) { return nil, via.put(files{".trash": ""}) }

func listTrashCase(entries int) toolCase {
	doomed := numbered("work/doomed", entries, tinyText)
	var deletes []object
	for path := range doomed {
		deletes = append(deletes, object{"tool": "delete_file", "arguments": object{"path": path}})
	}
	filled := map[place]bool{}
	return toolCase{
		name: fmt.Sprintf("`list_trash` %d", entries), ours: request{tool: "list_trash"}, says: slices.Collect(maps.Keys(doomed)),
		prepare: func(via route) (object, error) {
			if filled[via.place] {
				return nil, nil
			}
			filled[via.place] = true
			if _, err := emptyTrash(via); err != nil {
				return nil, err
			}
			if err := via.put(doomed); err != nil {
				return nil, err
			}
			_, _, err := via.ask("apply_changes", object{"changes": deletes})
			return nil, err
		},
	}
}

// sumCommand prints sumOutput, which its own text does not hold.
const sumCommand, sumOutput = "echo sum$((40+2))", "sum42"

func commandCases() []toolCase {
	return []toolCase{
		{name: "`run_command` `echo`", ours: request{"run_command", object{"command": sumCommand}}, says: []string{sumOutput}},
		{
			name: "`run_command` printing 16 MB", says: []string{logLine + sumOutput},
			ours: request{"run_command", object{"command": "cat " + hugeLog + "; " + sumCommand}},
		},
		{
			name: "`job` stopping a command", ours: request{"job", object{"stop": true}}, says: []string{"exit_code"},
			prepare: carry(request{"run_command", object{"command": "sleep 60", "background": true}}, "job_id"),
		},
	}
}
