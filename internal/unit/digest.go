package unit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/gitrepo"
	"github.com/terragrunt/terragrunt/util"
)

// Digests returns a digest of each file of the unit's code and configuration, under a name that is the same in any
// checkout. Generated files and the lock file are left out. It follows Prepare.
func (u *Unit) Digests() (map[string]string, error) {
	needs, err := u.session.Code.Requirements(u.place.Run)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, dir := range needs.LocalDirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); isCode(entry.Name()) && !slices.Contains(u.generated, path) {
				files["code:"+util.Rel(u.place.Run, path)] = path
			}
		}
	}
	if err := u.addSourceFiles(files); err != nil {
		return nil, err
	}
	top, inRepository := gitrepo.Root(u.Dir)
	for _, path := range slices.Concat([]string{u.File}, u.Reads().Marked, u.Reads().Other, u.VarFiles(u.Dir)) {
		name := util.Rel(u.Dir, path)
		if inRepository && !util.Within(top, path) {
			name = "outside:" + filepath.Base(path)
		}
		files[name] = path
	}

	digests := map[string]string{}
	if _, local := u.place.source.LocalDir(); !local {
		digests["source"] = digest([]byte(u.place.source.Subdir + "?" + u.place.source.Query))
	}
	for name, path := range files {
		if !util.IsFile(path) {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		digests[name] = digest(content)
	}
	return digests, nil
}

// addSourceFiles adds the other files of a local module, such as its templates. They are taken from its own folder,
// where, unlike in the cache, nothing that Terraform or a hook has made lies among them.
func (u *Unit) addSourceFiles(files map[string]string) error {
	root, local := u.place.source.LocalDir()
	module := filepath.Join(root, filepath.FromSlash(u.place.source.Subdir))
	if !local || util.Within(module, u.Dir) {
		return nil
	}
	err := filepath.WalkDir(module+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case filepath.Clean(path) == module:
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return filepath.SkipDir
		case !strings.HasPrefix(entry.Name(), ".") && !strings.Contains(entry.Name(), ".tfstate") && !isCode(entry.Name()):
			files["module:"+util.Rel(module, path)] = path
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func isCode(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return !strings.HasPrefix(name, ".") && name != debugFile && slices.Contains([]string{".tf", ".tofu", ".tfvars", ".tftpl"}, extension)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
