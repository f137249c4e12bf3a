package cache

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/inode"
)

// stamp is what a stat tells of a file. While it is the same, the file is not read again.
// The zero stamp matches no file.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

func stampOf(info fs.FileInfo) stamp {
	node := inode.Of(info)
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: node.Changed, Inode: node.Number}
}

// isSettled reports whether an edit from now on would give a file another time than this one.
func isSettled(unixNano int64) bool { return fsread.Settled(time.Unix(0, unixNano)) }

// digest is the SHA-256 of a file's content. It is a string because gob reads an array byte by byte.
type digest string

// content is a file's digest, which holds for as long as the file has the stamp.
type content struct {
	Stamp stamp
	Sum   digest
}

// smallFile is the size up to which reading a file costs little more than opening it.
const smallFile = 64 << 10

// refresh returns the content of the file at path, reading it only if info does not match c.
func (c content) refresh(path string, info fs.FileInfo) (content, error) {
	current := stampOf(info)
	if current == c.Stamp {
		return c, nil
	}
	if !isSettled(current.Changed) {
		current = stamp{}
	}
	if info.Size() <= smallFile {
		text, err := fsread.File(path)
		sum := sha256.Sum256(text)
		return content{Stamp: current, Sum: digest(sum[:])}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return content{}, err
	}
	defer file.Close()
	sum, err := copyAndSum(io.Discard, file)
	return content{Stamp: current, Sum: sum}, err
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func copyAndSum(to io.Writer, from io.Reader) (digest, error) {
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	hash := sha256.New()
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, io.TeeReader(from, hash), buffer[:])
	return digest(hash.Sum(nil)), err
}
