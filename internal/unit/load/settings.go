package load

import (
	"github.com/terragrunt/terragrunt/internal/cloud/auth"
)

// Settings are the user's choices for all units of a session.
type Settings struct {
	Legacy Legacy
	// Strict reports whether a strict control is on. Nil means that none is.
	Strict   func(control string) bool
	Features map[string]string
	// ConfigName, if not empty, is a name of units' files that goes before the usual ones.
	ConfigName string
	// AskedName is the name that --config gives the file of a single unit, which says nothing of its dependencies.
	AskedName string
	// Binary is a program's name or absolute path. It wins over terraform_binary.
	Binary string

	NoAutoInit, NoAutoRetry bool
	// NoHooks runs no hook. The configuration keeps them, so that the unit stays in its folder and keeps their work.
	NoHooks bool
	// NoDependencyOutputs reads no outputs of dependencies. Mocks stand in where they may, and the rest is unknown.
	NoDependencyOutputs bool
	// InputsDebug writes the inputs to a file in the unit folder.
	InputsDebug bool
	// Engines makes an engine block an error, where it would be ignored.
	Engines bool
	// FollowLinks lets searches follow links to folders.
	FollowLinks bool

	Source    SourceSettings
	Auth      AuthSettings
	State     StateSettings
	Providers ProviderSettings
}

// IsStrict reports whether a strict control is on.
func (s Settings) IsStrict(control string) bool { return s.Strict != nil && s.Strict(control) }

// SourceSettings say where code comes from and goes to.
type SourceSettings struct {
	// Override is --source.
	Override string
	Map      map[string]string
	Update   bool
	// DownloadDir is absolute, or empty. RelativeDownloadDir is that as it was given, if it was relative.
	DownloadDir, RelativeDownloadDir string
}

// AuthSettings say how units get credentials.
type AuthSettings struct {
	Command         string
	SkipInDiscovery bool
	// Role's fields each win over the configuration's attribute.
	Role auth.Role
}

// StateSettings say what may be done with the storage of state.
type StateSettings struct {
	Bootstrap, RequireExisting, NoUpdate bool
	// OptedIn lets the bootstrap of a run update storage that exists, also for a backend.Kind that is OptIn.
	OptedIn bool
	// NoDirectReads always asks Terraform for outputs. DirectReads does not ask a wrapper, and lets a command that
	// changes nothing take a missing bucket for "no outputs".
	NoDirectReads, DirectReads bool
	// AllowShared lets a command go on although two units have one state.
	AllowShared bool
}

// ProviderSettings say whether units share downloaded providers, and how those are started.
type ProviderSettings struct {
	// Shared asks for the shared cache whatever the binary, and NoAuto declines it where it is the default.
	Shared, NoAuto bool
	// Dir is absolute, or empty.
	Dir string
	// Fast serves providers to Terraform, where it would start them itself.
	Fast bool
}
