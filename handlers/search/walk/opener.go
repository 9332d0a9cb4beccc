package walk

import "stet/guard"

// Opener opens files in walk order. Once two in a row share a directory it
// keeps that open, which spares the system the rest of their paths.
type Opener struct {
	dir    *Dir
	handle guard.TreeHandle
	isOpen bool
}

// Open opens a file. The caller closes it.
func (o *Opener) Open(file File) (guard.TreeFile, error) {
	if file.Dir == o.dir && o.enter(file.Dir) == nil {
		return o.handle.OpenFile(file.Entry)
	}
	o.Close()
	o.dir = file.Dir
	return file.Dir.OpenFile(file.Entry)
}

// Close releases the directory that is kept open.
func (o *Opener) Close() {
	if o.isOpen {
		o.handle.Close()
	}
	*o = Opener{}
}

// Stamp describes a file without opening it.
func (o *Opener) Stamp(file File) (guard.TreeStamp, error) {
	if err := o.enter(file.Dir); err != nil {
		return guard.TreeStamp{}, err
	}
	return o.handle.StampOf(file.Entry)
}

func (o *Opener) enter(dir *Dir) (err error) {
	if dir != o.dir || !o.isOpen {
		o.Close()
		o.handle, err = dir.Open()
		o.dir, o.isOpen = dir, err == nil
	}
	return err
}
