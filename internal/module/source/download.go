package source

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	getter "github.com/hashicorp/go-getter"

	"github.com/terragrunt/terragrunt/internal/base/secret"
)

// maxRedirects bounds a chain of X-Terraform-Get answers.
const maxRedirects = 10

// download is one attempt to fetch one root, with one unit's environment.
type download struct {
	// ctx is kept because go-getter's interface has no place for it.
	ctx       context.Context
	env       map[string]string
	transport watchedTransport
	client    *http.Client
	// dir is an empty folder for the download alone.
	dir string
	// stallLimit is how long a transfer may go without a byte.
	stallLimit time.Duration
	// setback is set if the last transfer failed in a way that is likely to pass. go-getter keeps only an error's text.
	setback atomic.Pointer[setback]
	// release is the version that a module registry gave, or the digest that an OCI registry did.
	release string
}

func newDownload(ctx context.Context, env map[string]string, dir string, stallLimit time.Duration) *download {
	d := &download{ctx: ctx, env: env, dir: dir, stallLimit: stallLimit}
	d.transport = watchedTransport{netrcTransport: newTransport(env), download: d}
	d.client = &http.Client{Transport: d.transport}
	return d
}

// root downloads s.Root and returns the folder that holds it.
func (d *download) root(s Source) (string, error) {
	if !isRegistry(s) {
		return d.get(s)
	}
	location, version, err := d.locateInRegistry(s)
	if err != nil {
		return "", err
	}
	dir, err := d.get(location)
	if err != nil {
		return "", secret.Error(err, withQuery(location.Root, location.Query))
	}
	d.release = version
	if location.Subdir == "" {
		return dir, nil
	}
	return getter.SubdirGlob(dir, location.Subdir)
}

func (d *download) get(s Source) (string, error) {
	if isOCI(s) {
		return d.pull(s)
	}
	web := &getter.HttpGetter{Client: d.client, DoNotCheckHeadFirst: true, XTerraformGetLimit: maxRedirects}
	getters := map[string]getter.Getter{
		"git":   &gitGetter{download: d},
		"hg":    new(getter.HgGetter),
		"s3":    &bucketGetter{open: d.openS3},
		"gcs":   &bucketGetter{open: d.openGCS},
		"http":  web,
		"https": web,
	}
	if s.localDir != "" {
		getters["file"] = &getter.FileGetter{Copy: true}
	}
	client := getter.Client{
		Src:  withQuery(s.Root, s.Query),
		Dst:  filepath.Join(d.dir, "root"),
		Mode: getter.ClientModeDir,
		// As options, these also reach the client that follows an X-Terraform-Get.
		Options: []getter.ClientOption{
			getter.WithContext(d.ctx), getter.WithGetters(getters), getter.WithDetectors([]getter.Detector{shorthandDetector{}}),
			getter.WithDecompressors(decompressors()),
		},
	}
	if s.localDir != "" || slices.Contains([]string{".tf", ".tofu", ".json", ".hcl"}, path.Ext(s.Root)) {
		client.Mode = getter.ClientModeAny
	}
	return client.Dst, client.Get()
}

type shorthandDetector struct{}

func (shorthandDetector) Detect(address, _ string) (string, bool, error) {
	expanded, err := detect(address)
	return expanded, expanded != "", err
}

// folderGetter is the part of go-getter's interface that our getters share.
type folderGetter struct{}

func (folderGetter) SetClient(*getter.Client) {}

func (folderGetter) ClientMode(*url.URL) (getter.ClientMode, error) { return getter.ClientModeDir, nil }

func (folderGetter) GetFile(string, *url.URL) error {
	return errors.New("this kind of source is a folder, not an archive")
}
