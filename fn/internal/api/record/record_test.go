package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// expand spells out each @D as a digest.
func expand(text string) string {
	return strings.ReplaceAll(text, "@D", "@sha256:"+strings.Repeat("d", 64))
}

func parse(t *testing.T, text string) *yamledit.Node {
	t.Helper()
	stream, err := yamledit.Parse(expand(text))
	if err != nil {
		t.Fatal(err)
	}
	return stream.Docs()[0]
}

func withRecord(root *yamledit.Node, record string) *yamledit.Node {
	return root.With("metadata", yamledit.Map().With("annotations", yamledit.Map().With(Annotation, yamledit.String(expand(record)))))
}

func TestFormat(t *testing.T) {
	authored := parse(t, `{metadata: {annotations: ~}, c: [{name: app, image: "a a", policy: ""}], tolerations: null}`)
	root := fieldpath.Root(authored)
	container := root.Key("c").Items()[0]
	image := func(offset int) Edit {
		return Edit{
			Owner: "p", Setting: config.Images, At: container.Key("image"), Word: imageref.Word{Text: "a", Offset: offset},
			Value: yamledit.String(expand("a:1@D")), Pin: Pin{Image: "docker.io/library/a:1", Platform: "linux/arm64"},
		}
	}
	r := Record{Authored: authored, Edits: []Edit{
		{Owner: "q", Setting: config.Tolerations, At: root.Key("tolerations"), Value: parse(t, "{effect: NoSchedule, key: k}")},
		{Owner: "p", Setting: config.NodeSelector, At: root.Key("nodes").Key("a/b"), Value: yamledit.String("1")},
		{Owner: "p", Setting: config.PullPolicy, At: container.Key("policy"), Value: yamledit.String("Never")},
		image(2), image(0),
	}}
	r.Former.Names = []string{"old"}
	edited, err := r.Apply()
	if err != nil {
		t.Fatal(err)
	}
	want := withRecord(parse(t, `{c: [{name: app, image: "a:1@D a:1@D", policy: Never}], tolerations: [{key: k, effect: NoSchedule}], nodes: {a/b: "1"}}`),
		`v2 policy p, former name old, annotations were ~
c[name=app]
  pinned image, tag was "", platform linux/arm64, crc e8b7be4-83dcefb-1afb664
  pinned image, occurrence 2, tag was "", platform linux/arm64, crc e8b7be4-83dcefb-1afb664
  replaced pull policy, at policy, was "", crc c1fc5d1
added node label, at nodes["a/b"], crc acd7998
appended toleration k, policy q, null was null, crc 165555f
`)
	if !yamledit.Equal(edited, want) {
		t.Errorf("got:\n%s\nwant:\n%s", yamledit.Encode(edited), yamledit.Encode(want))
	}
	back, err := Undo(edited)
	if err != nil || back.Authored.JSON() != authored.JSON() || len(back.Edits) != len(r.Edits) || !cmp.Equal(back.Former, r.Former) {
		t.Errorf("Undo gives %s with %v and %v, %v", back.Authored.JSON(), back.Edits, back.Former, err)
	}
}

// inBothVersions returns a record of version 1, and the same in the present one. intact is a resource
// that has all of its edits.
func inBothVersions(t *testing.T, v1, intact string) map[string]string {
	t.Helper()
	undone, err := Undo(withRecord(parse(t, intact), v1))
	if err != nil || undone.Missing != nil {
		t.Fatalf("%s lacks %v: %v", intact, undone.Missing, err)
	}
	undone, _ = undone.Upgraded()
	upgraded, err := undone.Apply()
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{"v1": v1, "v2": annotations(upgraded).Key(Annotation).Node.Text()}
}

func TestUndoAfterHandEdits(t *testing.T) {
	const (
		named = `v1
{"policy":"p","setting":"images","path":"c[name=a].image","was":"x:1","now":"m.io/x:1@D"}
{"policy":"p","setting":"pullPolicy","path":"c[name=a].pull","now":"Never","created":1}`
		placed = `v1
{"policy":"p","setting":"images","path":"c[0].image","was":"x:1","now":"x:1@D"}
{"policy":"p","setting":"pullPolicy","path":"c[0].pull","now":"Never","created":1}
{"policy":"p","setting":"images","path":"c[1].image","was":"library/x:1","now":"library/x:1@D"}`
		list = `v1
{"policy":"p","setting":"tolerations","path":"t","now":{"key":"k"},"created":1}`
		mirrored = `v1
{"policy":"p","setting":"images","path":"c[0].image","was":"x:1","now":"m.io/library/x:1"}`
		renderer = `v1
{"policy":"p","setting":"postRenderers","path":"r","now":{"images":[{"name":"x:1$","to":"x:1@D"}]},"created":1}`
	)
	intact := map[string]string{
		named:    "c: [{name: a, image: m.io/x:1@D, pull: Never}]",
		placed:   "c: [{image: x:1@D, pull: Never}, {image: library/x:1@D}]",
		list:     "t: [{key: k}]",
		mirrored: "c: [{image: m.io/library/x:1}]",
		renderer: "r: [{images: [{name: x:1$, to: x:1@D}]}]",
	}
	for _, tc := range []struct {
		name, record, edited, authored string
		standing                       int
	}{
		{"untouched", named, "c: [{name: a, image: m.io/x:1@D, pull: Never}]", "c: [{name: a, image: x:1}]", 2},
		{"reordered", named, "c: [{name: b, pull: Never}, {name: a, image: m.io/x:1@D, pull: Never}]", "c: [{name: b, pull: Never}, {name: a, image: x:1}]", 2},
		{"renamed", named, "c: [{name: b, pull: Never}, {name: z, image: m.io/x:1@D, pull: Never}]", "c: [{name: b, pull: Never}, {name: z, image: x:1}]", 2},
		{"retagged", named, "c: [{name: a, image: m.io/x:2@D, pull: Never}]", "c: [{name: a, image: x:2}]", 2},
		{"renamed and retagged", named, "c: [{name: z, image: m.io/x:2@D, pull: Never}]", "c: [{name: z, image: x:2}]", 2},
		{"in another list", named, "{c: [], d: [{name: a, image: m.io/x:1@D, pull: Never}]}", "{c: [], d: [{name: a, image: x:1}]}", 2},
		{"another repository", named, "c: [{name: a, image: y:1@D}]", "c: [{name: a, image: y:1}]", 1},
		{"rewritten", named, "c: [{name: a, image: x:3, pull: Always}]", "c: [{name: a, image: x:3, pull: Always}]", 0},
		{"removed", named, "c: [{name: b, image: y, pull: Never}]", "c: [{name: b, image: y, pull: Never}]", 0},
		{"of another shape", named, "c: 1", "c: 1", 0},
		{
			"pushed along", placed, "c: [{image: y, pull: Never}, {image: x:1@D, pull: Never}, {image: library/x:1@D}]",
			"c: [{image: y, pull: Never}, {image: x:1}, {image: library/x:1}]", 3,
		},
		{"retagged in a mirror", mirrored, "c: [{image: m.io/library/x:2}]", "c: [{image: x:2}]", 1},
		{"in another mirror", mirrored, "c: [{image: n.io/library/x:1}]", "c: [{image: n.io/library/x:1}]", 0},
		{"another's image in the mirror", mirrored, "c: [{}, {image: m.io/library/x:2}]", "c: [{}, {image: m.io/library/x:2}]", 0},
		{"post-renderer with other words", renderer, "r: [{images: [{name: y/z:2$, to: y/z:2@D}]}]", "{}", 1},
		{"post-renderer beside a look-alike", renderer, "r: [{images: [{name: x:1$, to: x:1@D}]}, {images: [{name: y$, to: y@D}]}]", "r: [{images: [{name: y$, to: y@D}]}]", 1},
		{"post-renderer with another digest", renderer, "r: [{images: [{name: x:1$, to: x:1@sha256:e}]}]", "r: [{images: [{name: x:1$, to: x:1@sha256:e}]}]", 0},
		{"post-renderer with more in it", renderer, "r: [{images: [{name: x:1$, to: x:1@D}, {}]}]", "r: [{images: [{name: x:1$, to: x:1@D}, {}]}]", 0},
		{"entry alone", list, "{t: [{key: k}]}", "{}", 1},
		{"entry among new ones", list, "t: [{key: j}, {key: k}, {key: l}]", "t: [{key: j}, {key: l}]", 1},
		{"entry changed", list, "t: [{key: k, value: v}]", "t: [{key: k, value: v}]", 0},
	} {
		for version, record := range inBothVersions(t, tc.record, intact[tc.record]) {
			t.Run(tc.name+"/"+version, func(t *testing.T) {
				got, err := Undo(withRecord(parse(t, tc.edited), record))
				if want := parse(t, tc.authored); err != nil || !yamledit.Equal(got.Authored, want) || len(got.Edits) != tc.standing {
					t.Errorf("got %s with %v, %v, want %s with %d edits", got.Authored.JSON(), got.Edits, err, want.JSON(), tc.standing)
				}
			})
		}
	}
}

func TestLostEdits(t *testing.T) {
	const record = `v1
{"policy":"p","setting":"pullPolicy","path":"c[name=a].pull","now":"Never","created":1}
{"policy":"p","setting":"images","path":"c[name=b].image","was":"x","now":"x:1@D"}
{"policy":"p","setting":"tolerations","path":"p[0].t","now":{"key":"k"},"created":1}`
	for edited, want := range map[string]string{
		"c: [{name: z, pull: Never}]":                              "c[name=z].pull",
		"d: [{name: a, pull: Never}]":                              "d[name=a].pull",
		"p: [{}, {t: [{key: k}]}]":                                 "p[1].t",
		"c: [{name: z, pull: Always}]":                             "",
		"c: [{name: a, pull: Always}, {name: z, pull: Never}]":     "",
		"c: [{name: a}, {name: z, pull: Never}]":                   "",
		"c: [{name: b, image: x:1@D, pull: Never}]":                "",
		"p: [{t: [{key: k, effect: NoExecute}]}, {t: [{key: k}]}]": "",
	} {
		r, err := Undo(withRecord(parse(t, edited), record))
		var got string
		for _, m := range r.Missing {
			if m.At != nil {
				got += m.At.String()
			}
		}
		if err != nil || got != want {
			t.Errorf("%s: the edit at %q is lost, want %q: %v", edited, got, want, err)
		}
	}
}

func TestUndoRefusesWhatItCannotRead(t *testing.T) {
	const good = `{"policy":"p","setting":"pullPolicy","path":"a","now":"Never"}`
	changed := func(from, to string) string { return "v1\n" + good + "\n" + strings.Replace(good, from, to, 1) }
	for record, want := range map[string]string{
		"v3\n" + good:                          "the record has format v3, and this berth reads up to v2: upgrade berth",
		"":                                     "line 1 of the record is damaged (it is not a format version)",
		`v1 {"annotations":"x"}`:               "line 1 of the record is damaged (annotations is neither {} nor a null)",
		"v1\n":                                 "line 2 of the record is damaged (it is missing)",
		"v1\n" + good[:20]:                     "line 2 of the record is damaged (unexpected EOF)",
		"v1\n" + good + " " + good:             "line 2 of the record is damaged (text follows the JSON object)",
		changed(`"now"`, `"later":1,"now"`):    `line 3 of the record is damaged (json: unknown field "later")`,
		changed(`"a"`, `"a[]"`):                "line 3 of the record is damaged (its path is not one place)",
		changed("pullPolicy", "images"):        "line 3 of the record is damaged (it is not a complete edit)",
		changed(`"now"`, `"created":-1,"now"`): "line 3 of the record is damaged (it is not a complete edit)",
		changed("pullPolicy", "tolerations"):   "line 3 of the record is damaged (its new value does not suit its setting)",

		"v2 policy p\nspec\n":                                      "line 3 of the record is damaged (it is missing)",
		"v2\nadded pull policy, crc 0000000":                       "line 2 of the record is damaged (it is not a complete edit)",
		"v2 policy p, later 1\n":                                   "line 1 of the record is damaged (it has a clause that this berth does not know)",
		"v2 policy p\nadded pull policy":                           "line 2 of the record is damaged (it has a clause that this berth does not know)",
		"v2 policy p\nadded pull policy, at a":                     "line 2 of the record is damaged (it is not a complete edit)",
		"v2 policy p\nadded image, crc 0000000":                    "line 2 of the record is damaged (it is not a complete edit)",
		"v2 policy p\npinned image, crc 0000000":                   "line 2 of the record is damaged (one of its values cannot be read)",
		"v2 policy p\nadded pull policy, was \"a, crc 0000000":     "line 2 of the record is damaged (one of its values cannot be read)",
		"v2 policy p\n  added pull policy, crc 0000000":            "line 2 of the record is damaged (it is indented wrongly)",
		"v2 policy p\na[]\n  added pull policy, crc 0000000":       "line 3 of the record is damaged (its path is not one place)",
		"v2 policy p\nwith a pin of a:1, crc 0000000-0000000":      "line 2 of the record is damaged (it is not a complete edit)",
		"v2 policy p\nadded toleration, null was x, crc 0000000\n": "line 2 of the record is damaged (it is not a complete edit)",
	} {
		if _, err := Undo(withRecord(nil, record)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", record, err, want)
		}
	}
}

func TestAUsualRecordIsShort(t *testing.T) {
	authored := parse(t, `spec: {template: {spec: {containers: [{name: kubearmor-relay, image: x:1}, {name: kube-rbac-proxy, image: y:1}]}}}`)
	pod := fieldpath.Root(authored).Key("spec").Key("template").Key("spec")
	r := Record{Authored: authored}
	add := func(e Edit) {
		e.Owner = "platform-security"
		r.Edits = append(r.Edits, e)
	}
	add(Edit{Setting: config.Tolerations, At: pod.Key("tolerations"), Value: parse(t, "{key: dedicated, value: security, effect: NoSchedule}")})
	for _, container := range pod.Key("containers").Items() {
		image := container.Key("image").Node.Text()
		add(Edit{Setting: config.PullPolicy, At: container.Key("imagePullPolicy"), Value: yamledit.String("IfNotPresent")})
		add(Edit{
			Setting: config.Images, At: container.Key("image"), Word: imageref.Word{Text: image},
			Value: yamledit.String(expand(image + "@D")), Pin: Pin{Image: "docker.io/library/" + image},
		})
	}
	edited, err := r.Apply()
	if err != nil {
		t.Fatal(err)
	}
	text := annotations(edited).Key(Annotation).Node.Text()
	isLong := func(line string) bool { return len(line) > 60 }
	if len(text) > 350 || slices.ContainsFunc(strings.Split(text, "\n"), isLong) {
		t.Errorf("the record has %d bytes:\n%s", len(text), text)
	}
}

func TestApplyErrors(t *testing.T) {
	label := func(root *fieldpath.Path, key string) Edit {
		return Edit{Owner: "p", Setting: config.NodeSelector, At: root.Key(key + strings.Repeat("x", 1000)), Value: yamledit.String("x")}
	}
	for _, tc := range []struct {
		authored string
		edits    int
		want     string
	}{
		{"metadata: {annotations: []}", 1, "metadata.annotations must be a map to hold the record, not a list: correct it"},
		{"{}", 200, "the record of 200 edits is too large for an annotation: split the resource, or set record: false"},
	} {
		r := Record{Authored: parse(t, tc.authored)}
		for i := range tc.edits {
			r.Edits = append(r.Edits, label(fieldpath.Root(r.Authored), fmt.Sprint(i)))
		}
		if _, err := r.Apply(); err == nil || err.Error() != tc.want {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
}

// FuzzUndo checks that any record is refused or taken out, and that what is left
// of it can be applied again or is refused then.
func FuzzUndo(f *testing.F) {
	image := `{"policy":"p","setting":"images","path":"t[0].a[doc=0].i","was":"x","now":"x:1@D"}` + "\n"
	f.Add("v1\n" + image + `{"policy":"p","setting":"tolerations","path":"t","now":{"a":"i: x:1@D"},"created":1}`)
	f.Add("v1\n" + image + `{"policy":"p","setting":"pullPolicy","path":"t[0].a[doc=0].i","now":"x","created":9}`)
	f.Add(`v1 {"annotations":"{}"}` + "\n" + `{"policy":"p","setting":"images","path":"c[name=b].i","was":"","now":"y","nth":1}`)
	f.Add("v2 policy p\nt[0].a[doc=0]\n  pinned image, at i, tag was \"\", crc 8cdc168-83dcefb-1afb664\nc[name=a]\n  added pull policy, at p, new keys 9, crc c1fc5d1")
	f.Add("v2 policy p, annotations were {}\nc[name=b]\n  changed image, at i, occurrence 2, name was z, renamed to z@same by q, crc fbdb261-0000000-0000000")
	f.Fuzz(func(t *testing.T, record string) {
		r, err := Undo(withRecord(parse(t, `{t: [{a: "i: x:1@D"}], c: [{name: a, i: y y, p: Never}]}`), record))
		if err != nil {
			return
		}
		if annotations(r.Authored).Key(Annotation).Node != nil {
			t.Errorf("the record is still in %s", r.Authored.JSON())
		}
		if edited, err := r.Apply(); err == nil {
			if _, err := Undo(edited); err != nil {
				t.Errorf("%v in %s", err, edited.JSON())
			}
		}
	})
}

// FuzzApplyThenUndo edits the places of a document that the bits of a number
// choose, and takes the edits out again.
func FuzzApplyThenUndo(f *testing.F) {
	f.Add(`{metadata: {annotations: {}}, c: [{name: a, i: "x x:1@D x"}, {name: a, i: x, tolerations: [{key: k}]}], n: {pull: ~, nodes: null}}`, ^uint64(0))
	f.Add("metadata: {name: a}\ndata:\n  a.yaml: |\n    i: x # kept\n", uint64(0x5555_5555))
	f.Add(`{"": [[{pull: ""}]], "a\"]": "--i=x:1"}`, uint64(0xdead_beef))
	f.Add(`{a: ":", b: "x:", c: "x@same"}`, ^uint64(0))
	everywhere, _ := fieldpath.Parse("**")
	f.Fuzz(func(t *testing.T, text string, bits uint64) {
		stream, err := yamledit.Parse(text)
		if err != nil || len(stream.Docs()) != 1 || stream.Docs()[0].Kind() != yamledit.Mapping || len(text) > 1000 {
			return
		}
		r := Record{Authored: stream.Docs()[0]}
		if metadata := r.Authored.Get("metadata"); metadata != nil && metadata.Len() == 0 {
			return // No resource has empty metadata, so the record has no note for that.
		}
		choose := func(e Edit, kind yamledit.Kind) {
			obstacle, _ := fieldpath.CanCreate(e.At, kind)
			overlaps := slices.ContainsFunc(r.Edits, func(o Edit) bool { return o.At.Equal(e.At) && (o.Setting != e.Setting || o.SameField(e)) })
			sound := obstacle == nil && !overlaps && (kind != yamledit.Scalar || !e.At.IsSet() || e.At.Node.IsString())
			if e.Owner, bits = "p", bits>>1|bits<<63; bits&1 == 1 && sound {
				r.Edits = append(r.Edits, e)
			}
		}
		for _, at := range everywhere.Find(fieldpath.Root(r.Authored), nil) {
			// berth edits no names or metadata, and no key that a repeated one hides.
			if at.Field() == "name" || strings.HasPrefix(at.String(), "metadata") || fieldpath.NewEditor(r.Authored).Get(at) != at.Node {
				continue
			}
			if at.Node.Kind() == yamledit.Mapping {
				choose(Edit{Setting: config.PullPolicy, At: at.Key("pull"), Value: yamledit.String("Never")}, yamledit.Scalar)
				choose(Edit{Setting: config.NodeSelector, At: at.Key("nodes").Key("a/b"), Value: yamledit.String("1")}, yamledit.Scalar)
				choose(Edit{Setting: config.Tolerations, At: at.Key("tolerations"), Value: parse(t, "key: k")}, yamledit.Sequence)
			}
			for word := range imageref.Words(fieldpath.Text(at.Node)) {
				choose(Edit{Setting: config.Images, At: at, Word: word, Value: yamledit.String(expand("x:1@D"))}, yamledit.Scalar)
			}
		}
		edited, err := r.Apply()
		if err != nil || annotations(r.Authored).Key(Annotation).Node != nil {
			return
		}
		back, err := Undo(edited)
		if err != nil || !yamledit.Equal(back.Authored, r.Authored) || len(back.Edits) != len(r.Edits) {
			t.Errorf("got %s, %v from:\n%s", back.Authored.JSON(), err, yamledit.Encode(edited))
		}
	})
}
