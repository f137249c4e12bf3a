package workdir

import (
	"context"
	"os"
	"path/filepath"
)

// hashLength is that of the names that Locate gives to cache folders.
const hashLength = 27

// CleanCache is Clean for a download folder. It touches only the folders that Locate names, since the user may keep
// other things there, and waits for a fetch or an init that is under way in one.
func CleanCache(ctx context.Context, downloadDir string) (freed int64, kept []string, err error) {
	for _, unit := range hashedFolders(downloadDir) {
		for _, root := range hashedFolders(unit) {
			unlock, err := Lock(ctx, root)
			if err != nil {
				return freed, kept, err
			}
			rootFreed, rootKept, err := Clean(root)
			unlock()
			if freed, kept = freed+rootFreed, append(kept, rootKept...); err != nil {
				return freed, kept, err
			}
		}
		_ = os.Remove(unit) // It stays unless it is empty.
	}
	if filepath.Base(downloadDir) == CacheDirName {
		_ = os.Remove(downloadDir) // Likewise.
	}
	return freed, kept, nil
}

func hashedFolders(dir string) []string {
	entries, _ := os.ReadDir(dir) // What cannot be listed cannot be cleaned either.
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() && len(entry.Name()) == hashLength {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}
