package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/stage"
)

// The modes of new files and folders, before the umask.
const (
	fileMode   = 0o666
	folderMode = 0o777
)

// prepare checks that text may be written to f, and makes its folders. It describes the file that
// is there now, or returns nil if there is none.
func (o Options) prepare(f *file, text string) (fs.FileInfo, error) {
	if size := int64(len(text)); size > o.MaxBytes {
		return nil, o.tooLarge(size)
	}
	old, err := f.stat()
	switch {
	case errors.Is(err, fs.ErrNotExist) && f.stage != nil:
		return nil, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, f.root.MkdirAll(filepath.Dir(f.name), folderMode)
	case err != nil:
		return nil, err
	case old.Mode().Perm()&0o222 == 0:
		return nil, errors.New("is read-only; write to another file")
	}
	return old, nil
}

func (o Options) write(ctx context.Context, f *file, args tool.Args) error {
	return o.replace(ctx, f, args.String("text"))
}

// replace renames a finished file over f, so that nobody sees half of it.
func (o Options) replace(ctx context.Context, f *file, text string) error {
	old, err := o.prepare(f, text)
	if err != nil {
		return err
	}
	if old != nil && f.hasSecretName() && !trust.Allowed(o.AllowSecrets, f.name) {
		return errors.New("may hold secrets that replacing it would lose; write to another file")
	}
	if f.stage != nil {
		return f.stage.Write(f.name, []byte(text))
	}
	temp := filepath.Join(filepath.Dir(f.name), stage.TempPrefix+rand.Text())
	err = create(f.root, temp, text, old)
	if err == nil {
		err = ctx.Err() // the caller may have been told already that the call failed
	}
	if err == nil {
		err = f.root.Rename(temp, f.name)
	}
	if err != nil {
		_ = f.root.Remove(temp) // it may never have been made
	}
	return err
}

// create writes a new file with the mode and owner of old, which may be nil.
func create(root *os.Root, name, text string, old fs.FileInfo) error {
	mode := fs.FileMode(fileMode)
	if old != nil {
		mode = old.Mode().Perm()
	}
	w, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer w.Close() // Sync has reported any failure to write
	if _, err := w.WriteString(text); err != nil {
		return err
	}
	if old != nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = w.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
		if err := w.Chmod(mode); err != nil { // the umask may have cleared bits
			return err
		}
	}
	return w.Sync()
}

// append adds its line with one write in append mode, so that concurrent lines stay whole.
func (o Options) append(ctx context.Context, f *file, args tool.Args) error {
	line := args.String("text") + "\n"
	old, err := o.prepare(f, line)
	if err != nil {
		return err
	}
	if f.stage != nil {
		return o.appendStaged(ctx, f, old != nil, line)
	}
	w, err := f.root.OpenFile(f.name, os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, fileMode)
	if err != nil {
		return err
	}
	defer w.Close()
	if old != nil {
		if err := o.checkAppend(w, old, line); err != nil {
			return err
		}
	}
	if _, err := w.WriteString(line); err != nil {
		return err
	}
	return w.Close()
}

// appendStaged stages the whole file, and so refuses a secret one.
func (o Options) appendStaged(ctx context.Context, f *file, exists bool, line string) (err error) {
	var data []byte
	if exists {
		data, err = o.contents(f)
	}
	if err == nil && trust.HoldsPrivateKey(data) && !trust.Allowed(o.AllowSecrets, f.name) {
		err = errSecret
	}
	if err = cmp.Or(err, checkText(data)); err != nil {
		return err
	}
	return o.replace(ctx, f, string(data)+line)
}

func (o Options) checkAppend(r io.Reader, info fs.FileInfo, line string) error {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		// Its other name may be protected, or outside the workspace.
		return errors.New("is a hard link, so adding to it would change another file; use write-file")
	}
	if size := info.Size() + int64(len(line)); size > o.MaxBytes {
		return o.tooLarge(size)
	}
	head, err := io.ReadAll(io.LimitReader(r, 4096))
	if err != nil {
		return err
	}
	return checkText(head)
}
