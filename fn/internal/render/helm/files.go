package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/yaml/resource"
)

// maxChartSize is Helm's own limit on a chart, once it is unpacked.
const maxChartSize = 100 << 20

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
	ignoreFile = ".helmignore"
)

var (
	errTooLarge = fmt.Errorf("it is larger than the %d MiB that Helm allows", maxChartSize>>20)
	errDamaged  = errors.New("it is not a complete .tgz archive")
)

// files is a chart, by paths such as templates/web.yaml. Its subcharts are unpacked.
type files map[string][]byte

// unpack reads a packaged chart.
func unpack(archive []byte) (files, error) {
	reader := newChartReader()
	if err := reader.addArchive("", archive); err != nil {
		return nil, err
	}
	if reader.files[chartFile] == nil {
		return nil, errors.New("it has no " + chartFile)
	}
	return reader.files, nil
}

// readFolder reads a chart that is not packaged.
func readFolder(repository fs.FS, folder string) (files, error) {
	reader := newChartReader()
	if err := reader.addPath(repository, folder, ""); err != nil {
		return nil, err
	}
	return reader.files, nil
}

// chartReader gathers the files of one chart, within one limit for them all.
type chartReader struct {
	files files
	// room is the number of bytes that may still be read.
	room int64
}

func newChartReader() *chartReader { return &chartReader{files: files{}, room: maxChartSize} }

// addArchive adds the files of a packaged chart below a folder, which is "" for the chart itself.
func (c *chartReader) addArchive(folder string, archive []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return errDamaged
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errDamaged
		}
		if err := c.addEntry(folder, header, entries); err != nil {
			return err
		}
	}
}

// addEntry adds one entry of an archive, if it is a file of the chart.
func (c *chartReader) addEntry(folder string, header *tar.Header, content io.Reader) error {
	const headerSize = 512 // Headers count, so that there is a limit to empty files too.
	c.room -= headerSize

	// The first part of each name is the chart's folder.
	_, name, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/")
	// What .helmignore excludes was left out when the chart was packaged.
	if header.Typeflag != tar.TypeReg || name == "" || name == ignoreFile {
		return nil
	}
	if !filepath.IsLocal(name) {
		return fmt.Errorf("its file %q lies outside the chart", header.Name)
	}
	err := c.add(path.Join(folder, name), content)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errDamaged
	}
	return err
}

// packagedSubchart matches the archives that Helm opens, such as charts/redis-1.0.0.tgz. It passes
// over a name that starts with . or _, and one such as files/charts/app.tgz is only data.
var packagedSubchart = regexp.MustCompile(`^(charts/[^/._][^/]*/)*charts/[^/._][^/]*\.tgz$`)

// add adds one file, or the files in it if it is a packaged subchart.
func (c *chartReader) add(name string, content io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(content, c.room+1))
	c.room -= int64(len(data))
	if c.room < 0 {
		return errTooLarge
	}
	if err != nil {
		return err
	}
	if packagedSubchart.MatchString(name) {
		return c.addArchive(strings.TrimSuffix(name, ".tgz"), data)
	}
	c.files[name] = data
	return nil
}

// addPath adds the file, or all below the folder, that has some name within the chart's folder.
func (c *chartReader) addPath(repository fs.FS, chartFolder, name string) error {
	at := path.Join(chartFolder, name)
	info, err := fs.Stat(repository, at)
	if errors.Is(err, fs.ErrNotExist) || path.Base(name) == ".git" {
		return nil // Flux leaves it out.
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := repository.Open(at)
		if err != nil {
			return err
		}
		defer file.Close()
		return c.add(name, file)
	}
	entries, err := fs.ReadDir(repository, at)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := c.addPath(repository, chartFolder, path.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// with returns a copy in which one file has other content.
func (f files) with(name string, content []byte) files {
	changed := maps.Clone(f)
	changed[name] = content
	return changed
}

// rewritten returns a copy in which each file has gone through a function.
func (f files) rewritten(rewrite func(content []byte) []byte) files {
	changed := make(files, len(f))
	for name, content := range f {
		changed[name] = rewrite(content)
	}
	return changed
}

// metadata is the part of a Chart.yaml that berth needs.
type metadata struct{ Version, KubeVersion string }

func (f files) metadata() metadata {
	var m metadata
	_ = yaml.Unmarshal(f[chartFile], &m) // Helm reports what is wrong with it.
	return m
}

// isManual reports whether a file is only for people to read.
func isManual(name string) bool { return path.Ext(name) == ".md" || path.Base(name) == "NOTES.txt" }

// openAccounts returns the names of the ServiceAccounts whose template can give them pull secrets.
func (f files) openAccounts(resources []*resource.Resource) []string {
	var names []string
	for _, r := range resources {
		if r.Kind != "ServiceAccount" {
			continue
		}
		// Helm names a subchart's folder after its alias, so templates go by their base names.
		for name, content := range f {
			if path.Base(name) == path.Base(r.File) && bytes.Contains(content, []byte("PullSecrets")) {
				names = append(names, r.Name)
			}
		}
	}
	return names
}

func (f files) asFS() fs.FS {
	inMemory := fstest.MapFS{}
	for name, content := range f {
		inMemory[name] = &fstest.MapFile{Data: content}
	}
	return inMemory
}

// write puts the files into an empty folder.
func (f files) write(dir string) error {
	for name, content := range f {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
