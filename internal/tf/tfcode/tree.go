package tfcode

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// placedModule is a module with where it was found.
type placedModule struct {
	*Module
	// address is the first chain of calls that leads here, "" for the root.
	address string
	// dir is absolute and keeps the caller's spelling where it can; realDir has no symbolic links, and is left
	// empty where no path starts from it.
	dir, realDir string
}

// tree returns the module in dir, then each local module that it leads to, once. A child that cannot be read is left
// out, for init to report.
func (r *Reader) tree(dir string) ([]placedModule, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := r.Read(dir)
	if err != nil {
		return nil, err
	}
	tree := []placedModule{{Module: root, dir: dir}}
	hasUpwardPaths := func(file *summary) bool { return len(file.upwardPaths) > 0 }
	if len(root.Calls) == 0 && !slices.ContainsFunc(root.files, hasUpwardPaths) {
		return tree, nil
	}
	if tree[0].realDir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, fmt.Errorf("reading Terraform code: %w", err)
	}
	seen := map[string]bool{tree[0].realDir: true}
	for i := 0; i < len(tree); i++ {
		parent := tree[i]
		for _, call := range slices.SortedFunc(slices.Values(parent.Calls), byName) {
			child, found := parent.locate(call)
			if !found || seen[child.realDir] {
				continue
			}
			seen[child.realDir] = true
			if child.Module, err = r.Read(child.dir); err == nil {
				tree = append(tree, child)
			}
		}
	}
	return tree, nil
}

func byName(a, b Call) int { return strings.Compare(a.Name, b.Name) }

// locate finds the folder of a local call. Terraform takes the source from the caller's real folder.
func (p placedModule) locate(call Call) (child placedModule, found bool) {
	if !call.IsLocal() {
		return child, false
	}
	source := strings.ReplaceAll(call.Source, `\`, "/")
	realDir, err := filepath.EvalSymlinks(filepath.Join(p.realDir, source))
	if err != nil {
		return child, false
	}
	dir := filepath.Join(p.dir, source)
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != realDir {
		dir = realDir
	}
	return placedModule{address: p.address + "." + call.Name, dir: dir, realDir: realDir}, true
}
