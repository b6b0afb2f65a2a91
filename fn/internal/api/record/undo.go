package record

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Undo splits a resource into what its author wrote and berth's edits. A resource without a
// record is returned as it is.
func Undo(root *yamledit.Node) (Record, error) {
	at := annotations(root).Key(Annotation)
	if at.Node == nil {
		return Record{Authored: root}, nil
	}
	h, lines, err := decode(fieldpath.Text(at.Node))
	if err != nil {
		return Record{}, err
	}
	var replaced []Missing
	var retired []string
	kept := lines[:0]
	for _, l := range lines {
		was := l.Was
		stands := l.reconcile()
		if was != nil && (!stands || l.replaced) {
			retired = append(retired, *was)
		}
		if stands {
			kept = append(kept, l)
		} else {
			replaced = append(replaced, Missing{Path: l.Path, Edit: Edit{Owner: l.Policy, Setting: l.Setting}})
		}
	}
	lines = kept
	u := undoing{editor: fieldpath.NewEditor(root), lines: lines, edits: make([]Edit, len(lines))}
	u.editor.Set(at, nil)
	switch {
	case h.Annotations == nil:
		u.prune(at.Parent(), 2, nil)
	case *h.Annotations != "{}":
		u.prune(at.Parent(), 0, h.Annotations)
	}

	u.images()
	u.followImages()
	for i := range slices.Backward(lines) {
		if lines[i].Setting != config.Images {
			u.field(i)
		}
	}
	for i, l := range lines {
		isReplaced := u.edits[i].At == nil || u.edits[i].Stale != ""
		if l.Was != nil && !l.replaced && isReplaced {
			retired = append(retired, *l.Was)
		}
	}
	r := Record{Missing: append(replaced, u.missing()...), Former: h.Former, retired: retired}
	r.Edits = slices.DeleteFunc(u.edits, func(e Edit) bool { return e.At == nil })
	if u.editor.HasTexts() {
		err = r.followInTexts(u.editor)
	} else {
		r.Authored, err = u.editor.Done()
	}
	return r, err
}

type undoing struct {
	editor *fieldpath.Editor
	lines  []line
	// edits has an entry for each line. Its At stays nil unless the edit is found in the
	// resource.
	edits []Edit
	// located holds the edits of images that have been found.
	located Set
	// written holds the image of each line, once wrote has been called.
	written map[string]bool
}

// field undoes line i, which set a field or added an entry, if its value is still there.
func (u *undoing) field(i int) {
	l := &u.lines[i]
	places := u.editor.Find(l.pattern)
	if len(places) == 0 {
		return
	}
	at := places[0]
	if l.Setting.Shape() == config.ListEntry {
		items := at.Node.Items()
		j := len(items) - 1
		for j >= 0 && !yamledit.Equal(items[j], l.value) {
			j--
		}
		if j < 0 {
			return
		}
		// Keep the resource's node, since somebody may have added comments to it.
		l.value = items[j]
		// Entries are undone from the last, which needs no copy of those before it.
		u.editor.Set(at, at.Node.WithItems(append(items[:j:j], items[j+1:]...)))
	} else if !yamledit.Equal(at.Node, l.value) {
		return
	}
	if l.Was != nil && l.Setting.Shape() != config.ListEntry {
		u.editor.Set(at, yamledit.String(*l.Was))
	} else {
		u.prune(at, l.Created, l.Null)
	}
	u.edits[i] = Edit{Owner: l.Policy, Setting: l.Setting, At: at, Value: l.value, Account: l.Account, Pins: l.Pins}
}

// prune removes the empty maps and lists that berth created, up to the given number of keys
// from the end of the path. If the author had written a null there, as in "tolerations: ~", it
// puts that back.
func (u *undoing) prune(at *fieldpath.Path, keys int, null *string) {
	for ; at.Parent() != nil && u.editor.Get(at).Len() == 0; at = at.Parent() {
		if keys <= 0 || u.editor.Get(at.Parent()).Kind() != yamledit.Mapping {
			if null != nil {
				u.editor.Set(at, yamledit.NullAs(*null))
			}
			return
		}
		u.editor.Set(at, nil)
		keys--
	}
}

// images puts the authored references back.
func (u *undoing) images() {
	// An image that is not where the record says may have moved within its list or to another,
	// or had its tag changed. Exact matches go first, so that a looser pass cannot take an image
	// that belongs to another line.
	for _, reach := range []reach{inPlace, inList, anywhere} {
		for _, retagged := range []bool{false, true} {
			for i := range u.lines {
				if u.lines[i].Setting == config.Images && u.edits[i].At == nil {
					u.locate(i, reach, retagged)
				}
			}
		}
	}

	// So far each Word has the authored text but its offset in the edited string.
	var found []*Edit
	for i := range u.edits {
		if u.edits[i].At != nil {
			found = append(found, &u.edits[i])
		}
	}
	slices.SortStableFunc(found, func(a, b *Edit) int { return a.Word.Offset - b.Word.Offset })
	for _, e := range found {
		text := u.editor.Get(e.At).Text()
		e.Word.Offset += len(text) - len(e.At.Node.Text())
		text = text[:e.Word.Offset] + e.Word.Text + text[e.Word.Offset+len(e.Value.Text()):]
		u.editor.Set(e.At, yamledit.String(text))
		if e.Stale != "" {
			e.Value, e.Pin, e.Update = yamledit.String(strings.TrimSuffix(e.Value.Text(), "@"+e.Stale)), Pin{}, ""
		}
	}
}

// reach is how far from its recorded place an image is looked for.
type reach int

const (
	inPlace reach = iota
	inList
	anywhere
)

// locate looks for the image that line i wrote, and fills in edits[i] if it finds it. retagged
// looks for the line's digest under another name or tag.
func (u *undoing) locate(i int, reach reach, retagged bool) {
	l := &u.lines[i]
	pattern, now := l.pattern, l.value.Text()
	switch reach {
	case inList:
		pattern = pattern.AnyPosition()
	case anywhere:
		pattern = pattern.Anywhere()
	}
	var candidates []Edit
	for _, at := range u.editor.Find(pattern) {
		text := fieldpath.Text(at.Node)
		for word := range imageref.Words(text) {
			// A tag may end in a dot, which Words takes for the end of a sentence.
			if word.Text == strings.TrimRight(now, ".") && strings.HasPrefix(text[word.Offset:], now) {
				word.Text = now
			}
			was, ok := *l.Was, word.Text == now
			if retagged {
				was, ok = l.retagged(word.Text)
				ok = ok && !u.wrote(word.Text) // Two images can share a digest.
			}
			if !ok {
				continue
			}
			e := Edit{
				Owner: l.Policy, Setting: l.Setting, At: at, Value: yamledit.String(word.Text),
				Word: imageref.Word{Text: was, Offset: word.Offset}, Pin: l.Pin, Update: l.Update, Mirror: l.Mirror,
			}
			if digest := imageref.Split(word.Text).Digest; (retagged || l.replaced) && digest != imageref.Split(was).Digest {
				e.Stale = digest
			}
			// What other policies made of the old image says nothing about a new one.
			if !retagged && !l.replaced {
				e.Renaming = l.Renaming
			}
			candidates = append(candidates, e)
		}
	}
	if 0 < l.Nth && l.Nth < len(candidates) {
		candidates[0], candidates[l.Nth] = candidates[l.Nth], candidates[0]
	}
	for _, c := range candidates {
		if u.located.Find(c) == nil {
			u.edits[i], u.located.Edits = c, append(u.located.Edits, c)
			return
		}
	}
}

// wrote reports whether some line has written exactly this image.
func (u *undoing) wrote(word string) bool {
	if u.written == nil {
		u.written = map[string]bool{}
		for _, l := range u.lines {
			if l.Setting == config.Images {
				u.written[l.value.Text()] = true
			}
		}
	}
	return u.written[word]
}

// followImages handles a container that was renamed or moved. If its image was recorded at
// containers[name=a] and found at containers[name=b], then its other lines, such as the pull
// policy, are pointed at containers[name=b] too.
func (u *undoing) followImages() {
	moves := map[string]string{}
	for i, e := range u.edits {
		if e.At == nil {
			continue
		}
		if from, to := differingElements(u.lines[i].Path, e.At.String()); from != to {
			moves[from] = to
		}
	}
	for i := 0; i < len(u.lines) && len(moves) > 0; i++ {
		l := &u.lines[i]
		for end := len(l.Path); end > 0; end = strings.LastIndexByte(l.Path[:end-1], ']') + 1 {
			if to, ok := moves[l.Path[:end]]; ok {
				if pattern, err := fieldpath.Parse(to + l.Path[end:]); err == nil {
					l.pattern = pattern
				}
				break
			}
		}
	}
}

// differingElements cuts two paths after the last list element that they differ in.
func differingElements(a, b string) (string, string) {
	for a != "" && b != "" {
		i, j := strings.LastIndexByte(a[:len(a)-1], ']')+1, strings.LastIndexByte(b[:len(b)-1], ']')+1
		if a[i:] != b[j:] {
			break
		}
		a, b = a[:i], b[:j]
	}
	return a, b
}

// retagged reports whether word is the line's image with another name or tag but still berth's
// digest. If so, it returns what now counts as authored: for app:2@sha256:a, where berth wrote
// app:1@sha256:a, that is app:2.
func (l *line) retagged(word string) (authored string, ok bool) {
	was, now := imageref.Split(*l.Was), imageref.Split(l.value.Text())
	ref, err := imageref.Parse(word)
	if err != nil || ref == now || ref.Tag == "" || now.Digest == was.Digest || ref.Digest != now.Digest {
		return "", false
	}
	if ref.Name == now.Name {
		ref.Name = was.Name
	}
	ref.Digest = ""
	return ref.String(), true
}
