package source

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/terragrunt/terragrunt/internal/tf/cliconfig"
)

const (
	ociScheme = "oci://"
	// These mark a manifest as that of a module, and the layer that has its files.
	moduleArtifactType, moduleLayerType = "application/vnd.opentofu.modulepkg", "archive/zip"

	maxManifestSize  = 4 << 20
	maxLayerSize     = 512 << 20
	maxUnpackedSize  = 512 << 20
	maxUnpackedFiles = 10_000
)

func isOCI(s Source) bool { return strings.HasPrefix(s.Root, ociScheme) }

// ociRepository returns the repository of an oci:// source, with the tag or the digest as its reference.
func ociRepository(s Source) (*remote.Repository, error) {
	name := strings.TrimPrefix(s.Root, ociScheme)
	host, path, _ := strings.Cut(name, "/")
	if strings.Contains(host, "@") {
		return nil, errors.New("an OCI address takes no login; put that into an oci_credentials block")
	}
	if at := strings.IndexAny(path, ":@"); at >= 0 {
		meant := Source{Root: ociScheme + host + "/" + path[:at], Subdir: s.Subdir, Query: "tag=" + path[at+1:]}
		if _, digest, ok := strings.Cut(path, "@"); ok {
			meant.Query = "digest=" + digest
		}
		return nil, fmt.Errorf("a tag or a digest goes into the query: write %s", meant)
	}
	repository, err := remote.NewRepository(name)
	if err != nil {
		return nil, fmt.Errorf("expected oci://HOST/REPOSITORY: %w", err)
	}
	query, reference := s.values(), &repository.Reference
	switch {
	case len(query) == 0:
		reference.Reference = "latest"
	case len(query) == 1 && len(query["tag"]) == 1:
		reference.Reference = query.Get("tag")
		err = reference.ValidateReferenceAsTag()
	case len(query) == 1 && len(query["digest"]) == 1:
		reference.Reference = query.Get("digest")
		if reference.ValidateReferenceAsDigest() != nil || !strings.HasPrefix(reference.Reference, "sha256:") {
			err = errors.New("its digest must be sha256: and 64 hexadecimal digits in lower case")
		}
	default:
		err = errors.New("its query may hold only one of tag=TAG and digest=sha256:HEX")
	}
	return repository, err
}

// openOCI returns the repository of a source, with the login that the download's environment has for it.
func (d *download) openOCI(s Source) (*remote.Repository, error) {
	repository, err := ociRepository(s)
	if err != nil {
		return nil, err
	}
	reference := repository.Reference
	login, err := cliconfig.FindOCILogin(d.env, reference.Registry+"/"+reference.Repository)
	if err != nil {
		return nil, err
	}
	// A netrc file has no say here.
	transport := d.transport
	transport.file = ""
	repository.MaxMetadataBytes = maxManifestSize
	repository.Client = &auth.Client{
		Client: &http.Client{Transport: transport}, Cache: auth.NewCache(),
		Credential: func(ctx context.Context, host string) (auth.Credential, error) {
			if host != reference.Host() {
				return auth.EmptyCredential, nil
			}
			found, err := login.Credentials(ctx, d.dir)
			return auth.Credential(found), err
		},
	}
	return repository, nil
}

// pull unpacks the module package of an oci:// source, and returns its folder.
func (d *download) pull(s Source) (string, error) {
	repository, err := d.openOCI(s)
	if err != nil {
		return "", err
	}
	digest, layer, err := readManifest(d.ctx, repository)
	if err != nil {
		return "", err
	}
	d.release = digest
	archive, dir := filepath.Join(d.dir, "layer.zip"), filepath.Join(d.dir, "root")
	if err := saveLayer(d.ctx, repository, layer, archive); err != nil {
		return "", fmt.Errorf("reading the layer %s: %w", layer.Digest, err)
	}
	if err := unpackLayer(archive, dir); err != nil {
		return "", fmt.Errorf("unpacking the layer %s: %w", layer.Digest, err)
	}
	return dir, os.Remove(archive)
}

// readManifest returns the verified digest of a module package's manifest, and the layer that has its files.
func readManifest(ctx context.Context, from *remote.Repository) (digest string, layer ocispec.Descriptor, err error) {
	described, body, err := from.FetchReference(ctx, from.Reference.Reference)
	if err != nil {
		return "", layer, adviseLogin(err, from.Reference.Registry)
	}
	defer func() { _ = body.Close() }()
	if described.Size > maxManifestSize {
		return "", layer, fmt.Errorf("its manifest is larger than %d MiB", maxManifestSize>>20)
	}
	text, err := content.ReadAll(body, described)
	var manifest ocispec.Manifest
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil {
		return "", layer, fmt.Errorf("reading its manifest: %w", err)
	}
	layers := slices.DeleteFunc(manifest.Layers, func(l ocispec.Descriptor) bool { return l.MediaType != moduleLayerType })
	switch mediaType := cmp.Or(manifest.MediaType, described.MediaType); {
	case mediaType != ocispec.MediaTypeImageManifest:
		err = fmt.Errorf("it has the media type %q, and is no OCI image manifest", mediaType)
	case manifest.ArtifactType != moduleArtifactType:
		err = fmt.Errorf("its artifact type is %q, and that of a module is %s", manifest.ArtifactType, moduleArtifactType)
	case len(layers) != 1:
		err = fmt.Errorf("it has %d layers of the type %s, and a module has exactly one", len(layers), moduleLayerType)
	case layers[0].Size > maxLayerSize:
		err = fmt.Errorf("its layer is larger than %d MiB", maxLayerSize>>20)
	case layers[0].Digest.Validate() != nil:
		err = fmt.Errorf("its layer has the invalid digest %q", layers[0].Digest)
	default:
		return described.Digest.String(), layers[0], nil
	}
	return "", layer, err
}

func adviseLogin(err error, host string) error {
	refusal, ok := errors.AsType[*errcode.ErrorResponse](err)
	if errors.Is(err, auth.ErrBasicCredentialNotFound) ||
		ok && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden) {
		return fmt.Errorf("%w; log in to %s with docker or oras, or give it an oci_credentials block", err, host)
	}
	return err
}

func saveLayer(ctx context.Context, from *remote.Repository, layer ocispec.Descriptor, path string) error {
	body, err := from.Blobs().Fetch(ctx, layer)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The address may be a signed one, to which the registry has redirected.
		return failed.Err
	}
	if err != nil {
		return adviseLogin(err, from.Reference.Registry)
	}
	defer func() { _ = body.Close() }()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	verified := content.NewVerifyReader(body, layer)
	if _, err = io.Copy(file, verified); err == nil {
		err = verified.Verify()
	}
	return errors.Join(err, file.Close())
}

// unpackLayer goes by the sizes that the archive declares, since package zip reads no more than those.
func unpackLayer(archive, dir string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	size, files, folders := uint64(0), 0, 0
	for _, entry := range reader.File {
		size += min(entry.UncompressedSize64, maxUnpackedSize+1)
		if entry.Mode().IsDir() {
			folders++
		} else {
			files++
		}
	}
	switch {
	case size > maxUnpackedSize:
		return fmt.Errorf("its files take more than %d MiB", maxUnpackedSize>>20)
	case max(files, folders) > maxUnpackedFiles:
		return fmt.Errorf("it has more than %d files or folders", maxUnpackedFiles)
	}
	return zipWithLinks{}.Decompress(dir, archive, true, 0)
}
