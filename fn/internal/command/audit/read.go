package audit

// This file reads what `kubectl get pods` prints. That can be far larger than any manifest, so it is read
// one Pod at a time.

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const howToPipe = "pipe in the output of `kubectl get pods -A -o json`, or of -o yaml"

// pod is as much of one as an audit needs.
type pod struct {
	Kind     string
	Metadata struct {
		Name, Namespace     string
		Labels, Annotations map[string]string
		OwnerReferences     []struct{ Kind, Name string }
	}
	Spec struct {
		InitContainers, Containers []struct{ Name, Image, ImagePullPolicy string }
		Volumes                    []struct {
			Name  string
			Image *struct{ Reference, PullPolicy string }
		}
	}
	Status struct{ Phase string }
}

// reader hands each Pod of some documents on.
type reader struct {
	take      func(*pod)
	documents int
}

// readPods takes lists of Pods, or single ones, in JSON or YAML.
func readPods(input io.Reader, take func(*pod)) error {
	text := bufio.NewReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
	r := &reader{take: take}
	read := r.readYAML
	if start, _ := text.Peek(text.Size()); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		read = r.readJSON
	}
	if err := read(text); err != nil {
		return problem.Errorf("the Pods cannot be read: %v", err).Fix(howToPipe)
	}
	if r.documents == 0 {
		return problem.Errorf("there is nothing to audit").Fix(howToPipe)
	}
	return nil
}

// add takes an item of a list, or with isDocument the rest of a document.
func (r *reader) add(object []byte, isDocument bool) error {
	var p pod
	if json.Unmarshal(object, &p) != nil {
		return errors.New("one is no object of Kubernetes") // The decoder's error may quote the input.
	}
	if isDocument {
		r.documents++
	}
	switch {
	case isDocument && (p.Kind == "List" || p.Kind == "PodList"):
	case p.Kind == "Pod", !isDocument && p.Kind == "" && p.Spec.Containers != nil: // The API's own lists leave the kind out.
		r.take(&p)
	default:
		return problem.Errorf("an object has the kind %q", p.Kind)
	}
	return nil
}

func (r *reader) readJSON(text *bufio.Reader) error {
	decoder := json.NewDecoder(text)
	for decoder.More() {
		rest, err := r.readJSONDocument(decoder)
		_, isInvalid := errors.AsType[*json.SyntaxError](err)
		if isInvalid || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return problem.Errorf("the JSON is cut short, or is not valid after byte %d", decoder.InputOffset())
		}
		if err == nil {
			err = r.add(rest, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readJSONDocument adds the items of an object, and returns its other fields.
func (r *reader) readJSONDocument(decoder *json.Decoder) ([]byte, error) {
	if err := expect(decoder, '{'); err != nil {
		return nil, err
	}
	rest := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		if err == nil && key == "items" {
			err = r.readJSONItems(decoder)
		} else if err == nil {
			err = decoder.Decode(&value)
			rest[key] = value
		}
		if err != nil {
			return nil, err
		}
	}
	if err := expect(decoder, '}'); err != nil {
		return nil, err
	}
	return json.Marshal(rest)
}

func (r *reader) readJSONItems(decoder *json.Decoder) error {
	if err := expect(decoder, '['); err != nil {
		return err
	}
	var item json.RawMessage
	for decoder.More() {
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		if err := r.add(item, false); err != nil {
			return err
		}
	}
	return expect(decoder, ']')
}

func expect(decoder *json.Decoder, want json.Delim) error {
	token, err := decoder.Token()
	if err == nil && token != want {
		return errors.New("the JSON holds no list of objects")
	}
	return err
}

// readYAML cuts the text where a line starts with a dash, as each of kubectl's items does. It parses each
// item by itself, and then what is left of the document.
func (r *reader) readYAML(text *bufio.Reader) error {
	var item, rest []byte
	for {
		line, err := text.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		endsDocument := len(line) == 0 || bytes.HasPrefix(line, []byte("---"))
		if endsDocument || !bytes.ContainsAny(line[:1], " \t\r\n#") {
			if err := r.addYAML(item); err != nil {
				return err
			}
			item = item[:0]
		}
		switch {
		case endsDocument:
			if err := r.addYAML(rest); err != nil || len(line) == 0 {
				return err
			}
			rest = rest[:0]
		case len(item) > 0 || line[0] == '-':
			item = append(item, line...)
		default:
			rest = append(rest, line...)
		}
	}
}

// addYAML takes some items, or the rest of a document, which has its items if those are indented.
func (r *reader) addYAML(text []byte) error {
	stream, err := yamledit.Parse(text)
	if err != nil {
		return errors.New("the YAML is not valid, or is cut short") // The parser's lines would be those of the piece.
	}
	for _, doc := range stream.Docs() {
		for _, item := range append(doc.Items(), doc.Get("items").Items()...) {
			if err := r.add(item.AppendJSON(nil), false); err != nil {
				return err
			}
		}
		if doc.Kind() != yamledit.Sequence {
			return r.add(doc.With("items", nil).AppendJSON(nil), true)
		}
	}
	return nil
}
