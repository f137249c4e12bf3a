package rundir

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/util"
)

// Files maps the name of a file in the run folder to its content, which is nil for a file that must not exist.
type Files map[string][]byte

// Use runs an action with the use lock shared, and with the generated files and these in place. Terraform loads them
// by itself, so commands overlap only while they want the same in them. The last to leave removes the wanted ones.
func (d *Dir) Use(ctx context.Context, wanted Files, action func() error) error {
	for {
		release, err := d.share(ctx, d.useLock(), wanted)
		if err != nil {
			return err
		}
		_, isLocal := d.Source.LocalDir()
		how := filling{replaces: d.InCache && !isLocal && d.seen.HasOtherVersion(d.Root)}
		if !how.replaces && (d.neverSettles || !d.needsGenerating()) || d.isHeldForUs(d.useLock()) {
			defer release()
			err := action()
			release()
			return errors.Join(err, d.removeIfUnused(wanted))
		}
		// Another process has generated files of its own, or fetched another version, since the fill.
		release()
		if err := d.refill(ctx, how); err != nil {
			return err
		}
	}
}

// InState runs an action while the commands in a data folder all name one state, by the same mark.
func (d *Dir) InState(ctx context.Context, dataDir string, mark []byte, action func() error) error {
	if d.isHeldForUs(d.useLock()) {
		return action()
	}
	name := cache.StateMarkName(dataDir)
	lock := d.useLock() + name
	release, err := d.share(ctx, lock, Files{name: mark})
	if err != nil {
		return err
	}
	defer release()
	err = action()
	release()
	return errors.Join(err, cache.IfFree(lock, func() error { return Files{name: nil}.putIn(d.Run) }))
}

// share returns with a lock shared and the wanted files in place. To change those, it waits until it has the lock
// alone.
func (d *Dir) share(ctx context.Context, lock string, wanted Files) (release func(), err error) {
	for {
		if release, err = d.Acquire(ctx, lock, cache.Share); err != nil || wanted.areIn(d.Run) {
			return release, err
		}
		release()
		if release, err = d.Acquire(ctx, lock, cache.Lock); err != nil {
			return nil, err
		}
		err = wanted.putIn(d.Run)
		release()
		if err != nil {
			return nil, err
		}
	}
}

// Update puts other files in the place of those that the caller has given to Use.
func (d *Dir) Update(wanted Files) error {
	if wanted.areIn(d.Run) {
		return nil
	}
	return wanted.putIn(d.Run)
}

func (d *Dir) removeIfUnused(files Files) error {
	absent := Files{}
	for name, content := range files {
		if content != nil {
			absent[name] = nil
		}
	}
	for _, name := range d.added {
		// One hook has written it and another has deleted it, as they do a decrypted file.
		inModule := d.Source.LocalModuleDir() != "" && util.IsFile(filepath.Join(d.Source.LocalModuleDir(), name))
		if !inModule && !util.IsFile(filepath.Join(d.Unit.Dir, name)) {
			absent[name] = nil
		}
	}
	if len(absent) == 0 || d.isHeldForUs(d.useLock()) {
		return nil
	}
	return cache.IfFree(d.useLock(), func() error { return absent.putIn(d.Run) })
}

func (f Files) areIn(dir string) bool {
	for name, wanted := range f {
		found, err := fsread.File(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) != (wanted == nil) || !bytes.Equal(found, wanted) {
			return false
		}
	}
	return true
}

func (f Files) putIn(dir string) error {
	var err error
	for name, content := range f {
		if content == nil {
			err = errors.Join(err, fswrite.RemoveIfExists(filepath.Join(dir, name)))
		} else {
			err = errors.Join(err, util.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
	}
	return err
}
