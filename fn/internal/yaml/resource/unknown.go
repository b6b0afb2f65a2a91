package resource

// Unknown stands in a rendered resource for text that only the cluster will know, such as an
// encrypted value or a random name. Its form makes an image a placeholder.
const Unknown = "${unknown}"
