package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/util"
)

// scanner lists what is to be copied from a folder.
type scanner struct {
	choose filter
	// keepLinks lists links as links, as a download has them. Otherwise they are followed.
	keepLinks bool
	// skip has the folders that are never entered, by whatever path they are reached.
	skip []string
	// known is an earlier listing, which saves reading the files that have not changed.
	known    tree
	listings *Listings
	log      Logger

	// top is the folder that is scanned.
	top   folder
	found tree
	// unreadable has an error for each file and folder that may not be read.
	unreadable []error
	// open has the folders from the top down to the one being read, and skipped those of skip that exist.
	open, skipped []fs.FileInfo
}

func (s scanner) scan(ctx context.Context, dir string) (tree, error) {
	s.found, s.top = make(tree, len(s.known)), openFolder(dir)
	defer s.top.close()
	for _, skip := range s.skip {
		if info, err := os.Stat(skip); err == nil {
			s.skipped = append(s.skipped, info)
		}
	}
	top, err := os.Stat(dir)
	if err == nil {
		err = s.folder(ctx, dir, top, "", takeVisible)
	}
	if err = errors.Join(append(s.unreadable, err)...); err != nil {
		return nil, fmt.Errorf("copying %s: %w", dir, err)
	}
	return s.found, nil
}

func (s *scanner) folder(ctx context.Context, dir string, info fs.FileInfo, name string, chosen choice) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := s.listings.read(dir, info)
	if err != nil {
		return err
	}
	s.open = append(s.open, info)
	defer func() { s.open = s.open[:len(s.open)-1] }()
	for _, entry := range entries {
		if isBookkeeping(entry.Name()) {
			continue
		}
		child := entry.Name()
		if name != "" {
			child = name + "/" + child
		}
		childChosen := s.choose(child, chosen)
		if childChosen == leaveOut {
			continue
		}
		if known := s.known[child]; childChosen != search && entry.Type().IsRegular() &&
			s.top.isAsSeen(child, copied{Content: known.Content, Mode: known.Mode}) {
			s.found[child] = known
			continue
		}
		// Other units may be running below this folder, so a file can go while we look.
		err := s.entry(ctx, below(dir, entry.Name()), child, entry, childChosen)
		if errors.Is(err, fs.ErrPermission) {
			s.unreadable = append(s.unreadable, err)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *scanner) entry(ctx context.Context, file, name string, entry fs.DirEntry, chosen choice) error {
	isLink := entry.Type()&fs.ModeSymlink != 0
	if isLink && s.keepLinks {
		target, err := os.Readlink(file)
		s.found[name] = node{Mode: fs.ModeSymlink, Link: target}
		return err
	}
	info, err := os.Stat(file)
	switch {
	case chosen == search && (err != nil || !info.IsDir()):
		return nil
	case err != nil && isLink:
		// The copy leads nowhere either, so it fails only what reads it.
		target, err := os.Readlink(file)
		s.found[name] = node{Mode: fs.ModeSymlink, Link: util.Abs(realPath(filepath.Dir(file)), target)}
		return err
	case err != nil:
		return err
	case info.IsDir():
		return s.subfolder(ctx, file, name, info, chosen)
	case !info.Mode().IsRegular():
		return nil
	}
	current, err := s.known[name].Content.refresh(file, info)
	if err == nil {
		s.found[name] = node{Mode: info.Mode().Perm(), Content: current}
	}
	return err
}

func (s *scanner) subfolder(ctx context.Context, dir, name string, info fs.FileInfo, chosen choice) error {
	isThis := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	if slices.Contains(s.skip, dir) || slices.ContainsFunc(s.skipped, isThis) {
		return nil
	}
	if slices.ContainsFunc(s.open, isThis) {
		s.log.Warnf("%s leads back to a folder that is being copied, and is left out", dir)
		return nil
	}
	before := len(s.found)
	err := s.folder(ctx, dir, info, name, chosen)
	if chosen != search || len(s.found) > before {
		// We and Terraform write into the copy, even of a read-only folder.
		s.found[name] = node{Mode: fs.ModeDir | info.Mode().Perm() | 0o700}
	}
	return err
}

// below is filepath.Join for a folder and a name that are both clean. Cleaning costs as much as the stat that follows.
func below(dir, name string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + filepath.FromSlash(name)
}

// Listings remembers the names in the folders of a source that many units share. The files are still looked at each
// time. The zero value is ready, it is safe for concurrent use, and nil remembers nothing.
type Listings struct {
	// folders maps a path to a listing.
	folders sync.Map
}

type listing struct {
	stamp   stamp
	entries []fs.DirEntry
}

// read is os.ReadDir for a folder that info has just described. The caller must not change the result.
func (l *Listings) read(dir string, info fs.FileInfo) ([]fs.DirEntry, error) {
	if l == nil {
		return os.ReadDir(dir)
	}
	current := stampOf(info)
	if known, ok := l.folders.Load(dir); ok && known.(listing).stamp == current {
		return known.(listing).entries, nil
	}
	settled := isSettled(current.Changed)
	entries, err := os.ReadDir(dir)
	if settled && err == nil {
		l.folders.Store(dir, listing{current, entries})
	}
	return entries, err
}
