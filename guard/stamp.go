package guard

import "io/fs"

// Stamp identifies one state of a file without reading it. The zero Stamp means unknown.
type Stamp struct {
	Size         int64  `json:"size"`
	ModifiedNano int64  `json:"modified_nano"`
	Inode        uint64 `json:"inode"`
}

// StampOf returns the stamp of the file that info describes.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size(), ModifiedNano: info.ModTime().UnixNano(), Inode: inode(info)}
}
