package cache

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

// CopyLockFile copies the run folder's .terraform.lock.hcl to the unit folder, if there is one and it differs.
// A link in the unit folder is written through, as it is how units share one lock file. The caller holds Lock.
func CopyLockFile(place Place, unitDir string) error {
	cached := filepath.Join(place.Run, lockFileName)
	data, err := fsread.File(cached)
	if err != nil {
		return ignoreMissing(err)
	}
	target, mode := realPath(filepath.Join(unitDir, lockFileName)), fs.FileMode(0o644)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode()
	}
	if err := util.WriteFile(target, data, mode); err != nil {
		return err
	}

	// The cache's file now counts as a copy of the unit's, so it goes when the user deletes that.
	recordPath, name := filepath.Join(place.Root, syncRecordName), cacheName(place.Root, cached)
	r := loadRecord(recordPath)
	sum := sha256.Sum256(data)
	now := content{Sum: digest(sum[:])}
	if r.Unit == nil || r.Copies == nil || !filepath.IsLocal(name) || r.Copies[name].Of == now.Sum {
		return nil
	}
	r.Unit[lockFileName] = node{Mode: mode.Perm(), Content: now}
	r.Copies[name] = copied{Of: now.Sum, Content: now, Mode: mode.Perm()}
	return r.save(recordPath)
}
