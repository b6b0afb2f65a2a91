package yamledit

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMethodsSuitEveryKind(t *testing.T) {
	for _, n := range []*Node{nil, NullAs("~"), Int(1), List(nil), Map(Field{"a", nil})} {
		for range n.Fields() {
			t.Errorf("%s has a field", n.Kind())
		}
		if n.Get("a") != nil || n.Len() != 0 || len(n.Items()) != 0 || n.Line() != 0 || n.IsString() || n.With("a", nil) != n {
			t.Errorf("%s is not empty", n.Kind())
		}
		if got := n.With("a", n.WithItems([]*Node{x})).JSON(); got != `{"a":["x"]}` {
			t.Errorf("%s grew into %s", n.Kind(), got)
		}
	}
}

func TestRepeatedKeys(t *testing.T) {
	n := value("a: 1\nb: 2\na: 3\n")
	var keys []string
	for key := range n.Fields() {
		keys = append(keys, key)
	}
	if !slices.Equal(keys, []string{"a", "b", "a"}) || n.Get("a").Text() != "3" || n.Get("a").Line() != 3 {
		t.Errorf("keys %q, with a: %s", keys, n.Get("a").Text())
	}
	if got := n.With("a", nil).JSON(); got != `{"b":2}` {
		t.Errorf("without a: %s", got)
	}
}

func TestEqual(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want bool
	}{
		{"{a: 1, b: [x]}", "{b: ['x'], a: 0x1}", true},
		{"{a: 1, a: 2}", "{a: 2}", true},
		{"[~, True]", "[null, true]", true},
		{"1", "'1'", false},
		{"[a, b]", "[b, a]", false},
		{"{a: ~}", "{}", false},
		{"[]", "{}", false},
	} {
		if a, b := value(tc.a), value(tc.b); Equal(a, b) != tc.want || Equal(b, a) != tc.want {
			t.Errorf("Equal(%s, %s) is not %t", tc.a, tc.b, tc.want)
		}
	}
}

func TestEncode(t *testing.T) {
	got := Encode(value("{a: [{b: 1, c: []}, [d]], e: {f: }}").With("g", twoLines), nil, x)
	want := "a:\n- b: 1\n  c: []\n- - d\ne:\n  f:\ng: |\n  one\n  two\n---\nx\n"
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStringsStayStrings(t *testing.T) {
	for _, s := range []string{"yes", "No", "ON", "y", "1e3", "0o7", "0b1", "017", "1_000", "1:30", "-1:30.5", "2001-01-01", "2001-01-01T10:00:00Z", "~", "<<", "=", ".NaN", ""} {
		if got := string(Encode(String(s))); got != `"`+s+"\"\n" {
			t.Errorf("%q is written as %s", s, got)
		}
	}
	for _, s := range []string{"nginx:1.27", "127.0.0.1:5000/a", "1.2.3", "100m", "--flag=a", "yesterday"} {
		if got := string(Encode(String(s))); got != s+"\n" {
			t.Errorf("%q is written as %s", s, got)
		}
	}
}

// The memory of a large run rests on this size, and so does the arena's batch.
func TestNodeIsSmall(t *testing.T) {
	if size := reflect.TypeFor[Node]().Size(); size > 48 {
		t.Errorf("a Node takes %d bytes", size)
	}
}

func TestContentIsTextOrKids(t *testing.T) {
	text, kids := textContent("abc"), kidsContent([]*Node{x, x})
	if text.text() != "abc" || text.kids() != nil {
		t.Errorf("a text reads as %q and %v", text.text(), text.kids())
	}
	if kids.text() != "" || !slices.Equal(kids.kids(), []*Node{x, x}) {
		t.Errorf("two kids read as %q and %v", kids.text(), kids.kids())
	}
}
