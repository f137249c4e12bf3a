package load

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/version"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// oldestTerraform is the constraint of a configuration that has none.
const oldestTerraform = ">= 0.12.0"

// Binary returns the program that runs when no configuration names one.
func (s *Session) Binary() string {
	if s.Settings.Binary != "" {
		return s.Settings.Binary
	}
	// Until it is found, a hook may yet install it.
	if s.hasTofu.Load() {
		return "tofu"
	} else if _, err := shell.LookPath("tofu", s.Dir, s.Env); err == nil {
		s.hasTofu.Store(true)
		return "tofu"
	}
	return "terraform"
}

// DefaultRegistry returns the host of a tfr:/// source that belongs to no unit.
func (s *Session) DefaultRegistry() string {
	return Version{IsOpenTofu: !strings.HasPrefix(filepath.Base(s.Binary()), "terraform")}.Registry()
}

// Version is what a binary says that it is.
type Version struct {
	IsOpenTofu bool
	Number     *goversion.Version
}

// AtLeast reports whether the version is this one, such as "1.10.0", or later.
func (v Version) AtLeast(number string) bool {
	return !v.Number.LessThan(goversion.Must(goversion.NewVersion(number)))
}

// ReadsTofuFiles reports whether the binary reads .tofu files.
func (v Version) ReadsTofuFiles() bool { return v.IsOpenTofu && v.AtLeast("1.8.0") }

// Code reads Terraform code as the unit's binary does. One that cannot be asked counts as OpenTofu, and fails later.
func (u *Unit) Code() *tfcode.Reader {
	return u.Session.code.For(func() bool {
		found, err := u.Binary().Version(context.Background())
		return err != nil || found.ReadsTofuFiles()
	})
}

// Registry returns the host that the binary gets modules from.
func (v Version) Registry() string {
	if v.IsOpenTofu {
		return "registry.opentofu.org"
	}
	return "registry.terraform.io"
}

// Binary is the Terraform or OpenTofu of one unit.
type Binary struct {
	// Name is the name or path as it was configured.
	Name string
	unit *Unit
}

// Binary returns the unit's Terraform.
func (u *Unit) Binary() Binary {
	if name := cmp.Or(u.Session.Settings.Binary, u.Config.TerraformBinary); name != "" {
		return Binary{name, u}
	}
	return Binary{u.Session.Binary(), u}
}

// Path returns the absolute path of the program. A relative one starts at the unit folder, or else at the run folder.
func (b Binary) Path() (string, error) {
	u := b.unit
	path, err := shell.LookPath(b.Name, u.Dir, u.BaseEnv)
	if err != nil && u.place != nil && !filepath.IsAbs(b.Name) && util.IsFile(filepath.Join(u.place.Run, b.Name)) {
		path, err = shell.LookPath(b.Name, u.place.Run, u.BaseEnv)
	}
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w; install OpenTofu (tofu) or Terraform, or name the binary with --tf-path",
			b.Name, err)
	}
	return path, nil
}

// MayBeWrapper reports whether the program is a script, or is not named as Terraform or OpenTofu is. Such a program may
// choose a workspace or an account.
func (b Binary) MayBeWrapper() bool {
	name := strings.TrimSuffix(filepath.Base(b.Name), ".exe")
	return name != "tofu" && name != "terraform" || b.IsScript()
}

// IsScript reports whether the program starts with #!. Version managers install such scripts, and so do people who wrap
// Terraform under its own name.
func (b Binary) IsScript() bool {
	path, err := b.Path()
	if err != nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == "#!"
}

// Version asks the program for its version, once a session. It asks in the run folder, once that has been filled.
func (b Binary) Version(ctx context.Context) (Version, error) {
	path, err := b.Path()
	if err != nil {
		return Version{}, err
	}
	s, dir := b.unit.Session, b.unit.Dir
	if b.unit.IsFilled {
		dir = b.unit.place.Run
	}
	// A version manager picks the version by these files, in and above the folder.
	pins := s.Loader.Nearest(dir, ".terraform-version", ".opentofu-version", ".tool-versions", "mise.toml", ".mise.toml")
	isShim, _ := s.shims.Do(b.Name+"\x00"+path, func() (bool, error) {
		return b.MayBeWrapper() || fsread.IsLink(path), nil
	})
	given := b.unit.BaseEnv
	if isShim {
		// It may also go by a variable that env_vars set.
		for _, block := range b.unit.Arguments().For(b.unit.Purpose.Command) {
			own := maps.Clone(block.EnvVars)
			maps.DeleteFunc(own, func(name, _ string) bool { return strings.HasPrefix(name, tfargs.VariablePrefix) })
			if len(own) > 0 {
				given, pins = envlist.With(given, own), append(slices.Clip(pins), fmt.Sprint(own))
			}
		}
		// Only a shim is worth the search for these.
		pins = slices.Concat(pins, s.Loader.Nearest(dir, "mise.local.toml", ".mise.local.toml", ".mise/config.toml",
			"mise/config.toml", ".config/mise.toml", ".config/mise/config.toml", "aqua.yaml", ".aqua.yaml", ".tfswitchrc"))
	}
	if constraint := b.unit.Config.TerraformVersionConstraint; constraint != "" {
		// Some also go by the constraints themselves.
		if module, err := s.code.Read(dir); err == nil {
			pins = slices.Concat(pins, []string{constraint}, module.RequiredVersions)
		}
		if isShim && b.IsScript() {
			// A script may go by any file, so no other folder's answer will do for a constraint.
			pins = append(pins, dir)
		}
	}
	return s.versions.Do(path+"\x00"+strings.Join(pins, "\x00"), func() (Version, error) {
		env := map[string]string{"CHECKPOINT_DISABLE": "1"}
		maps.Copy(env, tfargs.WithoutEnvWords(given))
		var stdout, stderr bytes.Buffer
		// Other units wait for the answer too, so one whose work is dropped does not end it.
		err := s.Runner.Run(context.WithoutCancel(ctx), shell.Command{
			Path: path, Args: []string{"-version"}, Dir: dir, Env: env, Stdout: &stdout, WholeStdout: true, Stderr: &stderr,
		})
		if err != nil {
			return Version{}, fmt.Errorf("asking %s for its version: %w\n%s", b.Name, err, bytes.TrimSpace(stderr.Bytes()))
		}
		match := regexp.MustCompile(`(?m)^(\S+) v?(\d+\.\d+\.\d+)`).FindStringSubmatch(stdout.String())
		if match == nil {
			return Version{}, fmt.Errorf("`%s -version` did not print a version such as \"OpenTofu v1.11.5\"", b.Name)
		}
		number, err := goversion.NewVersion(match[2])
		return Version{IsOpenTofu: strings.EqualFold(match[1], "OpenTofu"), Number: number}, err
	})
}

// CheckOldest applies the constraint of a configuration that has none. Only a fetch and an init call it, so that a warm
// run starts no process for it.
func (b Binary) CheckOldest(ctx context.Context) error {
	// A binary with a relative path may be one that the source has yet to bring.
	if _, err := b.Path(); err != nil || b.unit.Config.TerraformVersionConstraint != "" {
		return nil
	}
	return b.check(ctx, oldestTerraform)
}

func (b Binary) check(ctx context.Context, constraint string) error {
	wanted, err := goversion.NewConstraint(constraint)
	if err != nil {
		return fmt.Errorf("%s: terraform_version_constraint %q: %w", b.unit.File, constraint, err)
	}
	found, err := b.Version(ctx)
	if err == nil && !wanted.Check(found.Number) {
		err = fmt.Errorf("%s needs Terraform %q, and %s is %s; install another version, or change "+
			"terraform_version_constraint", b.unit.File, constraint, b.Name, found.Number)
	}
	return err
}

// CheckConstraint applies terraform_version_constraint. Call it once the run folder is filled, since version managers
// choose by the folder.
func (b Binary) CheckConstraint(ctx context.Context) error {
	if constraint := b.unit.Config.TerraformVersionConstraint; constraint != "" {
		return b.check(ctx, constraint)
	}
	return nil
}

// CheckPrograms makes sure that the binary exists, and that we have the version that the unit asks for.
func (u *Unit) CheckPrograms() error {
	if constraint := u.Config.TerragruntVersionConstraint; constraint != "" {
		switch ok, err := version.Admits(constraint); {
		case err != nil:
			return fmt.Errorf("%s: terragrunt_version_constraint: %w", u.File, err)
		case !ok:
			return fmt.Errorf("%s needs Terragrunt %q, and this is %s; change terragrunt_version_constraint",
				u.File, constraint, version.String())
		}
	}
	if u.Purpose.Command == steps.Exec || strings.ContainsAny(u.Config.TerraformBinary, `/\`) {
		return nil
	}
	_, err := u.Binary().Path()
	return err
}
