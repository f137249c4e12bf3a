//go:build !linux

package cache

// folder looks at files below one folder. Only Linux has the quick way.
type folder struct{}

func openFolder(string) folder              { return folder{} }
func (folder) close()                       {}
func (folder) isAsSeen(string, copied) bool { return false }
func hasNoLinks(string) bool                { return false }
