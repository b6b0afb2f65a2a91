package yamledit

import "slices"

// The further words that YAML 1.1 reads as truth values, without quotes.
var (
	trueWords  = []string{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "True", "TRUE"}
	falseWords = []string{"n", "N", "no", "No", "NO", "off", "Off", "OFF", "False", "FALSE"}
)

// WithOldBooleans returns the value as Kubernetes reads it, with true or false in place of words such as
// Yes and off. It returns n itself if that changes nothing.
func (n *Node) WithOldBooleans() *Node {
	switch n.Kind() {
	case Mapping:
		read := n
		for key, value := range n.Fields() {
			if other := value.WithOldBooleans(); other != value {
				read = read.With(key, other)
			}
		}
		return read
	case Sequence:
		items := make([]*Node, n.Len())
		for i, item := range n.Items() {
			items[i] = item.WithOldBooleans()
		}
		if slices.Equal(items, n.Items()) {
			return n
		}
		return n.WithItems(items)
	case Scalar:
		return n.asOldBoolean()
	default:
		return n
	}
}

func (n *Node) asOldBoolean() *Node {
	text := n.Text()
	switch {
	case n.IsString() && n.style != plainStyle:
		return n
	case slices.Contains(trueWords, text):
		return Bool(true)
	case slices.Contains(falseWords, text):
		return Bool(false)
	}
	return n
}
