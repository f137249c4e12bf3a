package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	getter "github.com/hashicorp/go-getter"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// go-getter unpacks a link as a file that is empty, or that holds the link's text. Terraform would take a linked file
// of code for one without resources, and destroy those. So the links are put in afterwards.

// decompressors returns go-getter's, with those for folders made to keep links.
func decompressors() map[string]getter.Decompressor {
	all := maps.Clone(getter.Decompressors)
	plain := func(file io.Reader) (io.Reader, error) { return file, nil }
	fromGzip := func(file io.Reader) (io.Reader, error) { return gzip.NewReader(file) }
	fromBzip2 := func(file io.Reader) (io.Reader, error) { return bzip2.NewReader(file), nil }
	fromXz := func(file io.Reader) (io.Reader, error) { return xz.NewReader(file) }
	// With one at a time it starts no goroutine, and so needs no closing.
	fromZstd := func(file io.Reader) (io.Reader, error) { return zstd.NewReader(file, zstd.WithDecoderConcurrency(1)) }
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"tar": plain, "tar.gz": fromGzip, "tgz": fromGzip, "tar.bz2": fromBzip2, "tbz2": fromBzip2,
		"tar.xz": fromXz, "txz": fromXz, "tar.zst": fromZstd, "tzst": fromZstd,
	} {
		all[name] = tarWithLinks{all[name], open}
	}
	all["zip"] = zipWithLinks{}
	return all
}

// link is a link in an archive. The target of a hard one starts at the archive's top.
type link struct {
	name, target string
	isHard       bool
}

type tarWithLinks struct {
	files getter.Decompressor
	// open undoes the compression.
	open func(io.Reader) (io.Reader, error)
}

func (t tarWithLinks) Decompress(dst, src string, isDir bool, umask os.FileMode) error {
	if err := t.files.Decompress(dst, src, isDir, umask); err != nil || !isDir {
		return err
	}
	file, err := os.Open(src)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, err := t.open(bufio.NewReader(file))
	if err != nil {
		return err
	}
	var links []link
	for archive := tar.NewReader(stream); ; {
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
