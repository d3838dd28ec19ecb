"""Our own methods, from the parts of the papers that earn their cost."""
