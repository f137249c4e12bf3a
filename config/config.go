// Package config is the model of a unit's configuration: what a terragrunt.hcl holds once it has been evaluated, and
// how an included file merges with the one that includes it. Package configstack loads configurations from disk.
//
// A nil pointer, slice or map, and a cty.Value that is null, mean that the setting is unset. Paths are as written.
// Treat a Config as read-only: its parts may be shared with others. A field's tg tag gives the attribute or block that
// it comes from; the rest of the tag is for this module's own use.
package config

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Config is an evaluated configuration.
type Config struct {
	// Locals are the file's own; they are never inherited.
	Locals       map[string]cty.Value `tg:"locals,computed"`
	Terraform    *Terraform           `tg:"terraform,block,absent"`
	RemoteState  *RemoteState         `tg:"remote_state,either,absent"`
	Dependencies *Dependencies        `tg:"dependencies,block"`
	Dependency   []Dependency         `tg:"dependency,block"`
	Generate     []Generate           `tg:"generate,either"`
	Feature      []Feature            `tg:"feature,block"`
	Engine       *Engine              `tg:"engine,block,absent"`
	Exclude      *Exclude             `tg:"exclude,block,absent"`
	Errors       *Errors              `tg:"errors,block,absent"`
	Catalog      *Catalog             `tg:"catalog,block,hidden"`

	TerraformBinary             string `tg:"terraform_binary"`
	TerraformVersionConstraint  string `tg:"terraform_version_constraint"`
	TerragruntVersionConstraint string `tg:"terragrunt_version_constraint"`
	DownloadDir                 string `tg:"download_dir"`
	IAMRole                     string `tg:"iam_role"`
	IAMAssumeRoleDuration       *int   `tg:"iam_assume_role_duration"`
	IAMAssumeRoleSessionName    string `tg:"iam_assume_role_session_name"`
	IAMWebIdentityToken         string `tg:"iam_web_identity_token"`
	PreventDestroy              *bool  `tg:"prevent_destroy,absent"`

	// Skip and the retry settings are the forms of Exclude and Errors in Terragrunt 0.67.
	Skip                  bool     `tg:"skip"`
	RetryableErrors       []string `tg:"retryable_errors"`
	RetryMaxAttempts      *int     `tg:"retry_max_attempts"`
	RetrySleepIntervalSec *int     `tg:"retry_sleep_interval_sec"`

	Inputs map[string]cty.Value `tg:"inputs"`
}

// Terraform is the terraform block.
type Terraform struct {
	Source                *string          `tg:"source"`
	IncludeInCopy         []string         `tg:"include_in_copy"`
	ExcludeFromCopy       []string         `tg:"exclude_from_copy"`
	CopyTerraformLockFile *bool            `tg:"copy_terraform_lock_file"`
	UpdateSourceWithCAS   *bool            `tg:"update_source_with_cas,hidden"`
	Mutable               *bool            `tg:"mutable,hidden"`
	ExtraArguments        []ExtraArguments `tg:"extra_arguments,block"`
	BeforeHooks           []Hook           `tg:"before_hook,block"`
	AfterHooks            []Hook           `tg:"after_hook,block"`
	ErrorHooks            []ErrorHook      `tg:"error_hook,block"`
	// Version is a constraint on the release of a tfr:// source.
	Version *string `tg:"version,absent"`
}

// ExtraArguments adds words and variables to some Terraform commands.
type ExtraArguments struct {
	Name             string            `tg:"name,label"`
	Commands         []string          `tg:"commands,required"`
	Arguments        []string          `tg:"arguments"`
	RequiredVarFiles []string          `tg:"required_var_files"`
	OptionalVarFiles []string          `tg:"optional_var_files"`
	EnvVars          map[string]string `tg:"env_vars"`
}

// Hook is a program that runs before or after some commands.
type Hook struct {
	Name           string   `tg:"name,label"`
	Commands       []string `tg:"commands,required"`
	Execute        []string `tg:"execute,required"`
	WorkingDir     *string  `tg:"working_dir"`
	SuppressStdout *bool    `tg:"suppress_stdout"`
	RunOnError     *bool    `tg:"run_on_error"`
	If             *bool    `tg:"if"`
}

// ErrorHook is a program that runs when a command fails with text that matches one of OnErrors.
type ErrorHook struct {
	Name           string   `tg:"name,label"`
	Commands       []string `tg:"commands,required"`
	Execute        []string `tg:"execute,required"`
	OnErrors       []string `tg:"on_errors,required"`
	WorkingDir     *string  `tg:"working_dir"`
	SuppressStdout *bool    `tg:"suppress_stdout"`
}

// RemoteState says where the unit's state is kept.
type RemoteState struct {
	Backend string               `tg:"backend,required"`
	Config  map[string]cty.Value `tg:"config,required"`
	// Generate is nil when the settings go to init as -backend-config arguments.
	Generate                      *BackendFile         `tg:"generate"`
	Encryption                    map[string]cty.Value `tg:"encryption"`
	DisableInit                   bool                 `tg:"disable_init"`
	DisableDependencyOptimization bool                 `tg:"disable_dependency_optimization"`
}

// BackendFile is the file that a RemoteState is written to.
type BackendFile struct {
	Path     string `tg:"path,required"`
	IfExists string `tg:"if_exists,required"`
}

// Generate is a file that is written beside the Terraform code before each run.
type Generate struct {
	Name             string `tg:",label"`
	Path             string `tg:"path,required"`
	IfExists         string `tg:"if_exists,required"`
	IfDisabled       string `tg:"if_disabled"       default:"skip"`
	CommentPrefix    string `tg:"comment_prefix"    default:"# "`
	Disable          bool   `tg:"disable"`
	DisableSignature bool   `tg:"disable_signature"`
	HCLFmt           *bool  `tg:"hcl_fmt"`
	Contents         string `tg:"contents,required,empty"`
	// Mutable has no effect, as a generated file can always be written to.
	Mutable *bool `tg:"mutable,hidden"`
}

// Dependencies are units that run first, and whose outputs are not read.
type Dependencies struct {
	Paths []string `tg:"paths,required"`
}

// Dependency is a unit that runs first, and whose outputs are read.
type Dependency struct {
	Name                       string    `tg:"name,label"`
	ConfigPath                 string    `tg:"config_path,required"`
	Enabled                    *bool     `tg:"enabled"`
	SkipOutputs                *bool     `tg:"skip_outputs,as=skip"`
	MockOutputs                cty.Value `tg:"mock_outputs"`
	MockOutputsAllowedCommands []string  `tg:"mock_outputs_allowed_terraform_commands"`
	MockOutputsMergeStrategy   *string   `tg:"mock_outputs_merge_strategy_with_state"`
	MockOutputsMergeWithState  *bool     `tg:"mock_outputs_merge_with_state"`
}

// Feature declares a feature flag.
type Feature struct {
	Name    string    `tg:"name,label"`
	Default cty.Value `tg:"default,required"`
}

// Exclude leaves the unit out of runs of some commands.
type Exclude struct {
	If                  bool     `tg:"if,required"`
	Actions             []string `tg:"actions,required"`
	NoRun               *bool    `tg:"no_run"               default:"false"`
	ExcludeDependencies *bool    `tg:"exclude_dependencies" default:"false"`
}

// Errors says which failures are tried again, and which are ignored.
type Errors struct {
	Retry  []Retry  `tg:"retry,block,list"`
	Ignore []Ignore `tg:"ignore,block,list"`
}

// Retry repeats a command whose failure matches one of its patterns.
type Retry struct {
	Name             string   `tg:"name,label"`
	RetryableErrors  []string `tg:"retryable_errors,required"`
	MaxAttempts      int      `tg:"max_attempts,required"`
	SleepIntervalSec int      `tg:"sleep_interval_sec,required"`
}

// Ignore turns a failure that matches one of its patterns into a success.
type Ignore struct {
	Name            string               `tg:"name,label"`
	IgnorableErrors []string             `tg:"ignorable_errors,required"`
	Message         string               `tg:"message"`
	Signals         map[string]cty.Value `tg:"signals"                   default:"{}"`
}

// Catalog configures the catalog and scaffold commands.
type Catalog struct {
	URLs            []string `tg:"urls"`
	DefaultTemplate string   `tg:"default_template"`
	NoShell         bool     `tg:"no_shell"`
	NoHooks         bool     `tg:"no_hooks"`
}

// Engine is the engine block. It is read, but engines are not run.
type Engine struct {
	Source  string    `tg:"source,required"`
	Version *string   `tg:"version"`
	Type    *string   `tg:"type"`
	Meta    cty.Value `tg:"meta"`
}

// Source returns terraform.source, or "" when there is none.
func (c *Config) Source() string {
	if c.Terraform == nil || c.Terraform.Source == nil {
		return ""
	}
	return *c.Terraform.Source
}

// IsEnabled reports whether the dependency counts.
func (d *Dependency) IsEnabled() bool { return d.Enabled == nil || *d.Enabled }

// AppliesTo reports whether the block leaves the unit out of a Terraform command. A nil block applies to none.
func (e *Exclude) AppliesTo(command string) bool {
	if e == nil || !e.If {
		return false
	}
	for _, action := range e.Actions {
		if strings.EqualFold(action, command) || action == "all" || action == "all_except_output" && command != "output" {
			return true
		}
	}
	return false
}
