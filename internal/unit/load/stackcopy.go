package load

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
)

// This file keeps a run to the units that it has generated, which another process may generate anew.

// NoteGenerated says that a stack's member has just been generated in dir, with these files of the stack's own, by
// name. Its template's files are not followed, since a hook may format them.
func (s *Session) NoteGenerated(dir string, own map[string][]byte) {
	sums := digest.Named{}
	for _, name := range []string{eval.ValuesFile, eval.AutoincludeFile, eval.StackAutoincludeFile} {
		text, isOwn := own[name]
		if !isOwn {
			text, _ = fsread.File(filepath.Join(dir, name)) // A missing file counts as an empty one.
		}
		sums[name] = digest.Of(text)
	}
	s.generated.Store(dir, sums)
}

// checkGenerated follows an evaluation. It fails if that may have read other files than NoteGenerated knows.
func (s *Session) checkGenerated(dir string) error {
	noted, isNoted := s.generated.Load(dir)
	if !isNoted {
		return nil
	}
	sums := noted.(digest.Named)
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		file := filepath.Join(dir, name)
		if text, _ := fsread.File(file); digest.Of(text) != sums[name] {
			return fmt.Errorf("%s has changed since this command generated it, so another may be generating the stack "+
				"differently; give each its own checkout, or run them one after the other", file)
		}
	}
	return nil
}
