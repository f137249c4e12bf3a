// Package cache keeps the folders in which Terraform runs: it fills a unit's cache, writes generated files, copies
// the units of a stack and cleans up. None of this deletes a protected file, or replaces it with an older one.
// Protected files are local state, the plans that Terraform saved there with their records, and the workspace
// selection.
package cache

import (
	"crypto/sha1"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// DirName is the default download folder, in the unit folder.
const DirName = ".terragrunt-cache"

// InitRequiredName is the file that RequireInit leaves in the run folder, as Sync does after fetching a new version.
// The caller removes it after an init.
const InitRequiredName = ".terragrunt-init-required"

const (
	lockFileName = tfcode.LockFile
	dataDirName  = ".terraform"
	gitDirName   = ".git"

	syncRecordName      = ".terragrunt-sync-record"
	mirrorRecordName    = ".terragrunt-stack-record"
	generatedRecordName = ".terragrunt-generated-record"
	earlierPathsName    = ".terragrunt-earlier-paths.v1"
	leftStackName       = ".terragrunt-left.v1"
	hooksRanForName     = ".terragrunt-init-hooks.v1"
	originalsDirName    = ".terragrunt-originals"
	ownerRecordName     = ".terragrunt-owner.json"
	// SetAsideDirName is the folder for files of unknown origin, where neither Terraform nor a search finds them.
	SetAsideDirName = ".terragrunt-set-aside"
	partialName     = ".terragrunt-partial"
	// foreignVersionName is written by Terragrunt's own releases whenever they fetch.
	foreignVersionName = ".terragrunt-source-version"
	stackManifestName  = ".terragrunt-stack-manifest"
)

// IsRoot reports whether a folder with these entries is the Root of a cache, of ours or of Terragrunt's.
func IsRoot(dir string, entries []fs.DirEntry) bool {
	isRecord := func(entry fs.DirEntry) bool {
		return entry.Name() == syncRecordName || entry.Name() == foreignVersionName
	}
	return slices.ContainsFunc(entries, isRecord) && len(filepath.Base(dir)) == len(hashName(""))
}

// isBookkeeping reports whether a name describes the folder that it lies in, and so must not be copied to another.
func isBookkeeping(name string) bool {
	switch name {
	case DirName, InitRequiredName, syncRecordName, mirrorRecordName, generatedRecordName, originalsDirName,
		partialName, foreignVersionName, source.OriginFile, secret.PlacesFile, ownerRecordName, SetAsideDirName,
		sourceManifestName, unitManifestName, stackManifestName, earlierPathsName, leftStackName, hooksRanForName:
		return true
	}
	return isInputsFile(name) || strings.HasPrefix(name, stateMarkPrefix)
}

const stateMarkPrefix = ".terragrunt-state-in-use-"

// StateMarkName returns the file in which running commands say which state they need a data folder to lead to.
func StateMarkName(dataDir string) string { return stateMarkPrefix + hashName(dataDir) }

// These files, which Terraform loads by itself, hold the inputs that the environment cannot while a command runs.
const (
	NullInputsName  = ".terragrunt-null-vars.auto.tfvars.json"
	LargeInputsName = ".terragrunt-large-vars.auto.tfvars.json"
)

// isInputsFile recognises the variable files that a running command keeps in the run folder.
func isInputsFile(name string) bool {
	return strings.HasPrefix(name, ".terragrunt-") && strings.HasSuffix(name, ".auto.tfvars.json")
}

// Place is where a unit's source lies in the cache.
type Place struct {
	// Root holds the copy of the source's root.
	Root string
	// Run is the source's subfolder in Root, where Terraform runs.
	Run string
}

// Locate returns the place that Terragrunt's releases use too, so that state in their caches is found. Both folders
// must be absolute, with links not resolved. An empty downloadDir means DirName in the unit folder. For a unit
// without a source, s is source.Parse(unitDir, unitDir).
func Locate(downloadDir, unitDir string, s source.Source) Place {
	if downloadDir == "" {
		downloadDir = filepath.Join(unitDir, DirName)
	}
	root := rootAmong(downloadDir, unitNames(filepath.Clean(unitDir)), hashName(s.Root))
	return Place{Root: root, Run: filepath.Join(root, s.Subdir)}
}

// unitNames returns what a unit's folder in a download folder may be called. On Windows, Terragrunt 0.67 hashes its
// path with forward slashes and 1.0 with backslashes.
func unitNames(unitDir string) []string {
	return slices.Compact([]string{hashName(filepath.ToSlash(unitDir)), hashName(unitDir)})
}

// rootAmong returns the cache folder under the unit's first name, unless it exists only under its other.
func rootAmong(downloadDir string, unitNames []string, sourceName string) string {
	first := filepath.Join(downloadDir, unitNames[0], sourceName)
	other := filepath.Join(downloadDir, unitNames[len(unitNames)-1], sourceName)
	if other != first && !util.IsDir(first) && util.IsDir(other) {
		return other
	}
	return first
}

func hashName(text string) string {
	sum := sha1.Sum([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// realPath resolves the links in as much of an absolute path as exists.
func realPath(path string) string {
	if hasNoLinks(path) {
		return filepath.Clean(path)
	}
	if _, err := os.Stat(path); err == nil {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(realPath(parent), filepath.Base(path))
}
