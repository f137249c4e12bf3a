package plans

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/util"
)

// Maker names the unit that a plan was saved for, in a way that holds in another checkout.
type Maker struct {
	// Path is the unit folder from the top of its git repository. Outside a repository it starts at the outermost file
	// that the unit includes, or is just the folder's name.
	Path         string `json:"path"`
	InRepository bool   `json:"in_repository,omitempty"`
	// FromPlan is the unit folder as seen from the plan's folder, and Files a digest of the unit's own files. They
	// tell two units with one Path apart.
	FromPlan string `json:"from_plan,omitempty"`
	Files    string `json:"files,omitempty"`
}

// MakerOf returns the Maker of a plan that the unit in dir saves at planFile. The files are its configuration, those
// that this includes, and the code in its folder.
func MakerOf(dir, planFile string, files []string) *Maker {
	top := dir
	var sums []string
	for _, file := range files {
		if util.Within(filepath.Dir(file), top) {
			top = filepath.Dir(file)
		}
		content, _ := fsread.File(file) // The unit has just been made from it.
		sums = append(sums, digest.Of(content))
	}
	slices.Sort(sums)
	if top == dir {
		top = filepath.Dir(dir)
	}
	repository, inRepository := gitrepo.Root(dir)
	return &Maker{
		Path: util.Rel(cmp.Or(repository, top), dir), InRepository: inRepository,
		FromPlan: util.Rel(filepath.Dir(planFile), dir), Files: digest.Of([]byte(strings.Join(sums, " "))),
	}
}

// Elsewhere returns the maker's folder if that is another than the one of here, and otherwise "".
func (m Maker) Elsewhere(here Maker, planFile string) string {
	if dir := util.Abs(filepath.Dir(planFile), m.FromPlan); m.FromPlan != here.FromPlan && util.IsDir(dir) {
		return dir
	}
	return ""
}

// Is reports whether the maker of the plan at planFile is the unit in dir, whose own Maker is here.
func (m Maker) Is(here Maker, dir, planFile string) bool {
	// Two folders whose files differ are two units, for as long as both are there.
	isElsewhere := m.Elsewhere(here, planFile) != ""
	if m.InRepository && here.InRepository {
		// Each unit that a stack copies from the top of a repository is the top of one.
		return m.Path == here.Path && (m.Path != "." || !isElsewhere || m.Files == here.Files)
	}
	sameName := m.Path == "." || strings.HasSuffix(filepath.ToSlash(dir), "/"+m.Path)
	if m.InRepository {
		return sameName
	}
	if sameName {
		return !isElsewhere || m.Files == here.Files
	}
	// The unit may be the top of its checkout, whose name differs from job to job.
	isTop := !strings.Contains(m.Path+here.Path, "/") && !util.IsDir(filepath.Join(dir, "..", m.Path))
	return isTop && !isElsewhere && m.Files == here.Files
}
