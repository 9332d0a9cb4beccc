package handlers

import (
	"context"
	"slices"

	"stet/guard"
	"stet/guard/journal"
	"stet/handlers/paging"
)

const maxTrashEntries = 500

var _ = declareReader(Tool{
	Name:        "list_trash",
	Description: "List deleted files that restore_file can bring back, newest first.",
	Returns:     "`{entries: [{backup_path, path, size, deleted_at}], truncated, next_cursor}`; `deleted_at` is in milliseconds.",
}, listTrash)

type listTrashArguments struct {
	Cursor string `arg:"cursor" doc:"next_cursor from the previous call."`
}

type trashEntry struct {
	BackupPath string `json:"backup_path"`
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	DeletedAt  int64  `json:"deleted_at"`
}

type listTrashResult struct {
	Entries    []trashEntry `json:"entries"`
	Truncated  bool         `json:"truncated"`
	NextCursor string       `json:"next_cursor,omitzero"`
}

func listTrash(_ context.Context, call *Call, args *listTrashArguments) (any, error) {
	start, err := paging.Index(args.Cursor)
	if err != nil {
		return nil, err
	}
	if _, err := call.Locate("."); err != nil {
		return nil, err
	}
	trashed, err := trashedFiles(call)
	trashed, nextCursor := paging.Slice(trashed, start, maxTrashEntries)
	result := listTrashResult{Truncated: nextCursor != "", NextCursor: nextCursor}
	for _, file := range trashed {
		result.Entries = append(result.Entries, trashEntry{call.Scope.Name(file.BackupPath), call.Scope.Name(file.Path), file.Size, file.DeletedAt.UnixMilli()})
	}
	return result, err
}

type trashedFile struct {
	journal.TrashEntry
	backup guard.Path
	// wasSecret holds even if the name in the trash no longer shows it.
	wasSecret bool
}

// trashedFiles lists, newest first, the files in the trash that came from where the caller may look.
func trashedFiles(call *Call) ([]trashedFile, error) {
	var files []trashedFile
	for _, folder := range call.Scope.TrashFolders() {
		entries, err := call.Desk.Journal.Trash(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if origin, err := call.Scope.ResolveEntry(entry.Path); err == nil && (!origin.Gated() || call.Reviewer) {
				files = append(files, trashedFile{entry, call.Scope.TrashEntry(folder.Abs(), entry.BackupPath), origin.Secret()})
			}
		}
	}
	slices.SortStableFunc(files, func(a, b trashedFile) int { return b.DeletedAt.Compare(a.DeletedAt) })
	return files, nil
}
