package cache

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terragrunt/terragrunt/util"
)

// Mirror makes the folder to hold a copy of the folder from, both absolute, as a stack's block needs it: with hidden
// files, modes and empty folders, with links followed, and without caches and Terraform's data folders. A file that it
// copied earlier goes when from no longer has it. Other files stay, and so do protected ones.
//
// generated names the files, relative to to, that the caller writes afterwards. When a later call no longer names
// one, it is deleted, or replaced by from's own. Mirror takes Lock on to. It records the block for Mirrors.
func Mirror(ctx context.Context, log Logger, block Block, from, to string, generated ...string) error {
	if !util.IsDir(from) {
		return fmt.Errorf("source %s is not a folder", from)
	}
	realTo := realPath(to)
	if util.Within(realPath(from), realTo) {
		return fmt.Errorf("source %s contains its destination %s", from, to)
	}
	unlock, err := Lock(ctx, to)
	if err != nil {
		return err
	}
	defer unlock()

	recordPath := filepath.Join(to, mirrorRecordName)
	saved := loadRecord(recordPath)
	current := record{
		Generated: generated, Stack: util.Rel(to, block.Stack), Block: block.Name, StackFiles: block.MadeFrom.from(to),
		Downloaded: block.IsDownload || IsFromDownload(filepath.Dir(block.Stack)),
	}
	choose := allBut(func(name string) bool { return path.Base(name) == dataDirName })
	lister := scanner{choose: choose, skip: []string{realTo}, known: saved.Module, log: log}
	if current.Module, err = lister.scan(ctx, from); err != nil {
		return err
	}
	guard := newGuard(to, filepath.Join(to, dataDirName), nil)
	want := moduleLayout(current.Module, from)
	if block.IsDownload && !IsMirror(to) && hasConfig(to) {
		isWanted := func(name string) bool { return want.has(name) || slices.Contains(generated, name) }
		if err := setAsideUnlisted(log, to, block.Siblings, guard, isWanted); err != nil {
			return err
		}
	}
	listed, err := takeOverMirror(to, &saved)
	if err != nil {
		return err
	}
	c := copier{
		root: to, want: want, old: saved.Copies,
		rewrittenLater: map[string]bool{}, guard: guard, log: log, keepsBuilds: block.KeepsBuilds,
	}
	for _, name := range generated {
		c.rewrittenLater[name] = true
	}
	for _, name := range saved.Generated {
		if c.rewrittenLater[name] {
			continue
		}
		if err := removeOurs(to, name, copied{}, c.guard); err != nil {
			return err
		}
	}
	if err := c.announce(&saved, recordPath); err != nil {
		return err
	}
	if current.Copies, err = c.run(ctx); err != nil {
		return fmt.Errorf("filling %s: %w", to, err)
	}
	if err := writeStackManifest(to, c.want, guard, listed); err != nil {
		return err
	}
	return current.saveOver(saved, recordPath)
}

// Block is the block of a stack file that a folder is filled for.
type Block struct {
	Stack, Name string
	// KeepsBuilds leaves the changes to files other than code and settings, which a hook may have made for a saved plan.
	KeepsBuilds bool
	// IsDownload says that its source is not a local folder.
	IsDownload bool
	// Siblings are the folders of all blocks of the stack file.
	Siblings []string
	// MadeFrom has the files that the stack was evaluated from, and the configuration of a local source.
	MadeFrom StackFiles
}

// Mirrored is a folder that Mirror has filled.
type Mirrored struct {
	// Record is the file that says so.
	Dir, Record string
	// Block's fields are "" where that does not name them.
	Block
}

// Mirrors finds what Mirror has copied. It remembers the folders that have no record, so it is for use once the stacks
// are generated. It is safe for concurrent use, and nil remembers nothing.
type Mirrors struct{ without sync.Map }

// Of returns the folders whose records say that Mirror has copied a file, the closest first.
func (m *Mirrors) Of(file string) []Mirrored {
	if m == nil {
		m = &Mirrors{}
	}
	var found []Mirrored
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, hasNone := m.without.Load(dir); hasNone {
			continue
		}
		mirrored := Mirrored{Dir: dir, Record: filepath.Join(dir, mirrorRecordName)}
		saved := loadRecord(mirrored.Record)
		if !saved.exists() {
			m.without.Store(dir, true)
			continue
		}
		if _, isCopy := saved.Copies[util.Rel(dir, file)]; !isCopy {
			continue
		}
		if saved.Stack != "" {
			mirrored.Stack, mirrored.Name = util.Abs(dir, saved.Stack), saved.Block
		}
		found = append(found, mirrored)
	}
	return found
}

// IsMirror reports whether Mirror, or a release of Terragrunt, has filled a folder for a stack.
func IsMirror(dir string) bool {
	return util.IsFile(filepath.Join(dir, mirrorRecordName)) || util.IsFile(filepath.Join(dir, stackManifestName))
}

// IsFromDownload reports whether Mirror has filled a folder from a download, or for a stack that came from one.
func IsFromDownload(dir string) bool {
	return loadRecord(filepath.Join(dir, mirrorRecordName)).Downloaded
}
