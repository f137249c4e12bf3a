package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/terragrunt/terragrunt/util"
)

// Checkout makes intoDir, an absolute folder that is empty or missing, a work tree of the commit that Resolve returned.
//
// It is a repository of its own that borrows this one's objects and settings (remotes included) and has a copy of its
// refs. So deleting intoDir is all the cleaning there is. No hook runs, and submodules stay empty.
func (r Repo) Checkout(ctx context.Context, commit, intoDir string) error {
	if err := r.checkout(ctx, commit, intoDir); err != nil {
		return fmt.Errorf("checking out %s: %w", commit, err)
	}
	return nil
}

// checkout does by hand what "git clone --shared" would, as that refuses to share with a shallow repository and then
// lacks the commits that only remote-tracking branches reach.
func (r Repo) checkout(ctx context.Context, commit, intoDir string) error {
	answers, err := r.line(ctx, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	format, source, _ := strings.Cut(answers, "\n")
	refs, err := r.git(ctx, "", "for-each-ref", "--format=create %(refname) %(objectname)",
		"refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(intoDir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", intoDir)
	}
	if _, err := r.line(ctx, "init", "--quiet", "--template=", "--object-format="+format, "--", intoDir); err != nil {
		return err
	}
	if err := linkTo(source, filepath.Join(intoDir, ".git")); err != nil {
		return err
	}

	clone := Repo{Dir: intoDir, Env: r.Env}
	if _, err := clone.line(ctx, "config", "include.path", filepath.Join(source, "config")); err != nil {
		return err
	}
	if _, err := clone.line(ctx, "config", "--add", "include.path", overridesFile); err != nil {
		return err
	}
	noHooks := "core.hooksPath=" + os.DevNull
	if _, err := clone.git(ctx, refs, "-c", noHooks, "update-ref", "--stdin"); err != nil {
		return err
	}
	_, err = clone.line(ctx, "-c", noHooks, "checkout", "--quiet", "--force", "--no-recurse-submodules",
		"--detach", commit)
	return err
}

// Submodules returns the absolute paths of the submodules of a work tree whose top is Dir.
func (r Repo) Submodules(ctx context.Context) ([]string, error) {
	if !util.IsFile(filepath.Join(r.Dir, ".gitmodules")) {
		return nil, nil
	}
	entries, err := r.git(ctx, "", "ls-files", "--stage", "-z")
	var paths []string
	for entry := range strings.SplitSeq(entries, "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			paths = append(paths, util.Abs(r.Dir, name))
		}
	}
	return paths, err
}

// overrides undo those of the borrowed settings that describe the user's own work tree.
const (
	overridesFile = "checkout.config"
	overrides     = "[core]\n\tbare = false\n\tsparseCheckout = false\n\tfsmonitor = false\n"
)

// linkTo writes the files by which the git folder target reads the history in source, as far as that goes.
func linkTo(source, target string) error {
	files := map[string]string{
		"objects/info/alternates": filepath.ToSlash(filepath.Join(source, "objects")) + "\n",
		overridesFile:             overrides,
	}
	if boundary, err := os.ReadFile(filepath.Join(source, "shallow")); err == nil {
		files["shallow"] = string(boundary)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name, content := range files {
		if err := util.WriteFile(filepath.Join(target, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
