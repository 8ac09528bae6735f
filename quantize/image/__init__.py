"""Pictures: pixels become points, and centres become a palette."""
