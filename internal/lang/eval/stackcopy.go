package eval

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
)

// This file keeps a run to the values and autoinclude files that it has generated, which another process may replace.

var errRegenerated = errors.New("it has changed since this command generated it, so another may be generating the " +
	"stack with other values; give each its own checkout, or run them one after the other")

// NoteGenerated says what this process has written into the folder of a stack's member, by name.
func (l *Loader) NoteGenerated(dir string, files map[string][]byte) {
	for _, name := range []string{ValuesFile, AutoincludeFile, StackAutoincludeFile} {
		path := filepath.Join(dir, name)
		text, isWritten := files[name]
		if !isWritten {
			text, _ = hclfile.Source(path) // The template may have one.
		}
		l.generated.Store(path, text)
	}
}

// generatedDocument is readDocument for such a file. It fails if that is no longer as NoteGenerated had it.
func (l *Loader) generatedDocument(path string, kind documentKind) (*document, error) {
	text, err := hclfile.Source(path)
	written, isNoted := l.generated.Load(path)
	switch {
	case isNoted && (err == nil || errors.Is(err, fs.ErrNotExist)) && !bytes.Equal(written.([]byte), text):
		return nil, errRegenerated
	case err != nil:
		return nil, err
	}
	return parseDocument(path, text, kind)
}
