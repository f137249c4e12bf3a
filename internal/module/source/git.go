package source

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/proc"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// gitGetter clones with the git program. Unlike go-getter's, it takes an environment, and starts git twice at most
// for a repository without submodules.
type gitGetter struct {
	folderGetter
	*download
}

func (g *gitGetter) Get(dst string, u *url.URL) error {
	c, err := newClone(g.download, dst, u)
	if err != nil {
		return err
	}
	defer c.forgetKey()
	return c.run(c.remote)
}

// newClone takes an address apart. Call forgetKey when git has ended.
func newClone(g *download, dst string, u *url.URL) (*clone, error) {
	query := u.Query()
	c := &clone{download: g, dst: dst, ref: query.Get("ref"), gitEnv: withoutRepository(g.env)}
	if strings.HasPrefix(c.ref, "-") {
		return nil, fmt.Errorf("the ref %q is not valid", c.ref)
	}
	// A server may take minutes to pack a large repository, so git gets longer than other downloads.
	seconds := strconv.Itoa(max(1, int(4*g.stallLimit.Seconds())))
	stallLimits := map[string]string{"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": seconds}
	c.gitEnv = envlist.With(stallLimits, c.gitEnv)
	if depth, err := strconv.Atoi(query.Get("depth")); err == nil && depth > 0 {
		c.depth = []string{"--depth", strconv.Itoa(depth)}
	}
	if key := query.Get("sshkey"); key != "" {
		if err := c.useKey(key, c.keyFile()); err != nil {
			return nil, err
		}
	}
	for _, ours := range []string{"ref", "depth", "sshkey"} {
		query.Del(ours)
	}
	c.remote = *u
	c.remote.RawQuery = query.Encode()
	return c, nil
}

func (c *clone) keyFile() string { return filepath.Join(c.dir, "sshkey") }

// forgetKey removes the file of the key, if there is one. Failing that, it goes with the download.
func (c *clone) forgetKey() { _ = os.Remove(c.keyFile()) }

// withoutRepository drops the variables that tie git to another repository, as they do in a commit hook.
func withoutRepository(env map[string]string) map[string]string {
	cleaned := make(map[string]string, len(env))
	maps.Copy(cleaned, env)
	for _, name := range []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX",
	} {
		delete(cleaned, name)
	}
	return cleaned
}

// clone is the cloning of one repository at one ref into dst.
type clone struct {
	*download
	dst, ref string
	remote   url.URL
	// depth has the arguments for a shallow clone, if one is wanted.
	depth  []string
	gitEnv map[string]string
}

func (c *clone) useKey(encoded, keyFile string) error {
	// An unescaped plus sign in a query reads as a space.
	key, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "+"))
	if err != nil {
		return fmt.Errorf("sshkey is not base64: %w", err)
	}
	quoted := "'" + strings.ReplaceAll(filepath.ToSlash(keyFile), "'", `'\''`) + "'"
	c.gitEnv["GIT_SSH_COMMAND"] = cmp.Or(c.gitEnv["GIT_SSH_COMMAND"], "ssh") + " -i " + quoted
	return os.WriteFile(keyFile, key, 0o600)
}

func (c *clone) run(remote url.URL) error {
	// Without a template there are no sample hooks to copy into every unit.
	args := append([]string{"clone", "--quiet", "--template=", "--origin=origin"}, c.depth...)
	needsCheckout := c.ref != "" && (c.depth == nil || isCommitID(c.ref) || strings.HasPrefix(c.ref, "refs/"))
	if needsCheckout {
		args = append(args, "--no-checkout")
	} else if c.ref != "" {
		args = append(args, "--branch", c.ref)
	}
	if err := c.git(c.dir, append(args, "--", remote.String(), c.dst)...); err != nil {
		return err
	}
	if needsCheckout {
		if err := c.checkout(); err != nil {
			return err
		}
	}
	if util.IsFile(filepath.Join(c.dst, ".gitmodules")) {
		update := append([]string{"submodule", "--quiet", "update", "--init", "--recursive"}, c.depth...)
		if err := c.git(c.dst, update...); err != nil {
			return err
		}
	}
	if remote.User == nil || !strings.HasPrefix(remote.Scheme, "http") {
		return nil
	}
	// The clone's configuration goes into caches, which CI systems archive.
	remote.User = nil
	return c.git(c.dst, "remote", "set-url", "origin", remote.String())
}

func (c *clone) checkout() error {
	if c.git(c.dst, "checkout", "--quiet", c.ref, "--") == nil {
		return nil
	}
	// A clone lacks what no branch or tag leads to, such as the head of a pull request.
	fetch := slices.Concat([]string{"fetch", "--quiet"}, c.depth, []string{"--", "origin", c.ref})
	if err := c.git(c.dst, fetch...); err != nil {
		return fmt.Errorf("checking out the ref %q: %w", c.ref, err)
	}
	return c.git(c.dst, "checkout", "--quiet", "FETCH_HEAD", "--")
}

func isCommitID(ref string) bool {
	const sha1Digits = 40
	return len(ref) >= sha1Digits && strings.Trim(ref, "0123456789abcdefABCDEF") == ""
}

func (c *clone) git(dir string, args ...string) error {
	_, err := c.output(dir, args...)
	return err
}

func (c *clone) output(dir string, args ...string) (string, error) {
	printed, err := proc.Output(c.ctx, shell.Command{Path: "git", Args: args, Dir: dir, Env: c.gitEnv})
	if err != nil {
		// Git's exit code is the same for all failures. These words are curl's, and are not translated.
		if strings.Contains(err.Error(), "Operation too slow") || strings.Contains(err.Error(), "connection timeout") {
			c.setback.Store(&setback{what: "stalled"})
		}
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return string(printed), nil
}
