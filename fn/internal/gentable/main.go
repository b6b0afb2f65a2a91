// Command gentable writes the table in which package crd looks up where a public kind keeps its
// images. It reads a folder of CRDs, and of JSON Schemas that are named GROUP/KIND_VERSION.json.
// make table runs it.
//
//	gentable -source CREDIT -o table.txt FOLDER
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// header starts the table. Its argument is the credit for the schemas.
const header = `# Where custom resources keep their images and pod settings. Do not edit: make table writes it.
# Derived from %s
`

func main() {
	log.SetFlags(0)
	source := flag.String("source", "", "the `credit` for the folder: its origin, revision and licence")
	output := flag.String("o", "", "the `file` to write")
	flag.Parse()
	if flag.NArg() != 1 || *source == "" || *output == "" {
		log.Fatal("usage: gentable -source CREDIT -o FILE FOLDER")
	}
	lines, err := tableOf(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	table := fmt.Sprintf(header, *source) + strings.Join(lines, "")
	if err := os.WriteFile(*output, []byte(table), 0o644); err != nil {
		log.Fatal(err)
	}
}

// extensions are those of the files that may hold a CRD or a schema.
var extensions = []string{".json", ".yaml", ".yml"}

// tableOf returns the sorted lines of the table for the files in and below a folder. It passes
// over what it cannot use, with a warning.
func tableOf(folder string) ([]string, error) {
	var kinds []*config.Kind
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() || !slices.Contains(extensions, filepath.Ext(path)) {
			return nil
		}
		described, unusable := kindsIn(path)
		if unusable != nil {
			log.Print(unusable)
		}
		kinds = append(kinds, described...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if kinds == nil {
		return nil, fmt.Errorf("%s has no CRD or schema of a kind that runs pods", folder)
	}
	var lines []string
	for _, k := range crd.Merge(kinds) {
		lines = append(lines, crd.TableLine(k))
	}
	slices.Sort(lines)
	return lines, nil
}

// kindsIn returns the descriptions of the kinds that a file defines and that run pods. With an
// error, it still returns those that it could derive.
func kindsIn(path string) ([]*config.Kind, error) {
	file, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	var versions []crd.Version
	var errs []error
	for _, r := range crd.Among(file.Resources) {
		defined, err := crd.Versions(r)
		versions = append(versions, defined...)
		errs = append(errs, err)
	}
	if versions == nil && len(file.Resources) == 1 {
		versions = versionsOfSchemaFile(path, file.Resources[0].Node)
	}

	var kinds []*config.Kind
	for _, v := range versions {
		k, err := v.Describe()
		errs = append(errs, err)
		if k != nil {
			kinds = append(kinds, k)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return kinds, &files.Error{Path: path, Err: err}
	}
	return kinds, nil
}

// schemaFile matches the end of a path such as example.com/database_v1beta1.json. Its groups are
// the API group, the kind and the version.
var schemaFile = regexp.MustCompile(`([a-z0-9.-]+\.[a-z]+)/([a-z0-9]+)_(v[a-z0-9]+)\.json$`)

// versionsOfSchemaFile returns the one version that a JSON Schema defines, or nil if the file is
// not named like one.
func versionsOfSchemaFile(path string, schema *yamledit.Node) []crd.Version {
	match := schemaFile.FindStringSubmatch(filepath.ToSlash(path))
	if match == nil {
		return nil
	}
	return []crd.Version{crd.NewVersion(match[1], match[2], match[3], schema)}
}
