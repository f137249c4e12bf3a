package cache

import (
	"bytes"
	"encoding/gob"
	"io/fs"
	"maps"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

const recordFormat = 1

// node is a file, folder or link at its origin.
type node struct {
	Mode    fs.FileMode
	Content content
	Link    string
}

// folderDigest and linkDigest stand in for the content of what is no file.
const folderDigest digest = "folder"

func linkDigest(target string) digest { return digest("link to " + target) }

func (n node) digest() digest {
	switch {
	case n.Mode.IsDir():
		return folderDigest
	case n.Link != "":
		return linkDigest(n.Link)
	}
	return n.Content.Sum
}

// tree lists a folder by slash-separated relative path.
type tree map[string]node

// copied is what lies at one path of the destination.
type copied struct {
	// Of is the digest of the origin.
	Of digest
	// Content and Mode are what we last saw there. Both are zero if an editor removed it.
	Content content
	Mode    fs.FileMode
	// By has the editors that have changed the copy, in the order of their latest changes.
	By []Editor
	// Outdated says that what lies there is generated, or a change that has been undone, and yields to the origin.
	Outdated bool
	// Found says that it may be more than a copy: we found it there, or it is a state that Terraform has written.
	Found bool
	// Disputed marks a saved plan or a state that differs from its origin, when nothing tells which of them came last.
	Disputed bool
}

// isAs reports whether c has the content and mode of an earlier entry. The first release recorded no mode.
func (c copied) isAs(old copied) bool {
	return c.Content.Sum == old.Content.Sum && (c.Mode == old.Mode || old.Mode == 0)
}

// record says what was copied into a folder. It is stored as gob, which matches fields by name and ignores the names
// of types, so no field here or in the types that it uses may be renamed.
type record struct {
	Format int
	// NamesEditors is false in the records of the first release.
	NamesEditors bool
	// Version identifies the query of the last fetch. It is empty from the start of a fetch until its hooks have ended.
	Version string
	// Hooks and Mocks are the Keys and the Mocks of that fetch's FetchHooks.
	Hooks []string
	Mocks map[string]string
	// Release is what a registry gave for the Version in ReleaseFor. Both outlast a fetch that fails.
	Release, ReleaseFor string
	// Archive is the content of a source that is a local file.
	Archive content
	// Module and Unit are the two origins as last seen.
	Module, Unit tree
	// Copies has every path that we may have written. A path is entered before it is written.
	Copies map[string]copied
	// Generated has the files that the caller of Mirror writes.
	Generated []string
	// Stack is the stack file for which Mirror was called, from the copy's folder. The first release left it empty.
	Stack string
	// Block tells the block in that file from the others. The first release left it empty.
	Block string
	// Downloaded says that the source of that block, or of a stack around it, is no local folder.
	Downloaded bool
	// StackFiles has the files that the block was evaluated from, by their paths from the copy's folder.
	StackFiles map[string]digest
}

// loadRecord returns the zero record if path holds none that this release can read.
func loadRecord(path string) record {
	var r record
	data, err := fsread.File(path)
	if err != nil || decodeRecord(data, &r) != nil || r.Format != recordFormat {
		return record{}
	}
	for name, c := range r.Copies {
		// The first release kept no other changes than those of a fetch's hooks, and so named no editor.
		if !r.NamesEditors && c.Content.Sum != c.Of {
			c.By = []Editor{fetchHooks}
			r.Copies[name] = c
		}
	}
	return r
}

// protectedOnly returns a record of just the protected files in root, which is what a sweep leaves of r.
func (r record) protectedOnly(root string, g *guard) record {
	left := record{Format: recordFormat, Copies: map[string]copied{}}
	for name, c := range r.Copies {
		if file := below(root, name); util.IsFile(file) && (g.kindOf(file) != ordinary || mayBeSelection(file)) {
			left.Copies[name] = c
		}
	}
	return left
}

func (r record) exists() bool { return r.Format == recordFormat }

func (r record) save(path string) error {
	r.Format, r.NamesEditors = recordFormat, true
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(r); err != nil {
		return err
	}
	return util.WriteFile(path, data.Bytes(), 0o644)
}

// saveOver writes r unless the same is on disk already, as old. A few small files whose stamps have only now settled
// are not worth a write: reading them again costs less.
func (r record) saveOver(old record, path string) error {
	const fewFiles = 4
	restamped := 0
	same := func(now, before content) bool {
		if now.Stamp != before.Stamp {
			restamped++
			return now.Sum == before.Sum && before.Stamp == stamp{} && now.Stamp.Size <= smallFile
		}
		return now.Sum == before.Sum
	}
	sameNode := func(now, before node) bool {
		return now.Mode == before.Mode && now.Link == before.Link && same(now.Content, before.Content)
	}
	sameCopy := func(now, before copied) bool {
		return now.Of == before.Of && now.Mode == before.Mode && slices.Equal(now.By, before.By) &&
			now.Outdated == before.Outdated && now.Found == before.Found && now.Disputed == before.Disputed &&
			same(now.Content, before.Content)
	}
	if old.exists() && r.Version == old.Version && slices.Equal(r.Generated, old.Generated) && r.Archive == old.Archive &&
		r.Stack == old.Stack && r.Block == old.Block && r.Downloaded == old.Downloaded &&
		maps.Equal(r.StackFiles, old.StackFiles) &&
		maps.EqualFunc(r.Module, old.Module, sameNode) && maps.EqualFunc(r.Unit, old.Unit, sameNode) &&
		maps.EqualFunc(r.Copies, old.Copies, sameCopy) && restamped <= fewFiles {
		return nil
	}
	return r.save(path)
}
