"""Whatever has pixels to give: telling the kinds apart, and reading each."""
