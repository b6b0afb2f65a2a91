package kustomize

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/child"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file recognizes kustomize's errors by their text, and gives each a message of berth's own.
// kustomize's text is never shown, because it may quote a Secret.

// A fault is a kind of error that kustomize's library returns.
type fault struct {
	// pattern matches the error once flatten has put it on one line. Its groups may capture the names
	// of resources, keys and fields, and never a value. The word NAME stands for such a group.
	pattern string
	// message gives the cause, then a colon and the remedy. It refers to the groups as ${1} and so on.
	message string
	// inContent says that the fault lies in the content of the file that kustomize was reading.
	inContent bool
	// isRepeatedKey and isWrongShape say what to search the files for, if the error names none.
	isRepeatedKey, isWrongShape bool
}

// diagnosis is a fault as one error has it.
type diagnosis struct {
	fault
	why *problem.Error
	// names are what the fault's pattern has captured.
	names []string
}

const (
	unrestrict = "move the file, or pass --load-restrictor LoadRestrictionsNone (repository.loadRestrictor) to both berth and kustomize"
	recompile  = "correct the patch or, if it is in a " + GeneratedFile + ", run `berth compile`"
	readItself = "run `kustomize build` for its own message, which may quote a Secret"
)

// faults are tried in order. Errors that quote much of their input come first, so that a later pattern
// cannot capture something from the quotation. General causes, which also end other errors, come last.
var faults = []fault{
	{pattern: `invalid literal source`, message: "a literal is not KEY=VALUE: add the key, or put the literal in quotes if its value has a comma"},
	{pattern: `has invalid utf8 bytes`, message: "an env file is not UTF-8: save it as UTF-8, or list it under files", inContent: true},
	{pattern: `unable to parse SM or JSON patch`, inContent: true,
		message: "the patch is neither a strategic merge patch nor a JSON patch: give it valid YAML with a kind and a metadata.name, or a list of operations, in JSON if it starts with ["},
	{pattern: `illegally qualifies as both|patch appears to be empty|seems to be empty|empty file path and empty`, message: "a patch is empty: fill it in, or remove it"},
	{pattern: `must specify one of patch and path|can't be set at the same time|file path or jsonOp, not both`, message: "an entry of patches needs either patch or path: give it exactly one"},
	{pattern: `must specify a target for|must specify the target name`, message: "a JSON patch has no target: add one"},
	{pattern: `Multiple Strategic-Merge Patches`, message: "a patch with a target has several documents: give each an entry of its own"},
	{pattern: `options\.index (-?\d+) is out of bounds`, message: "the source of a replacement has no part with the index ${1}: correct options.index or options.delimiter"},
	{pattern: `missing kind in object|missing Resource metadata`, message: "a document has no kind: add it, or do not list the file", inContent: true},
	{pattern: `missing metadata\.name in object`, message: "a document has no metadata.name: add it", inContent: true},
	{pattern: `found multiple possible referrals: NAME`, message: "a reference fits ${1} and another resource: give them different names"},

	{pattern: fmt.Sprintf(`installed\?\): exit status %d\b`, child.LimitStatus),
		message: fmt.Sprintf("a chart is past the limit of %d MiB of output, or of %d MiB of helm's memory: correct the loop or the value that makes it so large", child.MaxOutput>>20, child.MaxMemory>>20)},
	{pattern: `must specify --enable-helm`, message: "it has helmCharts: pass --enable-helm, or set charts.render: true in the policy"},
	{pattern: `exec: "(helm|git|docker)": executable file not found`, message: "${1} is not on the PATH: install it"},
	{pattern: `(?:execution error at \(|template: |parse error at \(|YAML parse error on )([\w.-]+/(?:charts/[\w.-]+/)*templates/[\w./-]+(?::\d+)?).*unable to run: '`,
		message: "helm fails at ${1}: correct the chart's values, or " + readItself},
	{pattern: `unable to run: '\S+ pull `, message: "helm cannot pull a chart: correct its repo, name and version, or " + readItself},
	{pattern: `unable to run: '`, message: "helm fails on a chart: " + readItself},
	{pattern: `no repo specified for pull`, message: "a chart is not in the chart home, and has no repo: add either"},
	{pattern: `could not parse (?:merged )?values|could not merge values`, message: "the values of a chart are not a YAML map that can be merged: correct them", inContent: true},
	{pattern: `external plugins disabled`, message: "external plugins are disabled: pass --enable-alpha-plugins, and --enable-exec for programs, to run plugins other than berth"},
	{pattern: `couldn't execute function|failure in plugin configured via`, message: "a plugin fails: " + readItself},
	{pattern: `unable to load builtin|unable to find plugin root|expected file with Go object code`, message: "a plugin is not installed: install it, or correct its apiVersion and kind"},

	{pattern: `hit \S+ timeout running`, message: "git takes too long for a remote base: add ?timeout=120s to its URL"},
	{pattern: `failed to run '\S*git `, message: "git cannot fetch a remote base: correct its URL and ref, or log in to its host"},
	{pattern: `HTTP Error: status code (\d+)`, message: "a remote file is answered with the status ${1}: correct its URL"},
	{pattern: `cycle detected`, message: "kustomizations include each other in a cycle, or one includes a folder above itself: take one of the entries out"},
	{pattern: `unable to find one of 'kustomization`, message: "a folder has no kustomization.yaml: add one, or list the folder's files"},
	{pattern: `Found multiple kustomization files`, message: "a folder has several kustomization files: keep one"},
	{pattern: `kustomization\.yaml is empty`, message: "the kustomization is empty: list its resources"},
	{pattern: `expected kind != 'Component'`, message: "a Component is listed under resources: list it under components"},
	{pattern: `expected kind 'Component'`, message: "a Kustomization is listed under components: list it under resources, or make it a Component"},
	{pattern: `(?:apiVersion for \w+|kind) should be`, message: "its apiVersion or kind is not a kustomization's: correct them"},
	{pattern: `json: unknown field "([a-zA-Z]+)"`, message: `kustomize has no field "${1}" there: correct its spelling or its indentation`, inContent: true},
	{pattern: `cannot unmarshal (string|number|bool|array|object) into Go struct field [\w.]*\.(\w+) of type`, message: "kustomize cannot unmarshal ${1} into the field ${2}: correct its type", inContent: true},
	{pattern: `mapping key "([\w./-]+)" already defined|key "([\w./-]+)" already set in map`, message: `a map has the key "${1}${2}" twice: remove one`, isRepeatedKey: true},
	{pattern: "illegally repeats the key `([\\w.-]+)`", message: `a generator has the key "${1}" twice: remove one`},
	{pattern: `a configmap must have a name`, message: "a generator has no name: add one"},
	{pattern: `missing key name for file path|missing file path for key name|key name or file path contains '='`, message: "an entry of files is neither PATH nor KEY=PATH: correct it"},

	{pattern: `already registered id: (\w+\.\w+\.` + regexp.QuoteMeta(resource.Group) + `/[\w.\[\]-]+)`,
		message: "${1} is an already registered id: give each policy in a build its own name, and each lock the name of its policy"},
	{pattern: `already registered id: NAME`, message: "${1} is an already registered id: list each resource once, or rename one"},
	{pattern: `Kind:"(\w+)".*? Name:"([\w.-]+)".*? does not exist; cannot merge or replace`, message: "there is no ${1}/${2} for a generator to merge or replace: correct its name and namespace, or remove behavior"},
	{pattern: `Kind:"(\w+)".*? Name:"([\w.-]+)".*? behavior must be merge or replace`, message: "a generator makes ${1}/${2}, which exists: set its behavior to merge or replace"},
	{pattern: `namespace transformation produces ID conflict`, message: "namespace gives two resources the same name: rename one"},
	{pattern: `no resource matches strategic merge patch "NAME"|no matches for Id NAME`, message: "no resource matches strategic merge patch ${1}${2}: correct the patch's kind, name and namespace"},
	{pattern: `multiple matches for (?:Id|selector) NAME`, message: "several resources match ${1}: name one"},
	{pattern: `testing value NAME failed`, message: "in a JSON patch, testing value ${1} failed: " + recompile},
	{pattern: `(\w+) operation does not apply: (?:doc )?is missing [a-z ]+: "?NAME`, message: "in a JSON patch, a ${1} operation does not apply, since there is no ${2}: " + recompile},
	{pattern: `error in (\w+) for (?:path|from): 'NAME'`, message: "in a JSON patch, a ${1} operation does not apply at ${2}: " + recompile},
	{pattern: `operation,? missing (path|from|value) field|Unexpected kind: `, message: "an operation of a JSON patch lacks a field, or has an unknown op: correct it"},
	{pattern: `nothing selected by NAME`, message: "the source of a replacement, ${1}, matches no resource: correct it"},
	{pattern: "fieldPath `([\\w./\\[\\]=*-]+)` is missing for replacement source NAME", message: "the source of a replacement, ${2}, has no ${1}: correct its fieldPath"},
	{pattern: `unable to find (?:or create )?field "([\w./\[\]=*-]+)" in replacement target`, message: "the target of a replacement has no ${1}: correct its fieldPaths, or set options.create"},
	{pattern: `replacements must specify a source|target must specify resources to select`, message: "a replacement lacks its source, its targets or a target's select: add that"},
	{pattern: `delimiter option can only be used`, message: "a replacement has a delimiter for a map or a list: remove it, or point at a string"},
	{pattern: `resource with name NAME does not match a config`, message: "replicas names ${1}, which is no workload: correct the name"},
	{pattern: `var '\{?(\w+)`, message: "the var ${1} is defined twice, or refers to no field: correct it"},
	{pattern: `considering field 'NAME' of object NAME`, message: "in ${2}, something on the way to ${1} has the wrong type: correct it"},
	{pattern: `updating name reference in 'NAME' field of 'NAME'`, message: "in ${2}, the reference in ${1} is malformed: correct it"},
	{pattern: `number of previous names`, message: "kustomize miscounts the number of previous names of a resource: take the comma out of its name"},

	{pattern: `\.lock\.yaml: no such file`, message: "a lock does not exist: run `berth lock` on the folder that lists this lock"},
	{pattern: `is not in or below`, message: "a file is not in or below the folder of the kustomization that lists it: " + unrestrict},
	{pattern: `MalformedYAMLError|(?:^| )yaml: |invalid document separator|error converting YAML`, message: "the YAML is malformed: correct it", inContent: true},
	{pattern: `wrong node kind|cannot unmarshal|must be a scalar`, inContent: true, isWrongShape: true,
		message: "a map, a list or a string stands where another of those belongs: correct it, or " + readItself},
	{pattern: `no such file or directory|file name too long|cannot find the (?:file|path)`, message: "there is no such file or folder: correct the path or, if the entry is inline, its YAML"},
	{pattern: `permission denied`, message: "a file may not be read: change its permissions"},
	{pattern: `cannot be absolute`, message: "a base has an absolute path: make it relative"},
	{pattern: `must resolve to a file|file is not directory`, message: "a folder is listed where a file belongs, or the reverse: correct the entry"},
}

// faultPatterns are compiled only when a build fails.
var faultPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, f := range faults {
		patterns = append(patterns, regexp.MustCompile(strings.ReplaceAll(f.pattern, "NAME", `([\w./~\[\]-]+)`)))
	}
	return patterns
})

// diagnose returns the fault that a flattened error reports, and what to say about it.
func diagnose(text string) diagnosis {
	for i, pattern := range faultPatterns() {
		match := pattern.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		cause, remedy, _ := strings.Cut(string(pattern.ExpandString(nil, faults[i].message, text, match)), ": ")
		return diagnosis{fault: faults[i], why: problem.Errorf("%s", cause).Fix("%s", remedy), names: pattern.FindStringSubmatch(text)[1:]}
	}
	return diagnosis{why: problem.Errorf("berth does not know the cause").Fix(readItself)}
}
