package source

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	getter "github.com/hashicorp/go-getter"
)

// go-getter unpacks a link as a file that is empty, or that holds the link's text. Terraform would take a linked file
// of code for one without resources, and destroy those. So the links are put in afterwards.

// decompressors returns go-getter's, with those for folders made to keep links.
func decompressors() map[string]getter.Decompressor {
	all := maps.Clone(getter.Decompressors)
	for name, compression := range map[string]string{
		"tar": "", "tar.gz": "gz", "tgz": "gz", "tar.bz2": "bz2", "tbz2": "bz2",
		"tar.xz": "xz", "txz": "xz", "tar.zst": "zst", "tzst": "zst",
	} {
		all[name] = tarWithLinks{getter.Decompressors[compression]}
	}
	all["zip"] = zipWithLinks{}
	return all
}

// link is a link in an archive. The target of a hard one starts at the archive's top.
type link struct {
	name, target string
	isHard       bool
}

// tarWithLinks has no compression for a plain tar file.
type tarWithLinks struct{ compression getter.Decompressor }

func (t tarWithLinks) Decompress(dst, src string, isDir bool, umask os.FileMode) error {
	if t.compression != nil {
		temp, err := os.MkdirTemp("", "terragrunt-tar-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temp)
		plain := filepath.Join(temp, "archive.tar")
		if err := t.compression.Decompress(plain, src, false, umask); err != nil {
			return err
		}
		src = plain
	}
	if err := getter.Decompressors["tar"].Decompress(dst, src, isDir, umask); err != nil || !isDir {
		return err
	}
	file, err := os.Open(src)
	if err != nil {
		return err
	}
	defer file.Close()
	var links []link
	for archive := tar.NewReader(file); ; {
		switch header, err := archive.Next(); {
		case errors.Is(err, io.EOF):
			return restoreLinks(dst, links)
		case err != nil:
			return err
		case header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink:
			links = append(links, link{header.Name, header.Linkname, header.Typeflag == tar.TypeLink})
		}
	}
}

type zipWithLinks struct{}

func (zipWithLinks) Decompress(dst, src string, isDir bool, umask os.FileMode) error {
	if err := getter.Decompressors["zip"].Decompress(dst, src, isDir, umask); err != nil || !isDir {
		return err
	}
	archive, err := zip.OpenReader(src)
	if err != nil {
		return err
	}
	defer archive.Close()
	var links []link
	for _, file := range archive.File {
		if file.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		target, err := os.ReadFile(filepath.Join(dst, file.Name))
		if err != nil {
			return err
		}
		links = append(links, link{name: file.Name, target: string(target)})
	}
	return restoreLinks(dst, links)
}

// restoreLinks replaces the files that stand for links in dir, and writes nowhere else.
func restoreLinks(dir string, links []link) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, one := range links {
		name := filepath.Join(".", one.name)
		switch err = root.Remove(name); {
		case err != nil:
		case one.isHard:
			err = root.Link(filepath.Join(".", one.target), name)
		default:
			err = root.Symlink(one.target, name)
		}
		if err != nil {
			return fmt.Errorf("unpacking the link %s: %w", one.name, err)
		}
	}
	return nil
}
