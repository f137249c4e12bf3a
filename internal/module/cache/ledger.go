package cache

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

// ledger lists the files that Generate wrote or removed in one cache.
type ledger struct {
	FormatVersion int `json:"format_version"`
	// Files are slash-separated and relative to root.
	Files []string `json:"files"`
	// Unsigned are those of Files that stand in for a file which was not signed.
	Unsigned []string `json:"unsigned,omitempty"`
	// Written has a digest of what was written to those of Files whose if_exists is "skip".
	Written map[string]string `json:"written,omitempty"`
	// ByInner is a digest of Files as a Terragrunt which a hook has started left them, if that has changed any.
	ByInner string `json:"by_inner,omitempty"`

	// root is "" for a run folder outside the cache, where nothing is listed.
	root string
}

// cacheName returns the name by which the records of root know a file, whatever links lead to its folder.
func cacheName(root, file string) string {
	plain := file != root && util.Within(root, file)
	for dir := filepath.Dir(file); plain && dir != root; dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		plain = err == nil && info.IsDir()
	}
	if plain {
		return util.Rel(root, file)
	}
	return util.Rel(realPath(root), filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file)))
}

// loadLedger returns an empty ledger if root has none that this release can read.
func loadLedger(root string) *ledger {
	l := ledger{root: root}
	data, err := fsread.File(filepath.Join(root, generatedRecordName))
	if err != nil || json.Unmarshal(data, &l) != nil || l.FormatVersion != recordFormat {
		return &ledger{FormatVersion: recordFormat, root: root}
	}
	return &l
}

func (l *ledger) save() error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return util.WriteFile(filepath.Join(l.root, generatedRecordName), data, 0o644)
}

// nameOf returns the name under which a file is listed, or "" if it lies outside the cache.
func (l *ledger) nameOf(file string) string {
	if l.root == "" {
		return ""
	}
	if name := cacheName(l.root, file); filepath.IsLocal(name) {
		return name
	}
	return ""
}

// add enters a file before it is written.
func (l *ledger) add(o outcome) error {
	if o.name == "" || slices.Contains(l.Files, o.name) {
		return nil
	}
	l.Files = append(l.Files, o.name)
	if o.coversUnsigned {
		l.Unsigned = append(l.Unsigned, o.name)
	}
	return l.save()
}

// noteWritten follows the writing of a file.
func (l *ledger) noteWritten(o outcome) error {
	switch _, noted := l.Written[o.name]; {
	case o.name == "" || o.file.IfExists != skip && !noted:
		return nil
	case o.file.IfExists != skip:
		delete(l.Written, o.name)
	case l.Written == nil:
		l.Written = map[string]string{o.name: hashName(string(o.file.render()))}
	default:
		l.Written[o.name] = hashName(string(o.file.render()))
	}
	return l.save()
}

// forget drops entries and leaves their files.
func (l *ledger) forget(isDropped func(name string) bool) error {
	if !slices.ContainsFunc(l.Files, isDropped) {
		return nil
	}
	l.Files, l.Unsigned = slices.DeleteFunc(l.Files, isDropped), slices.DeleteFunc(l.Unsigned, isDropped)
	return l.save()
}

// others returns the listed files that none of the outcomes is for.
func (l *ledger) others(outcomes []outcome) []string {
	return slices.DeleteFunc(slices.Clone(l.Files), func(name string) bool {
		return slices.ContainsFunc(outcomes, func(o outcome) bool { return o.name == name })
	})
}

// keepOnly deletes the listed files that none of the outcomes is for.
func (l *ledger) keepOnly(outcomes []outcome) error {
	others := l.others(outcomes)
	for _, name := range others {
		if err := removeOurs(l.root, name, copied{}, new(guard)); err != nil {
			return err
		}
	}
	return l.forget(func(name string) bool { return slices.Contains(others, name) })
}

// IsFromBlock reports whether Generate has written a file in root.
func IsFromBlock(root, file string) bool {
	return slices.Contains(loadLedger(root).Files, util.Rel(root, file))
}

// HasChangedGenerated reports whether a generated file that may stay as a hook has left it has been changed.
func HasChangedGenerated(root string) bool {
	for name, written := range loadLedger(root).Written {
		if found, err := fsread.File(below(root, name)); err == nil && hashName(string(found)) != written {
			return true
		}
	}
	return false
}

// Regenerate has the next Generate write those files anew. The caller holds Lock on root.
func Regenerate(root string) error {
	l := loadLedger(root)
	l.Written = nil
	return l.save()
}

// IsGeneratedByInner reports whether the generated files are still as NoteGeneratedByInner found them.
func IsGeneratedByInner(root string) bool {
	l := loadLedger(root)
	return l.ByInner != "" && l.ByInner == l.contents()
}

// NoteGeneratedByInner records that a Terragrunt which a hook has started has just changed the generated files. The
// caller holds Lock on root.
func NoteGeneratedByInner(root string) error {
	l := loadLedger(root)
	l.ByInner = l.contents()
	return l.save()
}

func (l *ledger) contents() string {
	var sums string
	for _, name := range l.Files {
		content, _ := fsread.File(filepath.Join(l.root, name)) // Files lists removed ones too.
		sums += hashName(string(content))
	}
	return hashName(sums)
}
